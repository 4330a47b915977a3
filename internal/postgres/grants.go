package postgres

// Some hosts grant every new table to the roles of a public web API, through which anyone could then read the
// addresses or add an API key. This file revokes those grants, and reports the grants of all other roles.

import (
	"context"
	"fmt"
	"strings"

	"counterfoil/migrations"
)

// publicGrantRevokes returns the statements that take from PUBLIC, anon and authenticated what they hold on our objects.
func (db *DB) publicGrantRevokes(ctx context.Context) ([]string, error) {
	statements, err := db.OnJobs().SchemaRevokeStatements(ctx, migrations.Names(), migrations.Functions)
	if err != nil {
		return nil, fmt.Errorf("look for public grants on the tables: %w", err)
	}
	return statements, nil
}

// revokePublicGrants needs the migrations' lock, because PostgreSQL refuses two changes of one table's grants at once.
func (db *DB) revokePublicGrants(ctx context.Context) error {
	statements, err := db.publicGrantRevokes(ctx)
	if err != nil || len(statements) == 0 {
		return err
	}
	// Statements that are sent together run in one transaction.
	if _, err := db.jobPool.Exec(ctx, strings.Join(statements, ";\n")); err != nil {
		return fmt.Errorf("revoke the public grants on the tables: %w", err)
	}
	return nil
}

// Exposure is the other roles that have been granted some of our tables.
type Exposure struct {
	Found  string
	Remedy string
}

// Exposure is nil if our tables are granted to nobody else. The grants that a migration leaves may be meant, as for a backup.
func (db *DB) Exposure(ctx context.Context) (*Exposure, error) {
	granted, err := db.OnJobs().SchemaGrants(ctx, migrations.Names())
	if err != nil {
		return nil, fmt.Errorf("read who may use the tables: %w", err)
	}
	if granted.Roles == "" {
		return nil, nil
	}
	return &Exposure{
		Found:  "Counterfoil's tables, which hold addresses and decide who may sign in, are also open to " + granted.Roles,
		Remedy: fmt.Sprintf("Unless you meant that, run: REVOKE ALL ON %s FROM %s;", granted.Tables, granted.Roles),
	}, nil
}
