// Package migrations holds the schema as numbered goose steps. A released step is never edited.
package migrations

import (
	"context"
	"database/sql"
	"embed"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Files are the steps written in SQL.
//
//go:embed *.sql
var Files embed.FS

// LedgerStep is the one that makes the ledger, and the first version of the settings.
const LedgerStep = 2

// InGo returns the steps that run River's migrator. They run under the migrations' lock, as River takes
// none, and each names its target, so that upgrading River changes no released step.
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
