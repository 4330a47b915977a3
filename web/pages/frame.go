package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	"counterfoil/internal/weburl"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// frame speaks the language that the person chose, else a verification's, else the one that the request asks for.
func (p *Pages) frame(c *fiber.Ctx, language string) view.Frame {
	s := p.settings(c)
	language = s.Wording.Match(c.Cookies(languageCookie), language, web.Field(c, "locale"), c.Get(fiber.HeaderAcceptLanguage))
	frame := view.FrameOf(s, language)
	frame.Base = web.PlaceOf(c).Path
	frame.App = p.slugInLinks(c)
	frame.Stylesheets = p.stylesheets(c)
	frame.Switch = p.languageSwitch(c)
	frame.SignedIn = account(c) != nil
	frame.Inbox = p.config.InboxPath
	c.Set(fiber.HeaderContentLanguage, frame.Language)
	web.SetPolicy(c, s.LogoURL, false)
	return frame
}

func (p *Pages) frameOf(c *fiber.Ctx, record verification.Record) view.Frame {
	frame := p.frame(c, record.Locale)
	frame.Reference = ledger.Reference(record.ID)
	if returnURL, err := weburl.ParseReturn(record.ReturnURL); err == nil {
		frame.HandsOver = !weburl.IsWeb(returnURL)
	}
	if frame.Switch != nil && record.Open() {
		frame.Switch.Action = languageActionOf(c, record)
	}
	return frame
}
