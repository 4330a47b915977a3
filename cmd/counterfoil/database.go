package main

import (
	"context"
	"fmt"
	"os"

	"counterfoil/internal/invariant"
	"counterfoil/internal/postgres"
	"counterfoil/internal/report"
	"counterfoil/internal/retention"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
)

// withDatabase opens the database and calls work. It creates the schema in an empty database, but never upgrades a schema.
func withDatabase(ctx context.Context, work func(*postgres.DB) error) error {
	config, err := server.ReadDatabase(os.Getenv)
	if err != nil {
		return err
	}
	return withOpen(ctx, config, work)
}

// withKeyring is like withDatabase, but also loads the keyring, which needs COUNTERFOIL_SECRET_KEYS.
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

// withReports opens the database and calls work with the report reader that the console also uses.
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

type migrateCommand struct{}

func (migrateCommand) Run(ctx context.Context) error {
	config, err := server.ReadDatabase(os.Getenv)
	if err != nil {
		return err
	}
	db, err := server.MigrateDatabase(ctx, config, settings.Defaults())
	if err != nil {
		return err
	}
	defer db.Close()
	fmt.Println("The schema is current.")
	exposure, err := db.Exposure(ctx)
	if exposure != nil {
		warn(exposure.Found + ".\n" + exposure.Remedy)
	}
	return err
}

type pruneCommand struct{}

func (pruneCommand) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		pruned, err := retention.NewPruner(db, settings.NewStore(db)).Prune(ctx)
		fmt.Printf("Deleted %d commands with their receipts, %d tokens, %d abandoned verifications and %d other rows.\n",
			pruned.Commands, pruned.Tokens, pruned.Verifications, pruned.Other)
		return err
	})
}

type auditCommand struct{}

// Run checks that the stored records of verifications are consistent with each other. It writes nothing, not even the schema of
// an empty database, so that it can run as a read-only user or on a replica.
func (auditCommand) Run(ctx context.Context) error {
	config, err := server.ReadDatabase(os.Getenv)
	if err != nil {
		return err
	}
	db, err := postgres.Open(ctx, config)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.CheckSchema(ctx); err != nil {
		return err
	}
	reports, err := db.OpenReports(ctx)
	if err != nil {
		return err
	}
	defer reports.Close()
	findings, err := invariant.Check(ctx, reports)
	if err != nil {
		return err
	}
	return printFindings(findings)
}

func printFindings(findings []invariant.Finding) (err error) {
	for _, finding := range findings {
		if len(finding.Broken) == 0 {
			fmt.Println("ok     ", finding.Promise)
			continue
		}
		fmt.Println("BROKEN ", finding.Promise)
		for _, id := range finding.Broken {
			fmt.Println("         ", finding.Table, id)
		}
		err = fmt.Errorf("the ledger breaks a promise; at most %d rows are named for each", invariant.MaxRows)
	}
	return err
}
