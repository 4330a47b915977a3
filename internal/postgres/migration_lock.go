package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3/lock"

	"counterfoil/queries"
)

// A node asks for the migrations' lock once a second, for ten minutes. It doesn't wait inside the
// database, since an index that is being built would wait for that statement in turn.
const (
	lockPeriod = time.Second
	lockTries  = 600
)

// withMigrationLock runs work under goose's lock. An open transaction holds the lock, where goose would use a
// session, since a pooler keeps none. If the lock is lost, the work is stopped.
func (db *DB) withMigrationLock(ctx context.Context, work func(context.Context) error) error {
	conn, err := db.pools.config.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	tx, err := awaitMigrationLock(ctx, conn)
	if err != nil {
		return fmt.Errorf("lock the migrations: %w", err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // if this fails, closing rolls back too

	working, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- work(working) }()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(lockPeriod):
		}
		// This also keeps a pooler from ending the transaction as idle.
		if err := conn.Ping(ctx); err != nil {
			stop()
			if <-ended == nil {
				return nil // it had just finished
			}
			return fmt.Errorf("the migrations' lock was lost, so run this again: %w", err)
		}
	}
}

func awaitMigrationLock(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
	for try := range lockTries {
		// At a higher level the transaction would keep a snapshot, for which a new index waits.
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
		if err != nil {
			return nil, err
		}
		attempt, err := queries.New(tx).LockMigrations(ctx, lock.DefaultLockID)
		if err != nil || attempt.Locked {
			return tx, err
		}
		if err := tx.Rollback(ctx); err != nil {
			return nil, err
		}
		if try == 0 {
			slog.InfoContext(ctx, "another node is migrating, and this one waits for it")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPeriod):
		}
	}
	return nil, errors.New("another node has been migrating for ten minutes")
}
