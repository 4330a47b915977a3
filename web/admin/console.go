// Package admin serves the console.
package admin

import (
	"net/netip"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/apikey"
	"counterfoil/internal/audit"
	"counterfoil/internal/delivery"
	"counterfoil/internal/mailer"
	"counterfoil/internal/operator"
	"counterfoil/internal/report"
	"counterfoil/internal/session"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	"counterfoil/web"
)

const (
	// SessionCookie is the name of the console's session cookie.
	SessionCookie   = "counterfoil_admin"
	sessionLifetime = 12 * time.Hour
)

// Config is all that the console is made from.
type Config struct {
	// Origin is the console's scheme and host.
	Origin string
	// SignInRate is how many sign-in requests one client may make in a minute.
	SignInRate int
	// SampleData says that the database holds made-up traffic.
	SampleData bool
	// WebhookNetworks are the private networks that webhooks may reach.
	WebhookNetworks []netip.Prefix

	Service   *verification.Service
	Reports   *report.Reader
	Settings  *settings.Store
	Accounts  *operator.Accounts
	Passwords *operator.Passwords
	// SSO is nil unless single sign-on is set up.
	SSO       *operator.SSO
	Sessions  *session.Store
	APIKeys   *apikey.Store
	Endpoints *webhook.Endpoints
	AuditLog  *audit.Log
	Composer  *delivery.Composer
	// Mailer is nil on a node with no relay.
	Mailer *mailer.Mailer
}

// Console holds what the handlers call. Config says what each is.
type Console struct {
	origin          string
	signInRate      int
	sampleData      bool
	webhookNetworks []netip.Prefix

	service   *verification.Service
	reports   *report.Reader
	settings  *settings.Store
	accounts  *operator.Accounts
	passwords *operator.Passwords
	sso       *operator.SSO
	sessions  *web.Sessions
	apiKeys   *apikey.Store
	endpoints *webhook.Endpoints
	auditLog  *audit.Log
	composer  *delivery.Composer
	mailer    *mailer.Mailer
}

// New returns the console.
func New(c Config) *Console {
	return &Console{
		origin:          c.Origin,
		signInRate:      c.SignInRate,
		sampleData:      c.SampleData,
		webhookNetworks: c.WebhookNetworks,

		service:   c.Service,
		reports:   c.Reports,
		settings:  c.Settings,
		accounts:  c.Accounts,
		passwords: c.Passwords,
		sso:       c.SSO,
		sessions:  web.NewSessions(c.Sessions, "/admin", sessionLifetime, strings.HasPrefix(c.Origin, "https:")),
		apiKeys:   c.APIKeys,
		endpoints: c.Endpoints,
		auditLog:  c.AuditLog,
		composer:  c.Composer,
		mailer:    c.Mailer,
	}
}

// Register adds the routes, each with the permission that it needs.
func (con *Console) Register(app *fiber.App) {
	admin := app.Group("/admin", web.ErrorsAs(con.errorPage), web.Browser(con.origin))

	limited := web.RateLimit(con.signInRate)
	admin.Get("/login", con.loginShow)
	admin.Post("/login", limited, web.ReadBody, con.sessions.Handle, con.login)
	admin.Get("/login/sso", limited, con.sessions.Handle, con.ssoBegin)
	admin.Get("/login/sso/callback", limited, con.sessions.Handle, con.ssoFinish)

	admin.Use(web.ReadBody, con.sessions.Handle)
	anyone := con.require(operator.SeeOverview)
	admin.Get("/", anyone, con.overview)
	admin.Post("/logout", anyone, con.logout)
	admin.Get("/password", anyone, con.passwordShow)
	admin.Post("/password", anyone, con.passwordChange)

	support := con.require(operator.Support)
	admin.Get("/search", support, con.search)
	admin.Get("/people/:id", support, con.personShow)
	admin.Get("/mails", support, con.mails)
	admin.Get("/mails/:id", support, con.mailShow)
	admin.Post("/verifications/:id/resend", support, con.resend)
	admin.Post("/verifications/:id/revoke", support, con.revoke)
	admin.Get("/receipts", support, con.receipts)
	admin.Get("/receipts.csv", support, con.receiptsExport)
	admin.Get("/commands", support, con.commands)
	admin.Get("/tokens", support, con.tokens)
	admin.Get("/blocks", support, con.blocks)
	admin.Post("/blocks", support, con.blockAdd)
	admin.Post("/blocks/recent", support, con.blocksLift)
	admin.Post("/blocks/:hash/lift", support, con.unblock)

	tune := con.require(operator.Tune)
	for _, page := range []settingsPage{rulesPage, brandingPage} {
		admin.Get(page.path, tune, con.settingsShow(page))
		admin.Post(page.path, tune, con.settingsPost(page))
	}
	admin.Get("/settings/history", tune, con.history)
	admin.Post("/settings/rollback", tune, con.rollback)

	own := con.require(operator.Own)
	admin.Post("/verifications/:id/verify", own, con.verifyManually)
	admin.Post("/people/:id/erase", own, con.erase)
	admin.Get("/operators", own, con.operators)
	admin.Post("/operators", own, con.operatorAdd)
	admin.Post("/operators/password", own, con.operatorSetPassword)
	admin.Post("/operators/remove", own, con.operatorRemove)
	admin.Get("/api-keys", own, con.apiKeysShow)
	admin.Post("/api-keys", own, con.apiKeyCreate)
	admin.Post("/api-keys/:id/revoke", own, con.apiKeyRevoke)
	admin.Get("/webhooks", own, con.webhooks)
	admin.Post("/webhooks", own, con.webhookAdd)
	admin.Post("/webhooks/enable", own, con.webhookEnable)
	admin.Post("/webhooks/replay", own, con.webhookReplayMissed)
	admin.Post("/webhooks/remove", own, con.webhookRemove)
	admin.Post("/webhooks/messages/:id/replay", own, con.webhookReplay)
	admin.Get("/audit", own, con.audit)

	admin.Use(anyone, func(*fiber.Ctx) error { return fiber.ErrNotFound })
}
