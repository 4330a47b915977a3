// Package admin serves the console.
package admin

import (
	"net/netip"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/auth/session"
	"counterfoil/internal/bulk"
	"counterfoil/internal/experiment"
	"counterfoil/internal/formstate"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	"counterfoil/web"
)

const (
	// SessionCookie is the name of the console's session cookie.
	SessionCookie   = "counterfoil_admin"
	sessionLifetime = 12 * time.Hour
	overviewPath    = "/admin"
)

// Config holds the console's options and dependencies.
type Config struct {
	// Origin is the console's scheme and host.
	Origin string
	// PublicURL is where the public pages are served, for every app that has no URL of its own.
	PublicURL string
	// SignInRate is how many sign-in requests one client may make in a minute.
	SignInRate int
	// PasswordLogin is false if single sign-on is the only way in.
	PasswordLogin bool
	// RequireSecondFactor makes each operator who has a password set up a second factor before they can do anything else.
	RequireSecondFactor bool
	// SampleData says that the database holds made-up traffic.
	SampleData bool
	// HasCaptcha says that the signup form has a CAPTCHA.
	HasCaptcha bool
	// WebhookNetworks are the private networks that webhooks may reach.
	WebhookNetworks []netip.Prefix

	Apps          *apps.Store
	Services      *verification.AllApps
	Bulk          *bulk.Actions
	Reports       *report.Reader
	Analytics     *analytics.Reader
	Settings      *settings.Store
	Experiments   *experiment.Store
	Accounts      *operator.Accounts
	Passwords     *operator.Passwords
	SecondFactors *operator.SecondFactors
	// SSO is nil unless single sign-on is set up.
	SSO       *operator.SSO
	Sessions  *session.Store
	Outcomes  *formstate.Store
	Keyring   *secret.Keyring
	APIKeys   *apikey.Store
	Endpoints *webhook.Endpoints
	AuditLog  *auditlog.Log
	Composer  *compose.Composer
	// Mailer is nil on a node with no relay.
	Mailer *mailer.Mailer
}

// Console serves the console's pages and forms. Its fields are documented on Config.
type Console struct {
	origin              string
	publicURL           string
	signInRate          int
	passwordLogin       bool
	requireSecondFactor bool
	sampleData          bool
	hasCaptcha          bool
	webhookNetworks     []netip.Prefix

	apps           *apps.Store
	services       *verification.AllApps
	bulk           *bulk.Actions
	reports        *report.Reader
	analytics      *analytics.Reader
	settings       *settings.Store
	experiments    *experiment.Store
	accounts       *operator.Accounts
	passwords      *operator.Passwords
	secondFactors  *operator.SecondFactors
	ownCredentials *operator.OwnCredentials
	sso            *operator.SSO
	sessions       *web.Sessions
	outcomes       *formstate.Store
	keyring        *secret.Keyring
	apiKeys        *apikey.Store
	endpoints      *webhook.Endpoints
	auditLog       *auditlog.Log
	composer       *compose.Composer
	mailer         *mailer.Mailer
}

// New returns the console.
func New(c Config) *Console {
	cookies := cookiesUnder(c.Origin, overviewPath)
	return &Console{
		origin:              c.Origin,
		publicURL:           c.PublicURL,
		signInRate:          c.SignInRate,
		passwordLogin:       c.PasswordLogin,
		requireSecondFactor: c.RequireSecondFactor,
		sampleData:          c.SampleData,
		hasCaptcha:          c.HasCaptcha,
		webhookNetworks:     c.WebhookNetworks,

		apps:           c.Apps,
		services:       c.Services,
		bulk:           c.Bulk,
		reports:        c.Reports,
		analytics:      c.Analytics,
		settings:       c.Settings,
		experiments:    c.Experiments,
		accounts:       c.Accounts,
		passwords:      c.Passwords,
		secondFactors:  c.SecondFactors,
		ownCredentials: operator.NewOwnCredentials(c.Passwords, c.SecondFactors),
		sso:            c.SSO,
		sessions:       web.NewSessions(c.Sessions, sessionLifetime, func(*fiber.Ctx) web.CookieScope { return cookies }),
		outcomes:       c.Outcomes,
		keyring:        c.Keyring,
		apiKeys:        c.APIKeys,
		endpoints:      c.Endpoints,
		auditLog:       c.AuditLog,
		composer:       c.Composer,
		mailer:         c.Mailer,
	}
}

