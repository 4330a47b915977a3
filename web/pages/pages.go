// Package pages serves the person who verifies. Every page works without script.
//
// Two rules hold for all of them. A form's post ends in a redirect, also when it is refused, so that
// reload and Back always find a page. And each page that ends a journey offers a way on.
package pages

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const (
	// readsPerWrite allows for waiting pages, each of which asks for its status 30 times a minute.
	readsPerWrite   = 5
	sessionLifetime = 7 * 24 * time.Hour

	signupPath  = "/signup"
	resendPath  = "/verification-email/resend"
	accountPath = "/account"
	erasePath   = "/account/erase"
)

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
	p.sessions = web.NewSessions(p.Service.DB, "counterfoil_session", "/", sessionLifetime, p.overHTTPS())
	p.known.Store(settings.Defaults())
	web.LongHeadersAs(app, p.errorPage)
	app.Get("/brand.css", brandSheet)
	app.Use(func(c *fiber.Ctx) error {
		if web.IsAPI(c.Path()) {
			return c.Next()
		}
		return web.ErrorsAs(p.errorPage)(c)
	}, web.Browser(p.Service.PublicURL))

	reads, writes := web.Flood(readsPerWrite*p.Rate), web.Flood(p.Rate)
	get := func(path string, limit, handler fiber.Handler) {
		app.Get(path, limit, p.sessions.Handle, p.loadSettings, p.loadAccount, handler)
	}
	post := func(path string, handler fiber.Handler) {
		app.Post(path, writes, p.sessions.Handle, p.loadSettings, handler)
	}

	app.Get("/", func(c *fiber.Ctx) error { return web.SeeOther(c, signupPath) })
	get(signupPath, reads, p.signupShow)
	post(signupPath, p.signup)

	app.Get("/verifications/:id/status", reads, p.sessions.Handle, p.byID(p.waitingStatus))
	get("/verifications/:id", reads, p.byID(p.waitingShow))
	post("/verifications/:id/code", p.byID(p.codeConfirm))
	post("/verifications/:id/correct", p.byID(p.correct))
	get("/verifications/:id/continue", reads, p.continueShow)
	post("/verifications/:id/continue", p.continueToApp)
	post(resendPath, p.resend)

	post("/verify/:token/resend", p.byLink(p.linkResend))
	app.Get("/verify/:token/waiting/status", reads, p.byLink(p.waitingStatus))
	get("/verify/:token/waiting", reads, p.byLink(p.waitingShow))
	post("/verify/:token/waiting/code", p.byLink(p.codeConfirm))
	get("/verify/:token/outcome", reads, p.linkOutcome)
	// A wildcard, since mail programs cut links short and add to them. A visit is a row too.
	get("/verify/*", writes, p.linkShow)
	post("/verify/*", p.linkConfirm)

	post("/decline/:token/erase", p.declineErase)
	get("/decline/:token/erased", reads, p.declineErasedShow)
	get("/decline/*", reads, p.declineShow)
	post("/decline/*", p.decline)

	get(accountPath, reads, p.accountShow)
	post(erasePath, p.accountErase)
	get(erasePath+"/:id?", reads, p.accountErasureShow)
	post("/account/signout", p.signOut)
}

func (p *Pages) overHTTPS() bool { return strings.HasPrefix(p.Service.PublicURL, "https:") }

// setCookie is for the cookies beside the session's. A lifetime of 0 deletes one.
func (p *Pages) setCookie(c *fiber.Ctx, name, value, path string, lifetime time.Duration) {
	cookie := fiber.Cookie{
		Name:     name,
		Value:    value,
		Path:     path,
		MaxAge:   int(lifetime / time.Second),
		Secure:   p.overHTTPS(),
		HTTPOnly: true,
		SameSite: fiber.CookieSameSiteLaxMode,
	}
	if lifetime == 0 {
		cookie.Expires = time.Unix(1, 0)
	}
	c.Cookie(&cookie)
}

// caller takes the key from a header, else from the form.
func caller(c *fiber.Ctx) (verification.Caller, error) {
	caller := web.Caller(c)
	key, err := web.HeaderKey(c)
	if caller.Key = key; key == "" {
		caller.Key = web.Field(c, "request_key")
	}
	return caller, err
}
