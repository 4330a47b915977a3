package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"counterfoil/migrations"
	"counterfoil/queries"
)

// A node asks for the migrations' lock once a second, for ten minutes. It doesn't wait inside the
// database, since an index that is being built would wait for that statement in turn.
const (
	lockPeriod = time.Second
	lockTries  = 600
)

// ErrSchemaBehind says that this program has migrations that the database lacks.
var ErrSchemaBehind = errors.New("the database's schema is older than this program: run counterfoil migrate on a direct connection")

// CheckSchema returns nil if the database has exactly this program's schema. It changes nothing.
func (db *DB) CheckSchema(ctx context.Context) error {
	version, err := db.schemaVersion(ctx)
	if err != nil {
		return err
	}
	return compareSchema(version)
}

func compareSchema(version int64) error {
	switch newest := migrations.Newest(); {
	case version > newest:
		return fmt.Errorf("the database's schema (version %d) is newer than this program (%d): upgrade counterfoil", version, newest)
	case version < newest:
		return ErrSchemaBehind
	}
	return nil
}

// schemaVersion is 0 where nothing of ours is yet. It refuses such a database if another program has taken our names.
func (db *DB) schemaVersion(ctx context.Context) (int64, error) {
	if ours, err := db.isOurs(ctx); err != nil || !ours {
		return 0, err
	}
	conn := db.openForGoose()
	defer conn.Close()
	versions, err := versionStore()
	if err != nil {
		return 0, err
	}
	version, err := versions.GetLatestVersion(ctx, conn)
	if err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}

// Migrate brings the schema up to date, under a lock, and refuses one that is newer than the program.
// It reports whether the database had no ledger before.
func (db *DB) Migrate(ctx context.Context) (wasEmpty bool, err error) {
	version, err := db.schemaVersion(ctx)
	if err != nil {
		return false, err
	}
	// Whoever sets the variable migrates as a step of its own, as the manual has always asked.
	if version >= migrations.Newest() || db.pools.config.BehindPgBouncer {
		return false, compareSchema(version)
	}
	unlock, err := db.lockMigrations(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := db.claimSchema(ctx); err != nil {
		return false, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db.openForGoose(), migrations.Files,
		goose.WithGoMigrations(migrations.InGo(db.jobPool)...))
	if err != nil {
		return false, fmt.Errorf("read the migrations: %w", err)
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return false, fmt.Errorf("migrate: %w", err)
	}
	return version < migrations.LedgerStep, nil
}

// lockMigrations takes goose's lock, which is also the one that 0.1.0 takes. An open transaction holds
// it, where goose would use a session, since a pooler keeps none.
func (db *DB) lockMigrations(ctx context.Context) (unlock func(), err error) {
	conn, err := db.pools.config.connect(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := awaitMigrationLock(ctx, conn)
	if err != nil {
		_ = conn.Close(ctx)
		return nil, fmt.Errorf("lock the migrations: %w", err)
	}
	return func() {
		_ = tx.Rollback(ctx) // if this fails, closing rolls back too
		_ = conn.Close(ctx)
	}, nil
}

func awaitMigrationLock(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
	for range lockTries {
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
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPeriod):
		}
	}
	return nil, fmt.Errorf("another node has been migrating for %v", lockTries*lockPeriod)
}

func versionStore() (database.Store, error) {
	store, err := database.NewStore(goose.DialectPostgres, goose.DefaultTablename)
	if err != nil {
		return nil, fmt.Errorf("prepare to use the table of versions: %w", err)
	}
	return store, nil
}

// openForGoose returns connections outside the pools, as goose needs database/sql.
func (db *DB) openForGoose() *sql.DB { return stdlib.OpenDB(*db.jobPool.Config().ConnConfig) }
