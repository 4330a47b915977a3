package test

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// storeVersion writes what another release could have saved.
func storeVersion(s *Site, content string) {
	s.DB.Exec("INSERT INTO settings_versions SELECT max(version) + 1, $1::jsonb, 'another release', '', now(), 1 FROM settings_versions", content)
}

func TestStoredValueOutsideTodaysBoundsStillHoldsAndCanBeMended(t *testing.T) {
	s := newSite(t)
	storeVersion(s, `{"retention": "3d", "code_guesses": "500", "token_policy": "a later release's policy"}`)
	s.Create("1", ana).Want(201, "settings_version=2")
	s.Visitor().Open("/signup").Says(200)

	s.Command("settings", "set", "cooldown=5m")
	Contains(t, s.Command("settings", "show"), "retention=3d\n", "code_guesses=500\n", "cooldown=5m\n")
	Contains(t, s.Try("", "settings", "set", "retention=4d").Stderr, "not between 7d")
	s.Command("settings", "set", "retention=7d", "token_policy=rotate")
	s.DB.Expect("7d rotate", "SELECT content->>'retention', content->>'token_policy' FROM settings_versions WHERE version = 4")
}

func TestSavingKeepsSettingsThatThisReleaseDoesNotKnow(t *testing.T) {
	s := newSite(t)
	storeVersion(s, `{"a_later_setting": "kept"}`)
	s.Command("settings", "set", "cooldown=5m")
	s.Operator("owner").Open("/admin/settings/history").Submit("/rollback", "version", "2", "reason", "r").Says(200, "Version 4")
	s.DB.Expect("kept, kept, kept", "SELECT content->>'a_later_setting' FROM settings_versions WHERE version > 1")
}

func TestNewInstallationStoresItsDefaults(t *testing.T) {
	t.Parallel()
	s := Plan(t, EmptyDatabase(t))
	s.Command("migrate")
	s.DB.Expect("1 60s", "SELECT version, content->>'cooldown' FROM settings_versions")
}

func TestUnreadableSettingDeletesNothingAndOpensNothing(t *testing.T) {
	s := newSite(t)
	s.Begin("1", ana)
	storeVersion(s, `{"retention": "10y", "public_signup": "invite", "token_policy": "later"}`)
	s.DB.Advance(100 * 24 * time.Hour)

	Contains(t, s.Try("", "prune").Stderr, "nothing is pruned", "retention")
	s.DB.Expect("sent", Commands)
	s.Visitor().Open("/signup").Says(404)
	Contains(t, s.Command("settings", "show"), "retention=10y\n", "# retention can't be read")

	form := s.Operator("owner").Open(settingsPath).Says(200, "can't be read")
	Contains(t, form.Body, `<option value="later" selected>`, `<option value="invite" selected>`)
}
