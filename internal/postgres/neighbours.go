package postgres

// A database may be shared with other programs. This file keeps us out of their tables, and them out of ours.

import (
	"context"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3/database"

	"counterfoil/migrations"
)

// ownSchemaRemedy is also in docs/database.md.
const ownSchemaRemedy = "Give Counterfoil a database of its own, or a schema: run CREATE SCHEMA counterfoil, " +
	"and add options=-csearch_path%3Dcounterfoil to the query of COUNTERFOIL_DATABASE_URL"

// PlaceError says that our tables can't go where the connection's search_path would put them.
type PlaceError struct {
	Found  string
	Remedy string
}

func (e PlaceError) Error() string { return e.Found + ", so nothing was written. " + e.Remedy }

// isOurs reports whether a migration of ours has begun here. If none has, it fails unless our names are free.
func (db *DB) isOurs(ctx context.Context) (bool, error) {
	place, err := db.OnJobs().SchemaInspect(ctx, migrations.Names())
	switch {
	case err != nil:
		return false, fmt.Errorf("look at the database's tables: %w", err)
	case place.IsOurs:
		return true, nil
	case !place.HasSchema:
		const remedy = "Make the one that it names with CREATE SCHEMA, and let this user use it"
		return false, PlaceError{Found: "the connection's search_path names no schema that exists", Remedy: remedy}
	case len(place.Clashes) > 0:
		found := "another program has names that Counterfoil needs: " + strings.Join(place.Clashes, ", ")
		return false, PlaceError{Found: found, Remedy: ownSchemaRemedy}
	}
	return false, nil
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

// Exposure is the other roles that have been granted some of our tables.
type Exposure struct {
	Found  string
	Remedy string
}

// Exposure is nil if our tables are granted to nobody else. It revokes nothing, since a grant may be
// meant, as for a backup. Some hosts, though, grant every new table to the role of a public web API.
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
