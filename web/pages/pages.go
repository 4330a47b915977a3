// Package pages serves the person who verifies. Every page works without script.
package pages

import (
	"cmp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// readsPerWrite allows for waiting pages, each of which asks for its status 30 times a minute.
const readsPerWrite = 5

// Pages holds what the handlers call.
type Pages struct {
	Service *verification.Service
	// Sender stands in for a missing support address.
	Sender string
	// Rate is how many requests that can add rows one client may make in a minute.
	Rate int
	// Inbox is the development inbox's path, if there is one.
	Inbox string

	sessions *web.Sessions
	// known is the settings last read, for pages that must do without the database.
	known atomic.Pointer[settings.Settings]
}

// Register adds the routes. It comes last, as it answers whatever no other route does.
func (p *Pages) Register(app *fiber.App) {
	origin := p.Service.PublicURL
	p.sessions = web.NewSessions(p.Service.DB, "counterfoil_session", "/", 7*24*time.Hour, strings.HasPrefix(origin, "https:"))
	p.known.Store(settings.Defaults())
	app.Get("/brand.css", brandSheet)
	app.Use(func(c *fiber.Ctx) error {
		if strings.HasPrefix(c.Path(), "/v1/") {
			return c.Next()
		}
		return web.ErrorsAs(p.errorPage)(c)
	}, web.Browser(origin))

	reads, writes := web.Flood(readsPerWrite*p.Rate), web.Flood(p.Rate)
	route := func(method, path string, limit, handler fiber.Handler) {
		app.Add(method, path, limit, p.sessions.Handle, p.loadSettings, handler)
		if method == fiber.MethodGet {
			app.Head(path, limit, p.sessions.Handle, p.loadSettings, handler)
		}
	}
	app.Get("/", func(c *fiber.Ctx) error { return web.SeeOther(c, "/signup") })
	route(fiber.MethodGet, "/signup", reads, p.signupShow)
	route(fiber.MethodPost, "/signup", writes, p.signup)
	route(fiber.MethodGet, "/verifications/:id", reads, p.waitingShow)
	route(fiber.MethodGet, "/verifications/:id/status", reads, p.waitingStatus)
	route(fiber.MethodPost, "/verifications/:id/code", writes, p.codeConfirm)
	route(fiber.MethodPost, "/verifications/:id/correct", writes, p.correct)
	route(fiber.MethodPost, "/verification-email/resend", writes, p.resend)
	route(fiber.MethodPost, "/verify/:token/resend", writes, p.linkResend)
	// A wildcard, since mail programs cut links short and add to them. A visit is a row too.
	route(fiber.MethodGet, "/verify/*", writes, p.linkShow)
	route(fiber.MethodPost, "/verify/*", writes, p.linkConfirm)
	route(fiber.MethodGet, "/decline/*", reads, p.declineShow)
	route(fiber.MethodPost, "/decline/*", writes, p.decline)
	route(fiber.MethodGet, "/account", reads, p.accountShow)
	route(fiber.MethodPost, "/account/erase", writes, p.accountErase)
	route(fiber.MethodPost, "/account/signout", writes, p.signOut)
}

type settingsLocal struct{}

func (p *Pages) loadSettings(c *fiber.Ctx) error {
	current, err := p.Service.Settings.Current(c.UserContext(), p.Service.DB.Queries)
	if err != nil {
		return err
	}
	p.known.Store(current)
	c.Locals(settingsLocal{}, current)
	return c.Next()
}

func (p *Pages) settings(c *fiber.Ctx) *settings.Settings {
	current, _ := c.Locals(settingsLocal{}).(*settings.Settings)
	return cmp.Or(current, p.known.Load())
}

// frame speaks a verification's language if it has one, and else the browser's.
func (p *Pages) frame(c *fiber.Ctx, language string) view.Frame {
	s := p.settings(c)
	printer := locale.In(cmp.Or(language, locale.Match(web.Field(c, "locale")), locale.Match(c.Get(fiber.HeaderAcceptLanguage))))
	c.Set(fiber.HeaderContentLanguage, printer.Language)
	web.SetPolicy(c, s.LogoURL, false)
	return view.Frame{
		Printer: printer, Product: s.ProductName, LogoURL: s.LogoURL, Support: cmp.Or(s.SupportAddress, p.Sender),
		Accent: s.AccentColor[1:], SignupOpen: s.PublicSignup, Inbox: p.Inbox,
	}
}

func (p *Pages) frameOf(c *fiber.Ctx, record verification.Record) view.Frame {
	frame := p.frame(c, record.Locale)
	frame.Reference = verification.Reference(record.ID)
	return frame
}

// brandSheet turns a colour into a style sheet, as the content policy allows no inline style.
func brandSheet(c *fiber.Ctx) error {
	brand, err := settings.Parse(settings.Values{"accent_color": c.Query("accent")})
	if err != nil {
		return err
	}
	web.CacheForever(c)
	return c.Type("css").SendString(":root{--accent:" + brand.AccentColor + ";--on-accent:" + brand.OnAccent() + "}\n")
}
