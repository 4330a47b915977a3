package settings

import (
	"testing"

	. "counterfoil/test/bed"
)

// storeVersion writes what an earlier release could have saved.
func storeVersion(s *Site, content string) {
	s.DB.Exec("INSERT INTO settings_versions SELECT max(version) + 1, $1::jsonb, 'an earlier release', '', now(), 1 FROM settings_versions", content)
}

func TestStoredValueOutsideTodaysBoundsStillHoldsAndCanBeMended(t *testing.T) {
	s := ParallelSite(t)
	storeVersion(s, `{"retention": "3d", "code_guesses": "500"}`)
	s.Create("1", ana).Want(201, "settings_version=2")
	s.Visitor().Open("/signup").Says(200)

	s.Command("settings", "set", "cooldown=5m")
	Contains(t, s.Command("settings", "show"), "retention=3d\n", "code_guesses=500\n", "cooldown=5m\n")
	Contains(t, s.Try("", "settings", "set", "retention=4d").Stderr, "not between 7d")
	s.Command("settings", "set", "retention=7d", "token_policy=rotate")
	s.DB.Expect("7d rotate", "SELECT content->>'retention', content->>'token_policy' FROM settings_versions WHERE version = 4")
}

func TestNewInstallationStoresItsDefaults(t *testing.T) {
	t.Parallel()
	s := Plan(t, EmptyDatabase(t))
	s.Command("migrate")
	s.DB.Expect("1 60s", "SELECT version, content->>'cooldown' FROM settings_versions")
}
