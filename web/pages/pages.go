// Package pages serves the person who verifies. Every page works without script.
//
// Two rules hold for all of them. A form's post ends in a redirect, also when it is refused, so that
// reload and Back always find a page. And each page that ends a journey offers a way on.
package pages

import (
	"cmp"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/session"
	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const (
	// Requests for mail, proofs, other pages and polls each have a flood limit, so that none can spend another's.
	// By default the polls' allows 400 waiting pages behind one address that each ask 30 times a minute.
	readsPerWrite = 5
	pollsPerWrite = 20

	sessionLifetime = 7 * 24 * time.Hour

	signupPath  = "/signup"
	resendPath  = "/verification-email/resend"
	accountPath = "/account"
	erasePath   = "/account/erase"
)

// SessionCookie is the name of the public pages' session cookie.
const SessionCookie = "counterfoil_session"

// Config is what the pages take from the node's variables.
type Config struct {
	// Sender stands in for a missing support address.
	Sender string
	// Rate is how many requests that can add rows one client may make in a minute.
	Rate int
	// InboxPath leads to the development inbox, if there is one.
	InboxPath string
}

// Pages holds what the handlers call.
type Pages struct {
	config       Config
	services     *verification.AllApps
	sessionStore *session.Store
	sessions     *web.Sessions
	// mailboxes has the posts that wait for others about the same mailbox.
	mailboxes keyedmutex.Mutex
	// lastSeen has a pageApp for each slug. It is for an error page, which must do without the database.
	lastSeen sync.Map
}

// New returns the pages.
func New(services *verification.AllApps, sessions *session.Store, config Config) *Pages {
	p := &Pages{config: config, services: services, sessionStore: sessions}
	p.sessions = web.NewSessions(sessions, sessionLifetime, p.sessionScope)
	return p
}

// ShowErrors makes the routes after it answer a browser's errors with a public page.
func (p *Pages) ShowErrors(c *fiber.Ctx) error {
	if web.IsAPI(c.Path()) {
		return c.Next()
	}
	return web.ErrorsAs(p.errorPage)(c)
}

// Register adds the routes. It comes last, as it answers whatever no other route does.
func (p *Pages) Register(app *fiber.App) {
	app.Get(brandSheetPath, brandSheet)
	app.Use(web.Browser(web.SiteOrigin))

	writes, proofs := web.RateLimit(p.config.Rate), web.RateLimit(p.config.Rate)
	reads, polls := web.RateLimit(readsPerWrite*p.config.Rate), web.RateLimit(pollsPerWrite*p.config.Rate)
	get := func(path string, limit, handler fiber.Handler) {
		app.Get(path, limit, p.loadAppAndSession, p.loadAccount, handler)
	}
	post := func(path string, limit, handler fiber.Handler) {
		app.Post(path, limit, web.ReadBody, p.loadAppAndSession, handler)
	}

	app.Get(themeSheetPath, reads, p.themeSheet)
	post(languagePath, reads, p.languageChoose)
	post("/verifications/:id"+languagePath, proofs, p.byID(p.languageChooseFor))
	post("/verify/:token"+languagePath, proofs, p.byLink(p.languageChooseFor))

	app.Get("/", toSignup)
	get(signupPath, reads, p.signupShow)
	post(signupPath, writes, p.signup)

	app.Get("/verifications/:id/status", polls, p.statusByID)
	get("/verifications/:id", reads, p.byID(p.waitingShow))
	post("/verifications/:id/code", proofs, p.byID(p.codeConfirm))
	post("/verifications/:id/correct", writes, p.byID(p.correct))
	get("/verifications/:id/continue", reads, p.continueShow)
	post("/verifications/:id/continue", proofs, p.continueToApp)
	post(resendPath, writes, p.resend)

	post("/verify/:token/resend", writes, p.byLink(p.linkResend))
	app.Get("/verify/:token/waiting/status", polls, withToken(p.statusByLink))
	get("/verify/:token/waiting", reads, p.byLink(p.waitingShow))
	post("/verify/:token/waiting/code", proofs, p.byLink(p.codeConfirm))
	get("/verify/:token/outcome", reads, withToken(p.linkOutcome))
	get(linkPath(compose.SampleToken), reads, p.sampleShow)
	// A wildcard, since mail programs cut links short and add to them. A visit adds a row, so it counts as a proof.
	get("/verify/*", proofs, withToken(p.linkShow))
	post("/verify/*", proofs, withToken(p.linkConfirm))

	post("/decline/:token/erase", writes, withToken(p.declineErase))
	get("/decline/:token/erased", reads, withToken(p.declineErasedShow))
	get(declinePath(compose.SampleToken), reads, p.sampleShow)
	get("/decline/*", reads, withToken(p.declineShow))
	post("/decline/*", writes, withToken(p.decline))

	get(accountPath, reads, p.accountShow)
	post(erasePath, writes, p.accountErase)
	get(erasePath+"/:id?", reads, p.accountErasureShow)
	post("/account/signout", writes, p.signOut)
}

// toSignup keeps the query, which may name the app.
func toSignup(c *fiber.Ctx) error { return web.SeeOther(c, web.WithQuery(signupPath, web.Fields(c))) }

// caller takes the key from a header, else from the form.
func caller(c *fiber.Ctx) (verification.Caller, error) {
	caller := web.Caller(c)
	key, err := web.HeaderKey(c)
	caller.Key = cmp.Or(key, web.Field(c, "request_key"))
	return caller, err
}
