//go:build freeze || upgrade

package compat

import (
	"testing"

	. "counterfoil/test/bed"
)

// addShop adds a second app with its own wording, style sheet and layout, and starts an experiment in it.
func addShop(t *testing.T, s *Site) API {
	shop := s.AddApp("shop", "remind_after=2h", "mail_footer=Shop Ltd", "privacy_url=https://shop.example.com/privacy")
	s.Command("wording", "import", "--app", "shop", "sw", WriteFile(t, "sw.toml", `mail_reminder_subject = "Kumbusho la {product}"`))
	s.Command("theme", "import", "--app", "shop", WriteFile(t, "a.css", shopStyle))
	s.Command("theme", "import", "--app", "shop", WriteFile(t, "a.html", s.Command("theme", "export", "html")+"<p>Own layout</p>"))
	s.Command("experiments", "start", "--app", "shop", "cooldown=5m")
	return shop
}
