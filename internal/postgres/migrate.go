package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"counterfoil/migrations"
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
	// Only under the lock can an earlier release's schema be told from one that another process is still setting up.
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

// mustNotMigrate holds if the operator has said that there is a pooler. It may be one that we know nothing about.
func (db *DB) mustNotMigrate() bool { return db.pools.config.BehindPgBouncer }

// isNewInstallation also holds for a set-up that was cut short just after the ledger's step. No release ended there.
func isNewInstallation(version int64) bool { return version <= migrations.LedgerStep }

// migrateLocked reads the version again, since another node may have migrated while this one waited for the lock.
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
	// The tables of the earlier steps exist even if a later step has failed.
	return errors.Join(err, db.revokePublicGrants(ctx))
}

func (db *DB) runSteps(ctx context.Context, from int64, firstSettings map[string]string) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, db.openForGoose(), migrations.Files,
		goose.WithGoMigrations(migrations.InGo(db.jobPool)...))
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

// createLedger runs the steps up to the ledger's, which leaves the first version of the settings empty, and fills that
// version in. An empty version means the defaults of 0.1.0, with an open signup form. Filling it before any later step
// means that no node can ever read it empty, wherever the set-up is cut short.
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

// upWhenTablesAreFree runs a step again if it could not lock a table that something else was using, such as a backup.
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
func (db *DB) openForGoose() *sql.DB { return stdlib.OpenDB(*db.jobPool.Config().ConnConfig) }