// cookiesUnder limits cookies to a path of the console at this origin.
func cookiesUnder(origin, path string) web.CookieScope {
	return web.CookieScope{Path: path, Secure: strings.HasPrefix(origin, "https:")}
}

// Register adds the routes, each with the permission that it needs.
func (con *Console) Register(app *fiber.App) {
	admin := app.Group(overviewPath, needOwnOrigin, web.ErrorsAs(con.errorPage), web.Browser(func(*fiber.Ctx) string { return con.origin }))

	limited := web.RateLimit(con.signInRate)
	admin.Get("/login", con.sessions.Handle, con.loginShow)
	admin.Post("/login", limited, web.ReadBody, con.sessions.Handle, con.login)
	admin.Get("/login/code", limited, con.sessions.Handle, con.codeShow)
	admin.Post("/login/code", limited, web.ReadBody, con.sessions.Handle, con.codeCheck)
	admin.Get("/login/sso", limited, con.sessions.Handle, con.ssoBegin)
	admin.Get("/login/sso/callback", limited, con.sessions.Handle, con.ssoFinish)

	admin.Use(web.ReadConsoleForm, con.sessions.Handle)
	admin.Post("/logout", con.logout)
	con.registerForAnyone(admin)
	con.registerForOwners(admin) // first, so that /mails/:id does not take /mails/cancel
	con.registerForSupport(admin)
	con.registerForProduct(admin)
	admin.Use(con.page(access{}, func(*fiber.Ctx) error { return fiber.ErrNotFound }))
}

// needOwnOrigin answers 404 on an origin that is shared with an app's own site, because that site's scripts could act
// as a signed-in operator.
func needOwnOrigin(c *fiber.Ctx) error {
	if web.PlaceOf(c).SharesOrigin {
		return fiber.ErrNotFound
	}
	return c.Next()
}

func (con *Console) registerForAnyone(admin fiber.Router) {
	anyone := access{permission: operator.SeeOverview}
	admin.Get("/", con.page(anyone, con.overview))
	admin.Get("/counts.csv", con.page(anyone, con.countsExport))
	admin.Get("/password", con.page(anyone, con.passwordShow))
	admin.Post("/password", con.form(anyone, passwordPath, con.withProof(con.passwordChange)))
	admin.Post("/second-factor/recovery-codes", con.form(anyone, secondFactorPath, con.withProof(con.recoveryCodesRenew)))
	admin.Post("/second-factor/remove", con.form(anyone, secondFactorPath, con.withProof(con.secondFactorRemove)))

	enrolling := access{permission: operator.SeeOverview, beforeEnrolment: true}
	admin.Get("/second-factor", con.page(enrolling, con.secondFactorShow))
	admin.Get("/second-factor/qr.png", con.page(enrolling, con.secondFactorQR))
	admin.Post("/second-factor", con.form(enrolling, secondFactorPath, con.withProof(con.secondFactorEnrol)))
}

func (con *Console) registerForSupport(admin fiber.Router) {
	support := access{permission: operator.Support}
	admin.Get("/search", con.page(support, con.search))
	admin.Get("/people/:id", con.page(support, con.personShow))
	admin.Get("/people/:id/export", con.page(support, con.personExport))
	admin.Post("/verifications/:id/resend", con.form(support, overviewPath, con.resend))
	admin.Post("/verifications/:id/revoke", con.form(support, overviewPath, con.revoke))
	admin.Get("/mails", con.page(support, con.mails))
	admin.Get("/mails/resend", con.page(support, con.bulkConfirm(bulk.Resend)))
	admin.Post("/mails/resend", con.form(support, mailsPath, con.bulkStart(bulk.Resend)))
	admin.Get("/mails/:id", con.page(support, con.mailShow))
	admin.Get("/mails/:id/html", con.page(support, con.mailHTML))
	admin.Get("/receipts", con.page(support, con.receipts))
	admin.Get("/receipts.csv", con.page(support, con.receiptsExport))
	admin.Get("/commands", con.page(support, con.commands))
	admin.Get("/tokens", con.page(support, con.tokens))
	admin.Get("/blocks", con.page(support, con.blocks))
	admin.Post("/blocks", con.form(support, blocksPath, con.blockAdd))
	admin.Post("/blocks/recent", con.form(support, blocksPath, con.blocksLift))
	admin.Post("/blocks/:hash/lift", con.form(support, blocksPath, con.unblock))
	admin.Get("/tasks", con.page(support, con.tasks))
	admin.Get("/tasks/:id", con.page(support, con.taskShow))
}

