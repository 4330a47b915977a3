package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"counterfoil/migrations"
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
	// The variable may name a pooler that we know nothing of, so migrating is then left to a direct connection.
	if version >= migrations.Newest() || db.pools.config.BehindPgBouncer {
		return false, compareSchema(version)
	}
	if err := db.withMigrationLock(ctx, db.runSteps); err != nil {
		return false, err
	}
	return version < migrations.LedgerStep, nil
}

// runSteps reads the version again, since another node may have migrated while this one waited for the lock.
func (db *DB) runSteps(ctx context.Context) error {
	if err := db.claimSchema(ctx); err != nil {
		return err
	}
	version, err := db.schemaVersion(ctx)
	if err != nil || version >= migrations.Newest() {
		return err
	}
	if err := db.checkNewNames(ctx, version); err != nil {
		return err
	}
	if version >= migrations.LedgerStep {
		slog.InfoContext(ctx, "migrating, which waits for any long query or dump to end", "from", version, "to", migrations.Newest())
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db.openForGoose(), migrations.Files,
		goose.WithGoMigrations(migrations.InGo(db.jobPool)...))
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	defer provider.Close()
	if err := upWhenTablesAreFree(ctx, provider); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

// upWhenTablesAreFree runs a step again if it gave up waiting for a table, which a dump or a long query holds.
func upWhenTablesAreFree(ctx context.Context, provider *goose.Provider) error {
	const pause = 2 * time.Second
	for {
		if _, err := provider.Up(ctx); !LockTimedOut(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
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
