// Package pages serves the public pages, on which a person verifies an address. Only a CAPTCHA needs JavaScript.
//
// Two rules hold for all pages. A form's post ends in a redirect, even when it is refused, so that reload and Back always
// work. And every final page, whether of success or failure, offers a next step.
package pages

import (
	"cmp"
	"net/url"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/apps"
	"counterfoil/internal/auth/session"
	"counterfoil/internal/captcha"
	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const (
	// Requests for mail, confirmations, page views and polls have separate rate limits, so that one kind can't use up
	// another's. These are multiples of Config.Rate. By default, one client may keep 400 waiting pages polling every 2 s.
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
	// Sender is the default From address, which the waiting page's link to a webmail service uses.
	Sender string
	// Rate is how many requests that can add rows one client may make in a minute.
	Rate int
	// InboxPath leads to the development inbox, if there is one.
	InboxPath string
	// Captcha is nil unless a signup needs a passed challenge.
	Captcha *captcha.Verifier
}

// Pages holds what the handlers call.
type Pages struct {
	config   Config
	services *verification.AllApps
	sessions *web.Sessions
	// mailboxes queues the posts about one mailbox, so that they run one at a time.
	mailboxes keyedmutex.Mutex
	// lastSeen caches the last pageApp loaded for each slug. Error pages use it, since they must work without the database.
	lastSeen sync.Map
}

// New returns the pages.
func New(services *verification.AllApps, sessions *session.Store, config Config) *Pages {
	warnOfTestSecret(config.Captcha)
	p := &Pages{config: config, services: services}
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

// Register adds the routes. Call it after all other routes are registered, since its middleware applies to every path.
func (p *Pages) Register(app *fiber.App) {
	app.Get(brandSheetPath, brandSheet)
	app.Get("/embed.js", embedAsset("embed.js", fiber.MIMETextJavaScriptCharsetUTF8))
	app.Get("/embed.d.ts", embedAsset("embed.d.ts", fiber.MIMETextPlainCharsetUTF8))
	app.Use(embedRoute, enterFrame)
	app.Use(web.Browser(web.SiteOrigin))

	writes, proofs := web.RateLimit(p.config.Rate), web.RateLimit(p.config.Rate)
	reads, polls := web.RateLimit(readsPerWrite*p.config.Rate), web.RateLimit(pollsPerWrite*p.config.Rate)
	get := func(path string, limit, handler fiber.Handler, needs ...need) {
		app.Get(path, limit, p.loadAppAndSession(needs...), p.loadAccount, handler)
	}
	post := func(path string, limit, handler fiber.Handler, needs ...need) {
		app.Post(path, limit, web.ReadBody, p.loadAppAndSession(needs...), handler)
	}

	app.Get(themeSheetPath, reads, p.themeSheet)
	post(languagePath, reads, p.languageChoose)
	post("/verifications/:id"+languagePath, proofs, p.byID(p.languageChooseFor))
	post("/verify/:token"+languagePath, proofs, p.byLink(p.languageChooseFor))

	app.Get("/", toSignup)
	get(signupPath, reads, p.signupShow)
	post(signupPath, writes, p.signup, needsSignup)

	app.Get("/verifications/:id/status", polls, p.statusByID)
	get("/verifications/:id", reads, p.byID(p.waitingShow), needsProgress)
	post("/verifications/:id/code", proofs, p.byID(p.codeConfirm))
	get("/verifications/:id/correct", reads, p.byID(p.correctionShow))
	post("/verifications/:id/correct", writes, p.challengeAndCorrect, needsSignup)
	get("/verifications/:id/continue", reads, p.continueShow)
	post("/verifications/:id/continue", proofs, p.continueToApp)
	post(resendPath, writes, p.resend, needsPostedID)

	app.Get(embedRoute+"/status", polls, p.statusByID)
	get(embedRoute, reads, p.byFrame(p.waitingShow), needsProgress)
	post(embedRoute+"/code", proofs, p.byFrame(p.codeConfirm))
	post(embedRoute+"/resend", writes, p.byFrame(p.resendFor))
	post(embedRoute+languagePath, proofs, p.byFrame(p.languageChooseFor))

	post("/verify/:token/resend", writes, p.byLink(p.linkResend))
	app.Get("/verify/:token/waiting/status", polls, withToken(p.statusByLink))
	get("/verify/:token/waiting", reads, p.byLink(p.waitingShow))
	post("/verify/:token/waiting/code", proofs, p.byLink(p.codeConfirm))
	get("/verify/:token/outcome", reads, withToken(p.linkShow)) // the link's page after a refused confirmation, which is no new visit
	get(linkPath(compose.SampleToken), reads, p.sampleShow)
	// These routes use a wildcard, since mail programs truncate links and append to them. A visit writes a row, so it
	// counts against the rate limit for confirmations.
	get("/verify/*", proofs, withToken(p.linkShow), needsVisit)
	post("/verify/*", proofs, withToken(p.checkSingleUseLink(p.linkConfirm)))

	post("/decline/:token/erase", writes, p.unlessSingleUse(p.declineErase))
	get("/decline/:token/erased", reads, withToken(p.declineErasedShow))
	get(declinePath(compose.SampleToken), reads, p.sampleShow)
	get("/decline/*", reads, p.unlessSingleUse(p.declineShow))
	post("/decline/*", writes, p.unlessSingleUse(p.decline))

	app.Get(accountPath, reads, p.loadAppAndSession(needsAccount), p.accountShow)
	post(erasePath, writes, p.accountErase, needsPostedID)
	get(erasePath+"/:id?", reads, p.accountErasureShow)
	post("/account/signout", writes, p.signOut)
}

// toSignup redirects to the signup form. It keeps the query, which may name the app.
func toSignup(c *fiber.Ctx) error { return web.SeeOther(c, web.WithQuery(signupPath, web.Fields(c))) }

const appParameter = "app"

// pageApp is a request's app, with its newest settings.
type pageApp struct {
	ledger.App
	settings *settings.Settings
	// purpose is that of the verification that the request names, or verify if it names none.
	purpose ledger.Purpose
}

type (
	appLocal     struct{}
	serviceLocal struct{}
)

// need announces what a route's handler will ask for, so that it is read in the same round trip as the app and the session.
type need func(*fiber.Ctx, *verification.PageRequest)

func needsSignup(c *fiber.Ctx, r *verification.PageRequest) { r.SignupEmail = web.Field(c, "email") }

func needsProgress(_ *fiber.Ctx, r *verification.PageRequest) { r.ShowsProgress = true }

func needsVisit(_ *fiber.Ctx, r *verification.PageRequest) { r.IsVisit = true }

func needsAccount(c *fiber.Ctx, r *verification.PageRequest) {
	r.Account = web.IDOrNil(c.Query(accountParameter))
}

// needsPostedID is for a route whose verification is named by a field of the form, and not by the path.
func needsPostedID(c *fiber.Ctx, r *verification.PageRequest) {
	r.Verification = web.IDOrNil(web.Field(c, "verification_id"))
}

// loadAppAndSession returns middleware that loads the request's app, its verification and the browser's session, in one round trip.
func (p *Pages) loadAppAndSession(needs ...need) fiber.Handler {
	return func(c *fiber.Ctx) error {
		data, err := p.loadApp(c, web.IDOrNil(c.Params("id")), needs...)
		if err != nil {
			return err
		}
		return p.sessions.HandleWithData(c, data)
	}
}

// loadApp finds the request's app and its settings, stores them for p.app, and returns the data of the browser's session. The
// first of these that is present decides the app: the verification with this id (uuid.Nil for none) or the mail link in the
// path, the parameter "app", the public URL that the request came to.
func (p *Pages) loadApp(c *fiber.Ctx, id uuid.UUID, needs ...need) (sessionData []byte, err error) {
	request := verification.PageRequest{Caller: web.Caller(c), SessionKey: p.sessions.RowKey(c), Verification: id, Slug: askedSlug(c)}
	if link, err := tokenInPath(c); err == nil && id == uuid.Nil {
		request.LinkHash = secret.Digest(link)
	}
	if app, seen := p.lastSeen.Load(request.Slug); seen {
		request.LikelyApp = app.(pageApp).ID
	}
	for _, announce := range needs {
		announce(c, &request)
	}
	page, err := p.services.OpenPage(c.UserContext(), request)
	if err != nil {
		return nil, err
	}
	app := pageApp{App: page.App, settings: page.Settings, purpose: page.Purpose}
	p.lastSeen.Store(app.Slug, app)
	c.Locals(appLocal{}, app)
	c.Locals(serviceLocal{}, page.Service)
	return page.Session, nil
}

func askedSlug(c *fiber.Ctx) string {
	return cmp.Or(apps.CleanSlug(web.Field(c, appParameter)), web.PlaceOf(c).Slug, ledger.DefaultSlug)
}

// app returns the app that loadApp found. If loadApp failed or has not run, as on some error pages, it returns this
// node's cached copy of the app that the request names, or else the default settings.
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

// service returns the service that loadApp made for this request.
func (p *Pages) service(c *fiber.Ctx) *verification.Service {
	return c.Locals(serviceLocal{}).(*verification.Service)
}

func (p *Pages) signupIsOpen(c *fiber.Ctx) bool {
	app := p.app(c)
	return app.settings.PublicSignup && !app.IsClosed()
}

// slugInLinks returns the slug that links must carry to stay in the request's app, or "" if the public URL implies that app.
func (p *Pages) slugInLinks(c *fiber.Ctx) string {
	if slug := p.app(c).Slug; slug != web.PlaceOf(c).Slug {
		return slug
	}
	return ""
}

// mayBeAnyApp reports whether a request that matches no verification could belong to any of several apps.
func (p *Pages) mayBeAnyApp(c *fiber.Ctx) bool {
	return web.PlaceOf(c).MayBeAnyApp && p.slugInLinks(c) == ""
}

// pathInApp returns the path with the query, which may be nil, and adds the parameters "app" and "locale" where needed.
// Use it for links to pages that have no verification from which to find their app and their language.
func (p *Pages) pathInApp(c *fiber.Ctx, path string, query url.Values) string {
	if query == nil {
		query = url.Values{}
	}
	if slug := p.slugInLinks(c); slug != "" {
		query.Set(appParameter, slug)
	}
	if language := p.languageInLinks(c); language != "" {
		query.Set("locale", language)
	}
	return web.WithQuery(path, query)
}
