package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestEveryPurposesMailFitsAPhoneInBothDirections(t *testing.T) {
	t.Parallel()
	b, composer := newTab(t), compose.NewComposer("https://verify.example.com", nil)
	// The window is shorter than any mail, because Chrome shifts the screenshot of a right-to-left page that does not scroll.
	b.do(chromedp.EmulateViewport(320, 400))
	for _, language := range []string{"en", "ar"} {
		for _, purpose := range ledger.Purposes {
			const description = "Bo Nilsson, for the project “Atlas (2027)”: Donaudampfschifffahrtsgesellschaftskapitänsmütze!"
			content := composer.Preview(compose.Sample{Settings: settings.Defaults(), Language: language, Purpose: purpose, Description: description})
			b.open(serve(t, "text/html", Must(content.HTML())(t)), "Atlas")
			b.picture("mail-" + language + "-" + string(purpose))
			Equal(t, "the width of the "+string(purpose)+" mail", b.eval("String(document.documentElement.scrollWidth <= innerWidth)"), "true")
		}
	}
}