func (con *Console) registerForProduct(admin fiber.Router) {
	tune := access{permission: operator.Tune}
	for _, page := range []settingsPage{rulesPage, brandingPage, wordingPage} {
		admin.Get(page.path, con.page(tune, con.settingsShow(page)))
		admin.Post(page.path, con.form(tune, overviewPath+page.path, con.settingsPost))
	}
	admin.Get(samplePagePath, con.page(tune, con.samplePage))
	admin.Get(sampleMailPath, con.page(tune, con.sampleMail))
	admin.Get("/settings/export", con.page(tune, con.documentExport))
	admin.Get("/settings/experiments", con.page(tune, con.experimentsShow))
	admin.Post("/settings/experiments/stop", con.form(tune, experimentsPath, con.experimentStop))
	admin.Get("/settings/history", con.page(tune, con.history))
	admin.Post("/settings/rollback", con.form(tune, historyPath, con.rollback))
	admin.Post("/settings/undo", con.form(tune, historyPath, con.undo))
}

func (con *Console) registerForOwners(admin fiber.Router) {
	own := access{permission: operator.Own}
	admin.Post("/verifications/:id/verify", con.form(own, overviewPath, con.verifyManually))
	admin.Post("/people/:id/erase", con.form(own, overviewPath, con.erase))
	admin.Get("/mails/cancel", con.page(own, con.bulkConfirm(bulk.Cancel)))
	admin.Post("/mails/cancel", con.form(own, mailsPath, con.bulkStart(bulk.Cancel)))

	admin.Get("/apps", con.page(own, con.appsShow))
	admin.Post("/apps", con.form(own, appsPath, con.appAdd))
	admin.Post("/apps/rename", con.form(own, appsPath, con.appRename))
	admin.Post("/apps/close", con.form(own, appsPath, con.appClose))
	admin.Post("/apps/reopen", con.form(own, appsPath, con.appReopen))

	admin.Get("/operators", con.page(own, con.operators))
	admin.Post("/operators", con.form(own, operatorsPath, con.operatorAdd))
	admin.Post("/operators/role", con.form(own, operatorsPath, con.operatorSetRole))
	admin.Post("/operators/password", con.form(own, operatorsPath, con.operatorSetPassword))
	admin.Post("/operators/reset-second-factor", con.form(own, operatorsPath, con.operatorResetSecondFactor))
	admin.Post("/operators/reset-sso", con.form(own, operatorsPath, con.operatorResetSSO))
	admin.Post("/operators/remove", con.form(own, operatorsPath, con.operatorRemove))

	admin.Get("/api-keys", con.page(own, con.apiKeysShow))
	admin.Post("/api-keys", con.form(own, apiKeysPath, con.apiKeyCreate))
	admin.Post("/api-keys/:id/revoke", con.form(own, apiKeysPath, con.apiKeyRevoke))

	admin.Get("/webhooks", con.page(own, con.webhooks))
	admin.Post("/webhooks", con.form(own, webhooksPath, con.webhookAdd))
	admin.Post("/webhooks/enable", con.form(own, webhooksPath, con.webhookEnable))
	admin.Post("/webhooks/events", con.form(own, webhooksPath, con.webhookEvents))
	admin.Post("/webhooks/replay", con.form(own, webhooksPath, con.webhookReplayMissed))
	admin.Post("/webhooks/rotate", con.form(own, webhooksPath, con.webhookRotate))
	admin.Post("/webhooks/move", con.form(own, webhooksPath, con.webhookMove))
	admin.Post("/webhooks/remove", con.form(own, webhooksPath, con.webhookRemove))
	admin.Post("/webhooks/messages/:id/replay", con.form(own, webhooksPath, con.webhookReplay))

	admin.Get("/audit", con.page(own, con.audit))
	admin.Get("/audit.csv", con.page(own, con.auditExport))
}
