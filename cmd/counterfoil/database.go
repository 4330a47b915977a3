package main

import (
	"context"
	"os"

	"counterfoil/internal/postgres"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
)

// withDatabase runs a command that needs nothing else. It sets up an empty database, but upgrades none.
func withDatabase(ctx context.Context, work func(*postgres.DB) error) error {
	config, err := server.ReadDatabase(os.Getenv)
	if err != nil {
		return err
	}
	return withOpen(ctx, config, work)
}

// withKeyring runs a command that also needs the server keys.
func withKeyring(ctx context.Context, work func(*postgres.DB, *secret.Keyring) error) error {
	config, keys, err := server.ReadDatabaseAndKeys(os.Getenv)
	if err != nil {
		return err
	}
	return withOpen(ctx, config, func(db *postgres.DB) error {
		keyring, err := secret.Load(ctx, db.Queries, keys)
		if err != nil {
			return err
		}
		return work(db, keyring)
	})
}

// withReports runs a command that reads what the console does.
func withReports(ctx context.Context, work func(*report.Reader) error) error {
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		reportDB, err := db.OpenReports(ctx)
		if err != nil {
			return err
		}
		defer reportDB.Close()
		return work(report.NewReader(reportDB, settings.NewStore(db), keyring))
	})
}

func withOpen(ctx context.Context, config postgres.Config, work func(*postgres.DB) error) error {
	db, err := server.OpenDatabase(ctx, config)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}
