package settings

import (
	"strings"
	"testing"

	"counterfoil/internal/mail/layout"
	. "counterfoil/test/bed"
)

func TestAnInlinedLayoutIsStoredWithAWorkingButton(t *testing.T) {
	s := ParallelPlan(t)
	inlined := strings.NewReplacer(`"{link}"`, `"%7Blink%7D"`, `"{decline_link}"`, `"%7Bdecline_link%7D"`).Replace(layout.Starter)
	s.Command("theme", "import", WriteFile(t, "layout.html", inlined))
	Equal(t, "the stored layout", s.Try("", "theme", "export", "html").Stdout, layout.Starter)
}

func TestWordingFromBeforeTodaysRulesBlocksNoOtherSaveOrPreview(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", `wording_de=hours.other = "{count} Std."`)
	s.DB.Exec(`UPDATE experiments SET trial_values = '{"wording_de": "hours.other = \"Stunden\"\n"}'`)
	Contains(t, s.Command("settings", "set", "product_name=Duka"), "version")
	s.Operator("product").Open(SettingsPath).Submit(SettingsPath, "do", "preview", "cooldown", "30s").Says(200, "There were no requests to replay")
}
