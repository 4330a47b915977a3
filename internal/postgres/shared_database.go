package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3/database"

	"counterfoil/migrations"
)

// A database may be shared with other programs. This file keeps us out of their tables, and them out of ours.

// ownSchemaRemedy is the advice after a clash of names. Keep it in step with docs/reference/database.md.
const ownSchemaRemedy = "Give Counterfoil a database of its own, or a schema: run CREATE SCHEMA counterfoil as its user, " +
	"and add options=-csearch_path%3Dcounterfoil to the query of COUNTERFOIL_DATABASE_URL"

// SchemaError says that our tables can't go where the connection's search_path would put them.
type SchemaError struct {
	Found  string
	Remedy string
}

func (e SchemaError) Error() string { return e.Found + ", so nothing was written. " + e.Remedy }

// isOurs reports whether Counterfoil has begun to migrate this schema. If it has not, isOurs returns a SchemaError when the
// search_path has no usable schema, or when another program uses names that the migrations need.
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
	// Skip the names that the next migration creates. It may have been interrupted, in which case its tables exist and are ours.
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

// claimSchema creates goose's version table with migrations.Mark on it, unless the schema is already ours. If the first
// migration is interrupted, the mark shows that goose's and River's tables are not another program's. The caller holds the
// migration lock.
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
// addresses or add an API key. The functions below revoke those grants, and report the grants of all other roles.

// publicGrantRevokes returns the statements that revoke all access to our objects from the roles PUBLIC, "anon" and "authenticated".
func (db *DB) publicGrantRevokes(ctx context.Context) ([]string, error) {
	statements, err := db.OnJobs().SchemaRevokeStatements(ctx, migrations.Names(), migrations.Functions)
	if err != nil {
		return nil, fmt.Errorf("look for public grants on the tables: %w", err)
	}
	return statements, nil
}

// revokePublicGrants revokes all access to our objects from the roles PUBLIC, "anon" and "authenticated". The caller must hold the
// migration lock, because PostgreSQL refuses two concurrent changes to one table's grants.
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

// Exposure describes the grants that other roles have on our tables, and how to revoke them.
type Exposure struct {
	Found  string
	Remedy string
}

// Exposure describes other roles' grants on our tables, or returns nil if there are none. Migrate does not revoke these grants,
// because they may be intended, as for a backup.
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
