package migrations_test

import (
	"testing"

	"counterfoil/internal/settings"
	"counterfoil/migrations"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

func TestNamesHasEveryTableAndTypeThatTheStepsMake(t *testing.T) {
	db := EmptyDatabase(t)
	Check(t, db.Migrate(t.Context(), settings.Defaults().Values))
	// Each table has a type of its own name.
	const made = "FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typtype IN ('c', 'e')"
	db.Expect("t", "SELECT count(*) > 40 "+made)
	db.Expect("", "SELECT typname "+made+" AND typname <> ALL ($1::text[])", migrations.Names())
}
