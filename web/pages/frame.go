package pages

import (
	"cmp"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/weburl"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// frame speaks a verification's language if it has one, and else the browser's.
func (p *Pages) frame(c *fiber.Ctx, language string) view.Frame {
	s := p.settings(c)
	asked := cmp.Or(locale.Match(web.Field(c, "locale")), locale.Match(c.Get(fiber.HeaderAcceptLanguage)))
	printer := locale.In(cmp.Or(language, asked))
	c.Set(fiber.HeaderContentLanguage, printer.Language)
	web.SetPolicy(c, s.LogoURL, false)
	return view.Frame{
		Printer:  printer,
		Base:     web.PlaceOf(c).Path,
		App:      p.slugInLinks(c),
		Product:  s.ProductName,
		LogoURL:  s.LogoURL,
		Support:  s.HelpAddress(p.config.Sender),
		Accent:   s.AccentColor[1:],
		SignedIn: account(c) != nil,
		Inbox:    p.config.InboxPath,
	}
}

func (p *Pages) frameOf(c *fiber.Ctx, record verification.Record) view.Frame {
	frame := p.frame(c, record.Locale)
	frame.Reference = ledger.Reference(record.ID)
	if returnURL, err := weburl.ParseReturn(record.ReturnURL); err == nil {
		frame.HandsOver = !weburl.IsWeb(returnURL)
	}
	return frame
}

// brandSheet turns a colour into a style sheet, as the content policy allows no inline style.
func brandSheet(c *fiber.Ctx) error {
	brand, err := settings.Defaults().With(settings.Values{"accent_color": c.Query("accent")})
	if err != nil {
		return err
	}
	web.CacheForever(c)
	return c.Type("css").SendString(":root{--accent:" + brand.AccentColor + ";--on-accent:" + brand.OnAccent() + "}\n")
}
