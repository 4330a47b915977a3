package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"counterfoil/migrations"
)

// ErrSchemaBehind says that this program has migrations that the database lacks.
var ErrSchemaBehind = errors.New("the database's schema is older than this program: run counterfoil migrate on a direct connection")

// CheckSchema returns nil if the database has exactly this program's schema. It changes nothing.
func (db *DB) CheckSchema(ctx context.Context) error {
	conn := stdlib.OpenDB(*db.Pool.Config().ConnConfig)
	defer conn.Close()
	store, err := database.NewStore(goose.DialectPostgres, goose.DefaultTablename)
	if err != nil {
		return err
	}
	current, err := store.GetLatestVersion(ctx, conn)
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return ErrSchemaBehind
	}
	switch {
	case err != nil:
		return err
	case current > migrations.Newest():
		return fmt.Errorf("the database's schema (version %d) is newer than this program (%d): upgrade counterfoil", current, migrations.Newest())
	case current < migrations.Newest():
		return ErrSchemaBehind
	}
	return nil
}

// Migrate brings the schema up to date, under a lock, and refuses one that is newer than the program.
func (db *DB) Migrate(ctx context.Context) error {
	// The lock is held by a session, which PgBouncer doesn't keep.
	if err := db.CheckSchema(ctx); !errors.Is(err, ErrSchemaBehind) || db.Pooled {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDB(*db.Pool.Config().ConnConfig), migrations.Files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(migrations.InGo(db.Pool)...))
	if err != nil {
		return err
	}
	defer provider.Close()
	_, err = provider.Up(ctx)
	return err
}
