package doctor

import (
	"context"
	"errors"

	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
)

// Unreachable is the check of a database that could not be opened.
func Unreachable(err error) Check {
	return Check{Fail, "database", err.Error(), "Check COUNTERFOIL_DATABASE_URL, and that PostgreSQL runs and admits this host and user."}
}

// Database checks the connection, the schema, the clocks, who else may use the tables, and the server keys.
func Database(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	var checks []Check
	for _, check := range []func(context.Context, *postgres.DB) Check{connection, schema, clock, tableAccess} {
		checks = append(checks, check(ctx, db))
		if checks[len(checks)-1].Status == Fail {
			return checks
		}
	}
	return append(checks, serverKeys(ctx, db, keys))
}

func connection(ctx context.Context, db *postgres.DB) Check {
	const name = "database"
	switch err := db.CheckWritable(ctx); {
	case errors.Is(err, postgres.ErrReadOnly):
		return Check{Fail, name, err.Error(), "Point COUNTERFOIL_DATABASE_URL at the primary, or wait until the failover has ended."}
	case err != nil:
		return Unreachable(err)
	case db.Pooled():
		return Check{OK, name, "connected, through a pooler", ""}
	}
	return Check{OK, name, "connected", ""}
}

func schema(ctx context.Context, db *postgres.DB) Check {
	const name = "schema"
	err := db.CheckSchema(ctx)
	misplaced, isMisplaced := errors.AsType[postgres.SchemaError](err)
	switch {
	case isMisplaced:
		return Check{Fail, name, misplaced.Found, misplaced.Remedy + "."}
	case errors.Is(err, postgres.ErrSchemaBehind):
		const remedy = "Run counterfoil migrate. If an earlier release uses this database, first take a backup and stop its nodes."
		return Check{Fail, name, "migrations are missing", remedy}
	case err != nil:
		return Check{Fail, name, err.Error(), "Run the version of counterfoil that last migrated this database, or a newer one."}
	}
	return Check{OK, name, "current", ""}
}

func clock(ctx context.Context, db *postgres.DB) Check {
	const name = "clock"
	warning, err := db.CompareClocks(ctx)
	switch {
	case err != nil:
		return Unreachable(err)
	case warning != "":
		return Check{Warn, name, warning, "Synchronize the clocks of both hosts, for example with NTP."}
	}
	return Check{OK, name, "within a minute of the database's", ""}
}

func tableAccess(ctx context.Context, db *postgres.DB) Check {
	const name = "table access"
	exposure, err := db.Exposure(ctx)
	switch {
	case err != nil:
		return Check{Warn, name, err.Error(), "Check that this database user may read the catalogue."}
	case exposure != nil:
		return Check{Warn, name, exposure.Found, exposure.Remedy}
	}
	return Check{OK, name, "granted to no other role", ""}
}

func serverKeys(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) Check {
	const name = "secret keys"
	sealed, err := db.HashKeyGet(ctx)
	if postgres.NoRows(err) {
		return Check{OK, name, "well formed, and not used yet", ""}
	}
	if err != nil {
		return Check{Fail, name, "read the hash key: " + err.Error(), "Check that this database user may read every table."}
	}
	if _, err := keys.Open(sealed); err != nil {
		return Check{Fail, name, err.Error(), "Give this node the same COUNTERFOIL_SECRET_KEYS as the others."}
	}
	inUse, err := db.KeysInUse(ctx)
	if err != nil {
		return Check{Fail, name, "list the keys in use: " + err.Error(), "Check that this database user may read every table."}
	}
	for _, id := range inUse {
		if !keys.Has(id) {
			const remedy = "Add the old key back to COUNTERFOIL_SECRET_KEYS, after the new one."
			return Check{Fail, name, "a live code needs a key that is missing", remedy}
		}
	}
	return Check{OK, name, "they open this database", ""}
}
