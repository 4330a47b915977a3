// Package parity checks that the console and the commands accept and refuse the same changes.
package parity

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

const (
	onConsoleHost = "the console is on that host"
	shopSettings  = "/admin/settings?app=shop"
	shopHistory   = "/admin/settings/history?app=shop"
	shopURL       = "SELECT coalesce(public_url, 'none') FROM apps WHERE slug = 'shop'"
	shopVersions  = "SELECT count(*) FROM settings_versions WHERE app_id = 2"
)

func TestMain(m *testing.M) { Main(m) }

func siteWithShop(t *testing.T, variables ...string) *Site {
	t.Helper()
	t.Parallel()
	s := NewSite(t, variables...)
	s.Command("apps", "add", "shop")
	return s
}

func wantRefusal(t *testing.T, ran Ran, reason string) {
	t.Helper()
	Equal(t, "the exit status", ran.Status, 1)
	Contains(t, ran.Stderr, reason)
}

func TestCommandsRefuseAPublicURLOnTheConsolesHost(t *testing.T) {
	s := siteWithShop(t, "COUNTERFOIL_ADMIN_URL=https://console.example")
	for _, typed := range []string{"https://console.example", " HTTPS://Console.Example:443/shop/ ", "http://console.example"} {
		pair := "public_url=" + typed
		set := s.Try("", "settings", "set", "--app", "shop", pair)
		s.DB.Expect("none", shopURL)
		wantRefusal(t, set, onConsoleHost)
		wantRefusal(t, s.Try(pair, "settings", "apply", "--app", "shop", "-"), "line 1: public_url: "+onConsoleHost)
		wantRefusal(t, s.Try(pair, "settings", "apply", "--app", "shop", "--check", "-"), "line 1: public_url: "+onConsoleHost)
	}
	s.DB.Expect("1", shopVersions)

	s.Command("settings", "set", "--app", "shop", "public_url=https://console.example:8443")
	s.DB.Expect("https://console.example:8443", shopURL)
}

func TestTheConsoleRefusesItsHostWithEitherSchemeAndUnderAnyName(t *testing.T) {
	s := siteWithShop(t)
	// A proxy may rewrite the host, so the console has one name in its configuration and another in this request.
	owner := s.Operator("owner")
	form := owner.Open(shopSettings)
	action, fields := form.Form("/settings")
	cookie := "counterfoil_admin=" + owner.Cookie("counterfoil_admin")
	proxied := s.Visitor("Host", "node.internal", "Cookie", cookie).WithoutCookies()
	for _, typed := range []string{strings.Replace(s.URL, "http:", "https:", 1), "https://node.internal"} {
		fields.Set("public_url", typed)
		fields.Set("note", "A new home")
		answer := proxied.Do("POST", action, fields)
		s.DB.Expect("none", shopURL)
		answer.Says(422, onConsoleHost)
	}
}

// storeConsolesURL saves a value that only a command with the wrong variables, or an earlier release, could save.
func storeConsolesURL(t *testing.T, s *Site) {
	t.Helper()
	ran := Run(t, Binary(t), []string{"COUNTERFOIL_DATABASE_URL=" + s.DB.URL, "COUNTERFOIL_PUBLIC_URL=https://elsewhere.example"}, "",
		"settings", "set", "--app", "shop", "public_url="+s.URL)
	Equal(t, "the exit status", ran.Status, 0)
}

func TestRollbackAndUndoDoNotBringBackAPublicURLOnTheConsolesHost(t *testing.T) {
	s := siteWithShop(t)
	storeConsolesURL(t, s)
	s.Command("settings", "set", "--app", "shop", "public_url=")

	history := s.Operator("owner").Open(shopHistory)
	rolledBack := history.Submit("/rollback", "version", "3", "reason", "A test")
	undone := history.Submit("/undo", "version", "4", "name", "public_url", "reason", "A test")
	s.DB.Expect("none", shopURL)
	rolledBack.Says(422, onConsoleHost)
	undone.Says(422, onConsoleHost)
}

func TestAPublicURLThatStaysAsItIsBlocksNoOtherChange(t *testing.T) {
	s := siteWithShop(t)
	storeConsolesURL(t, s)
	file := s.Command("settings", "show", "--app", "shop") + "\n"
	s.Command("settings", "set", "--app", "shop", "cooldown=5m")

	answer := s.Operator("owner").Open(shopHistory).Submit("/rollback", "version", "3", "reason", "A test")
	s.DB.Expect("4", shopVersions)
	answer.Says(200, "Saved")
	Equal(t, "the exit status of apply", s.Try(file, "settings", "apply", "--app", "shop", "-").Status, 0)
}

func TestCheckingAFileRefusesTheNoteThatSavingItWould(t *testing.T) {
	s := siteWithShop(t)
	args := []string{"settings", "apply", "--note", strings.Repeat("a", 501), "-"}
	wantRefusal(t, s.Try("cooldown=5m", args...), "at most 500 characters")
	wantRefusal(t, s.Try("cooldown=5m", append(args, "--check")...), "at most 500 characters")
}

func TestAnUntranslatedFileDoesNotReplaceALanguage(t *testing.T) {
	s := siteWithShop(t)
	untranslated := s.Command("wording", "export", "--app", "shop", "cy")
	s.Command("wording", "import", "--app", "shop", "cy", WriteFile(t, "cy.toml", `try_again = "Rhowch gynnig arall"`))

	ran := s.Try(untranslated, "wording", "import", "--app", "shop", "cy", "-")
	page := s.Operator("owner").Open("/admin/settings/wording?app=shop&language=cy")
	answer := page.Submit("/wording", "wording_file", untranslated, "note", "A test", "do", "save")
	s.DB.Expect("2", shopVersions)
	wantRefusal(t, ran, "still all in English")
	answer.Says(422, "still all in English")
}

func TestOnlyANewPublicURLNeedsTheVariablesThatSayWhereTheConsoleIs(t *testing.T) {
	s := siteWithShop(t)
	s.Command("settings", "set", "--app", "shop", "public_url=https://shop.example")
	set := func(pairs ...string) Ran {
		args := append([]string{"settings", "set", "--app", "shop"}, pairs...)
		return Run(t, Binary(t), []string{"COUNTERFOIL_DATABASE_URL=" + s.DB.URL}, "", args...)
	}

	unchecked := set("public_url=" + s.URL + "/shop")
	s.DB.Expect("https://shop.example", shopURL)
	wantRefusal(t, unchecked, "COUNTERFOIL_PUBLIC_URL")
	Equal(t, "the exit status with the same URL", set("public_url=https://shop.example", "cooldown=5m").Status, 0)
	Equal(t, "the exit status with another host", set("public_url=https://store.example").Status, 0)
	Equal(t, "the exit status with no URL", set("public_url=").Status, 0)
	s.DB.Expect("none", shopURL)
}
