package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"counterfoil/migrations"
	"counterfoil/queries"
)

// Migrate sets up an empty database, or upgrades one that an earlier release wrote. It refuses a schema that is newer
// than the program. A database that it sets up gets firstSettings as the first version of its settings.
func (db *DB) Migrate(ctx context.Context, firstSettings map[string]string) error {
	version, err := db.schemaVersion(ctx)
	if err != nil {
		return err
	}
	if version > migrations.Newest() || db.mustNotMigrate() {
		return compareSchema(version)
	}
	// Nearly every start finds nothing to do, and then needs no lock.
	if version == migrations.Newest() {
		if revokes, err := db.publicGrantRevokes(ctx); err != nil || len(revokes) == 0 {
			return err
		}
	}
	return db.withMigrationLock(ctx, func(ctx context.Context) error { return db.migrateLocked(ctx, firstSettings) })
}

// SetUpIfEmpty is like Migrate, but returns ErrSchemaBehind rather than upgrade an existing database.
// An upgrade cannot be undone, and it stops the nodes that are running, so it must not be a side effect.
func (db *DB) SetUpIfEmpty(ctx context.Context, firstSettings map[string]string) error {
	if err := db.CheckSchema(ctx); !errors.Is(err, ErrSchemaBehind) || db.mustNotMigrate() {
		return err
	}
	// Only under the lock can we tell an earlier release's schema from a new schema that another process is still creating.
	return db.withMigrationLock(ctx, func(ctx context.Context) error {
		version, err := db.schemaVersion(ctx)
		if err != nil {
			return err
		}
		if !isNewInstallation(version) {
			return compareSchema(version)
		}
		return db.migrateLocked(ctx, firstSettings)
	})
}

// mustNotMigrate reports whether the configuration says that the database is behind a connection pooler. Migrating through an unknown
// pooler may be unsafe.
func (db *DB) mustNotMigrate() bool { return db.pools.config.BehindPgBouncer }

// isNewInstallation reports whether a database with this schema version is still to be set up. That includes a set-up that was interrupted
// just after the migration LedgerStep, because no release's schema ended at that migration.
func isNewInstallation(version int64) bool { return version <= migrations.LedgerStep }

// migrateLocked runs the missing migrations and revokes public grants. The caller holds the migration lock. It reads the schema
// version again, since another node may have migrated while this node waited for the lock.
func (db *DB) migrateLocked(ctx context.Context, firstSettings map[string]string) error {
	if err := db.claimSchema(ctx); err != nil {
		return err
	}
	version, err := db.lastMigration(ctx)
	if err != nil {
		return err
	}
	if version > migrations.Newest() {
		return compareSchema(version)
	}
	if version == migrations.Newest() {
		return db.revokePublicGrants(ctx)
	}
	if err := db.checkNewNames(ctx, version); err != nil {
		return err
	}
	err = db.runSteps(ctx, version, firstSettings)
	// Revoke the grants even if a step has failed, because the earlier steps have created their tables.
	return errors.Join(err, db.revokePublicGrants(ctx))
}

func (db *DB) runSteps(ctx context.Context, from int64, firstSettings map[string]string) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, db.openForGoose(), migrations.Files,
		goose.WithGoMigrations(migrations.InGo(db.JobPool())...))
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	defer provider.Close()

	if isNewInstallation(from) {
		if err := db.createLedger(ctx, provider, firstSettings); err != nil {
			return err
		}
	} else {
		slog.InfoContext(ctx, "migrating, which waits for any long query or dump to end", "from", from, "to", migrations.Newest())
	}
	if err := upWhenTablesAreFree(ctx, provider); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

// createLedger runs the migrations up to LedgerStep, and stores firstSettings in the empty settings version that it creates. An
// empty version means the defaults of 0.1.0, with an open signup form. The version is filled before any later step, so that no
// node can start with it empty, wherever the set-up is interrupted.
func (db *DB) createLedger(ctx context.Context, provider *goose.Provider, firstSettings map[string]string) error {
	if _, err := provider.UpTo(ctx, migrations.LedgerStep); err != nil {
		return fmt.Errorf("create the ledger: %w", err)
	}
	content, err := json.Marshal(firstSettings)
	if err != nil {
		return fmt.Errorf("encode the first settings: %w", err)
	}
	if err := db.OnJobs().SettingsFillFirst(ctx, content); err != nil {
		return fmt.Errorf("store the first settings: %w", err)
	}
	return nil
}

