package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"counterfoil/migrations"
)

const (
	undefinedTable = "42P01"
	// A node asks for the migrations' lock once a second, for ten minutes.
	lockPeriodSeconds = 1
	lockTries         = 600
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

// schemaVersion is 0 for an empty database.
func (db *DB) schemaVersion(ctx context.Context) (int64, error) {
	conn := db.openForGoose()
	defer conn.Close()
	store, err := database.NewStore(goose.DialectPostgres, goose.DefaultTablename)
	if err != nil {
		return 0, fmt.Errorf("prepare to read the schema's version: %w", err)
	}
	version, err := store.GetLatestVersion(ctx, conn)
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok && answer.Code == undefinedTable {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}

// Migrate brings the schema up to date, under a lock, and refuses one that is newer than the program.
// It reports whether the database was empty.
func (db *DB) Migrate(ctx context.Context) (wasEmpty bool, err error) {
	version, err := db.schemaVersion(ctx)
	if err != nil {
		return false, err
	}
	// The lock is held by a session, which PgBouncer doesn't keep.
	if version >= migrations.Newest() || db.config.BehindPgBouncer {
		return false, compareSchema(version)
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(lockPeriodSeconds, lockTries))
	if err != nil {
		return false, fmt.Errorf("prepare the migrations' lock: %w", err)
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db.openForGoose(), migrations.Files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(migrations.InGo(db.jobPool)...))
	if err != nil {
		return false, fmt.Errorf("read the migrations: %w", err)
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return false, fmt.Errorf("migrate: %w", err)
	}
	return version == 0, nil
}

// openForGoose returns connections outside the pools, as goose needs database/sql.
func (db *DB) openForGoose() *sql.DB { return stdlib.OpenDB(*db.jobPool.Config().ConnConfig) }
