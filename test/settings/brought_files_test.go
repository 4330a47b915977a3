package settings

import (
	"strings"
	"testing"

	"counterfoil/internal/mail/layout"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestTheConsoleTakesTheLargestThemeFilesOverUnsavedOnes(t *testing.T) {
	s := ParallelSite(t)
	largest := func(start, line string) string {
		return start + strings.Repeat(line, (settings.MaxFile-len(start))/len(line))
	}
	// The filler is letters, because Submit percent-encodes punctuation, which a browser's upload does not.
	filler := strings.Repeat("x", 70) + "\n"
	css, html := largest("a { color: red }", filler), largest(layout.Starter, filler)
	loaded := s.Operator("owner").Open(brandingPath).Submit(brandingPath, "do", "preview", "stylesheet_file", css, "mail_layout_file", html)
	loaded.Says(200, "Not saved yet", "Gmail hides")
	loaded.Submit(brandingPath, "stylesheet_file", css, "mail_layout_file", html, "note", "n").Says(200, "Saved", "Gmail hides")
	s.DB.Expect("2", versionCount)
	Contains(t, s.Try("", "theme", "import", WriteFile(t, "shop.css", css+css)).Stderr, "larger than 256 KiB")
}

func TestAnInlinedLayoutIsStoredWithAWorkingButton(t *testing.T) {
	s := ParallelPlan(t)
	inlined := strings.NewReplacer(`"{link}"`, `"%7Blink%7D"`, `"{decline_link}"`, `"%7Bdecline_link%7D"`).Replace(layout.Starter)
	s.Command("theme", "import", WriteFile(t, "layout.html", inlined))
	Equal(t, "the stored layout", s.Try("", "theme", "export", "html").Stdout, layout.Starter)
}

func TestWordingFromBeforeTodaysRulesBlocksNoOtherSave(t *testing.T) {
	s := ParallelPlan(t)
	s.Command("experiments", "start", `wording_de=hours.other = "{count} Std."`)
	s.DB.Exec(`UPDATE experiments SET trial_values = '{"wording_de": "hours.other = \"Stunden\"\n"}'`)
	Contains(t, s.Command("settings", "set", "product_name=Duka"), "version")
}