// upWhenTablesAreFree runs the remaining migrations. It retries a step that could not lock a table, as during a backup.
func upWhenTablesAreFree(ctx context.Context, provider *goose.Provider) error {
	const pause = 2 * time.Second
	for {
		if _, err := provider.Up(ctx); !LockTimedOut(err) && !deadlocked(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// openForGoose returns connections outside the pools, as goose needs database/sql.
func (db *DB) openForGoose() *sql.DB { return stdlib.OpenDB(*db.JobPool().Config().ConnConfig) }

// A node tries to take the migration lock once a second, for ten minutes. It does not block on the lock in PostgreSQL, because
// the lock's holder may be building an index concurrently, and that build would wait for the blocked statement.
const (
	lockPeriod = time.Second
	lockTries  = 600
)

// withMigrationLock runs work while holding goose's advisory lock, and cancels work if the lock is lost. The lock is held by an
// open transaction, and not by a session as in goose, because a pooler does not preserve sessions.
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
	defer func() { _ = tx.Rollback(ctx) }() // If this fails, closing the connection rolls back too.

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
		// The ping detects a lost lock, and also keeps a pooler from ending the transaction as idle.
		if err := conn.Ping(ctx); err != nil {
			stop()
			if <-ended == nil {
				return nil // The work finished just before the lock was lost.
			}
			return fmt.Errorf("the migrations' lock was lost, so run this again: %w", err)
		}
	}
}

func awaitMigrationLock(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
	for try := range lockTries {
		// At a higher isolation level the transaction would keep a snapshot, and a concurrent index build would wait for it.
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

// A release works only on exactly the schema that it was built for. The rest of this file reads and checks the schema's
// version.

// schemaCheckPeriod is how often a running node reads the schema's version.
const schemaCheckPeriod = time.Second

// ErrSchemaBehind says that this program has migrations that the database lacks.
var ErrSchemaBehind = errors.New("the database's schema is older than this program: " +
	"take a backup, stop any node of an earlier release, and run counterfoil migrate on a direct connection")

// CheckSchema returns nil if the database has exactly this program's schema. It changes nothing.
func (db *DB) CheckSchema(ctx context.Context) error {
	version, err := db.schemaVersion(ctx)
	if err != nil {
		return err
	}
	return compareSchema(version)
}

// WatchSchema returns an error as soon as a later release has migrated the database, and nil when ctx ends.
// A node must stop then, because it would ignore the rules that the later release has added.
func (db *DB) WatchSchema(ctx context.Context) error {
	for ticks := time.Tick(schemaCheckPeriod); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		reading, cancel := context.WithTimeout(ctx, connectTimeout)
		version, err := db.lastMigration(reading)
		cancel()
		if err != nil {
			// The node keeps running while the database is unreachable.
			slog.DebugContext(ctx, "the schema's version was not checked", "error", err)
		} else if version > migrations.Newest() {
			return compareSchema(version)
		}
	}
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

// schemaVersion returns the number of the last migration that was applied, or 0 if Counterfoil was never set up here. In that
// case it returns an error if another program uses names that the migrations need.
func (db *DB) schemaVersion(ctx context.Context) (int64, error) {
	if ours, err := db.isOurs(ctx); err != nil || !ours {
		return 0, err
	}
	return db.lastMigration(ctx)
}

// lastMigration returns the newest version in goose's table, which must exist.
func (db *DB) lastMigration(ctx context.Context) (int64, error) {
	versions, err := versionStore()
	if err != nil {
		return 0, err
	}
	conn := stdlib.OpenDBFromPool(db.JobPool()) // This handle opens no connection. It borrows one from the pool for each statement.
	defer conn.Close()                          // The pool stays open.
	var version int64
	err = RetryWhileFull(ctx, func() (err error) {
		version, err = versions.GetLatestVersion(ctx, conn)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}

func versionStore() (database.Store, error) {
	store, err := database.NewStore(goose.DialectPostgres, goose.DefaultTablename)
	if err != nil {
		return nil, fmt.Errorf("prepare to use the table of versions: %w", err)
	}
	return store, nil
}
