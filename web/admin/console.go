// Package admin serves the console.
package admin

import (
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/delivery"
	"counterfoil/internal/mailer"
	"counterfoil/internal/operator"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	"counterfoil/web"
)

// Console holds what the handlers call.
type Console struct {
	Service   *verification.Service
	Ledger    *delivery.Ledger
	Accounts  operator.Accounts
	Keys      *operator.APIKeys
	Endpoints webhook.Endpoints
	Composer  delivery.Composer
	// Mailer is nil on a node with no relay, and SSO unless it is set up.
	Mailer *mailer.Mailer
	SSO    *operator.SSO
	// Origin is the console's scheme and host.
	Origin string
	// Rate is how many sign-in requests one client may make in a minute.
	Rate int
	// Sample says that the database holds made-up traffic.
	Sample bool

	sessions *web.Sessions
}

// Register adds the routes, each with the permission that it needs.
func (con *Console) Register(app *fiber.App) {
	con.sessions = web.NewSessions(con.Service.DB, "counterfoil_admin", "/admin", 12*time.Hour, strings.HasPrefix(con.Origin, "https:"))
	admin := app.Group("/admin", web.ErrorsAs(con.errorPage), web.Browser(con.Origin), con.sessions.Handle)

	flood := web.Flood(con.Rate)
	admin.Get("/login", con.loginShow)
	admin.Post("/login", flood, con.login)
	admin.Get("/login/sso", flood, con.ssoBegin)
	admin.Get("/login/sso/callback", flood, con.ssoFinish)

	anyone := con.require(operator.SeeOverview)
	admin.Get("/", anyone, con.overview)
	admin.Post("/logout", anyone, con.logout)
	admin.Get("/password", anyone, con.passwordShow)
	admin.Post("/password", anyone, con.passwordChange)

	support := con.require(operator.Support)
	admin.Get("/search", support, con.search)
	admin.Get("/people/:id", support, con.personShow)
	admin.Get("/mails/:id", support, con.mailShow)
	admin.Post("/verifications/:id/resend", support, con.resend)
	admin.Post("/verifications/:id/revoke", support, con.revoke)
	admin.Get("/receipts", support, con.receipts)
	admin.Get("/receipts.csv", support, con.receiptsExport)
	admin.Get("/commands", support, con.commands)
	admin.Get("/tokens", support, con.tokens)
	admin.Get("/blocks", support, con.blocks)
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
	admin.Get("/api-keys", own, con.apiKeys)
	admin.Post("/api-keys", own, con.apiKeyCreate)
	admin.Post("/api-keys/:id/revoke", own, con.apiKeyRevoke)
	admin.Get("/webhooks", own, con.webhooks)
	admin.Post("/webhooks", own, con.webhookAdd)
	admin.Post("/webhooks/enable", own, con.webhookEnable)
	admin.Post("/webhooks/remove", own, con.webhookRemove)
	admin.Post("/webhooks/messages/:id/replay", own, con.webhookReplay)
	admin.Get("/audit", own, con.audit)

	admin.Use(anyone, func(*fiber.Ctx) error { return fiber.ErrNotFound })
}
