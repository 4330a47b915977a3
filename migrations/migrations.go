// Package migrations holds the schema as numbered goose steps. A released step is never edited.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Files are the steps written in SQL.
//
//go:embed *.sql
var Files embed.FS

// LedgerStep is the number of the migration that creates the ledger's tables and the first settings version.
const LedgerStep = 2

// InGo returns the steps that run River's migrator. River takes no lock, so the caller must hold the migration lock. Each step
// names its target version of River's schema, so that upgrading River changes no released step.
func InGo(pool *pgxpool.Pool) []*goose.Migration {
	return []*goose.Migration{river(pool, 1, 8)}
}

func river(pool *pgxpool.Pool, step int64, target int) *goose.Migration {
	return goose.NewGoMigration(step, &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
		migrator, err := rivermigrate.New(riverpgxv5.New(pool), nil)
		if err != nil {
			return err
		}
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: target})
		return err
	}}, nil)
}

// Newest is the number of the last step. Steps are numbered from 1 with no gaps.
func Newest() int64 {
	files, _ := Files.ReadDir(".")
	return int64(len(files) + len(InGo(nil)))
}

// Mark is the statement that labels goose's version table as Counterfoil's. The query SchemaInspect looks for the label.
const Mark = "COMMENT ON TABLE goose_db_version IS 'Counterfoil'"

// libraryNames are the names of the objects that goose and River's migrations create, including some that they later drop.
var libraryNames = []string{
	"goose_db_version", "goose_db_version_id_seq", "river_job_id_seq", "river_notification_id_seq",
	"river_client", "river_client_queue", "river_job", "river_job_state",
	"river_leader", "river_migration", "river_notification", "river_queue",
}

// Functions lists the functions that the steps create.
var Functions = []string{"river_job_state_in_bitmask", "log_ledger_change", "log_delivery"}

// created matches the name in a CREATE TABLE, TYPE or INDEX. An unnamed index can't clash, as PostgreSQL picks a free name.
var created = regexp.MustCompile(`(?m)^CREATE (?:TABLE|TYPE|(?:UNIQUE )?INDEX)(?: CONCURRENTLY)?(?: IF NOT EXISTS)? ([a-z_]+)`)

// Names returns the names of the objects that the migrations create. They must be unused in a schema before it is set up.
func Names() []string { return slices.Concat(libraryNames, NamesAfter(0)) }

// NamesAfter returns the names of the tables, types and indexes that the SQL migrations after the given step create.
func NamesAfter(step int64) (names []string) {
	files, _ := Files.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		digits, _, _ := strings.Cut(file.Name(), "_")
		if number, _ := strconv.ParseInt(digits, 10, 64); number <= step {
			continue
		}
		statements, _ := Files.ReadFile(file.Name())
		for _, match := range created.FindAllSubmatch(statements, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}
