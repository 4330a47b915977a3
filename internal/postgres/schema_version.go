package postgres

// A program works only on exactly the schema that it was built for. This file reads the schema's version, and compares the two.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"counterfoil/migrations"
)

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
			// A node outlasts a database that is away.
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

// schemaVersion is 0 where nothing of ours is yet. It refuses such a database if another program has taken our names.
func (db *DB) schemaVersion(ctx context.Context) (int64, error) {
	if ours, err := db.isOurs(ctx); err != nil || !ours {
		return 0, err
	}
	return db.lastMigration(ctx)
}

// lastMigration reads goose's table, which must exist.
func (db *DB) lastMigration(ctx context.Context) (int64, error) {
	versions, err := versionStore()
	if err != nil {
		return 0, err
	}
	conn := stdlib.OpenDBFromPool(db.jobPool)
	defer conn.Close() // the pool stays open
	version, err := versions.GetLatestVersion(ctx, conn)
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
