package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3/database"

	"counterfoil/migrations"
)

// A database may be shared with other programs. This file keeps us out of their tables, and them out of ours.

// ownSchemaRemedy is also in docs/database.md.
const ownSchemaRemedy = "Give Counterfoil a database of its own, or a schema: run CREATE SCHEMA counterfoil as its user, " +
	"and add options=-csearch_path%3Dcounterfoil to the query of COUNTERFOIL_DATABASE_URL"

// SchemaError says that our tables can't go where the connection's search_path would put them.
type SchemaError struct {
	Found  string
	Remedy string
}

func (e SchemaError) Error() string { return e.Found + ", so nothing was written. " + e.Remedy }

// isOurs reports whether a migration of ours has begun here. If none has, it fails unless our names are free.
func (db *DB) isOurs(ctx context.Context) (bool, error) {
	schema, err := db.OnJobs().SchemaInspect(ctx, migrations.Names(), migrations.Names())
	switch {
	case err != nil:
		return false, fmt.Errorf("look at the database's tables: %w", err)
	case schema.IsOurs:
		return true, nil
	case !schema.HasSchema:
		const remedy = "Make it with CREATE SCHEMA name AUTHORIZATION user, or grant this user USAGE and CREATE on it"
		return false, SchemaError{Found: "the connection's search_path names no schema that exists and that this user may use", Remedy: remedy}
	case len(schema.Clashes) > 0:
		return false, clashError(schema.Clashes, ownSchemaRemedy)
	}
	return false, nil
}

// checkNewNames refuses an upgrade that would drop another program's index, or take over its table.
func (db *DB) checkNewNames(ctx context.Context, version int64) error {
	// The next step may have been begun and cut short, so its tables may be ours already.
	schema, err := db.OnJobs().SchemaInspect(ctx, migrations.NamesAfter(version+1), migrations.Names())
	if err != nil {
		return fmt.Errorf("look at the database's tables: %w", err)
	}
	if len(schema.Clashes) > 0 {
		return clashError(schema.Clashes, "Rename them, or move them to a schema that is not on Counterfoil's search_path")
	}
	return nil
}

func clashError(names []string, remedy string) error {
	return SchemaError{Found: "another program has names that Counterfoil needs: " + strings.Join(names, ", "), Remedy: remedy}
}

// claimSchema makes goose's table with our mark on it. After a first migration that was cut short, the
// mark tells that table and River's from another program's. The caller holds the migrations' lock.
func (db *DB) claimSchema(ctx context.Context) error {
	if ours, err := db.isOurs(ctx); err != nil || ours {
		return err
	}
	versions, err := versionStore()
	if err != nil {
		return err
	}
	conn := db.openForGoose()
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin the first migration: %w", err)
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := versions.CreateVersionTable(ctx, tx); err != nil {
		return fmt.Errorf("make the table of versions: %w", err)
	}
	if err := versions.Insert(ctx, tx, database.InsertRequest{Version: 0}); err != nil {
		return fmt.Errorf("store version 0: %w", err)
	}
	if _, err := tx.ExecContext(ctx, migrations.Mark); err != nil {
		return fmt.Errorf("mark the table of versions: %w", err)
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit the table of versions: %w", err)
	}
	return nil
}

// Some hosts grant every new table to the roles of a public web API, through which anyone could then read the
// addresses or add an API key. This file revokes those grants, and reports the grants of all other roles.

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
