package pages

// Which app a page belongs to. A verification or a link names its app, wherever it is opened. A page that has neither
// goes by the parameter app, and then by the site that the request came to.

import (
	"cmp"
	"net/url"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/apps"
	"counterfoil/internal/auth/session"
	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const appParameter = "app"

// pageApp is a request's app, with its newest settings.
type pageApp struct {
	ledger.App
	settings *settings.Settings
}

type appLocal struct{}

// loadAppAndSession runs before every page. It reads both with one SQL statement.
func (p *Pages) loadAppAndSession(c *fiber.Ctx) error {
	id := c.Params("id")
	if route := c.Route().Path; route == resendPath || route == erasePath {
		id = web.Field(c, "verification_id")
	}
	data, err := p.loadApp(c, web.IDOrNil(id))
	if err != nil {
		return err
	}
	return p.sessions.HandleWithData(c, data)
}

// loadApp also returns the session's data. The id may be nil.
func (p *Pages) loadApp(c *fiber.Ctx, id uuid.UUID) (sessionData []byte, err error) {
	clues := session.AppClues{Verification: id, Slug: askedSlug(c)}
	if link, err := tokenInPath(c); err == nil {
		clues.LinkHash = secret.Digest(link)
	}
	start, err := p.sessionStore.FindForPage(c.UserContext(), p.sessions.RowKey(c), clues)
	if err != nil {
		return nil, err
	}
	current, err := p.services.SettingsFor(c.UserContext(), start.InForce, start.Participant)
	if err != nil {
		return nil, err
	}
	app := pageApp{App: start.App, settings: current}
	p.lastSeen.Store(app.Slug, app)
	c.Locals(appLocal{}, app)
	return start.Data, nil
}

func askedSlug(c *fiber.Ctx) string {
	return cmp.Or(apps.CleanSlug(web.Field(c, appParameter)), web.PlaceOf(c).Slug, ledger.DefaultSlug)
}

// app is what loadApp found. An error page may have to do without, and takes the likeliest that this node has seen.
func (p *Pages) app(c *fiber.Ctx) pageApp {
	if app, loaded := c.Locals(appLocal{}).(pageApp); loaded {
		return app
	}
	for _, slug := range []string{askedSlug(c), web.PlaceOf(c).Slug} {
		if app, seen := p.lastSeen.Load(slug); seen {
			return app.(pageApp)
		}
	}
	return pageApp{App: ledger.App{Slug: web.PlaceOf(c).Slug}, settings: settings.Defaults()}
}

func (p *Pages) settings(c *fiber.Ctx) *settings.Settings { return p.app(c).settings }

func (p *Pages) service(c *fiber.Ctx) *verification.Service { return p.services.For(p.app(c).ID) }

func (p *Pages) signupIsOpen(c *fiber.Ctx) bool {
	app := p.app(c)
	return app.settings.PublicSignup && !app.IsClosed()
}

// slugInLinks is empty where the site already says which app is meant.
func (p *Pages) slugInLinks(c *fiber.Ctx) string {
	if slug := p.app(c).Slug; slug != web.PlaceOf(c).Slug {
		return slug
	}
	return ""
}

// inApp links to a page that may have no verification to take its app from. The query may be nil.
func (p *Pages) inApp(c *fiber.Ctx, path string, query url.Values) string {
	if query == nil {
		query = url.Values{}
	}
	if slug := p.slugInLinks(c); slug != "" {
		query.Set(appParameter, slug)
	}
	return web.WithQuery(path, query)
}
