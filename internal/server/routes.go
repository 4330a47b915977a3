package server

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	"counterfoil/internal/apps"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/auth/session"
	"counterfoil/internal/bulk"
	"counterfoil/internal/experiment"
	"counterfoil/internal/formstate"
	"counterfoil/internal/webhook"
	"counterfoil/web"
	"counterfoil/web/admin"
	"counterfoil/web/api"
	"counterfoil/web/devinbox"
	"counterfoil/web/pages"
)

// newApp returns a Fiber app that has only the health checks and the assets.
func (n *Node) newApp() *fiber.App { return web.New(n.db.CheckWritable, n.config.trustedProxies) }

// PublicApp returns the Fiber app for the main listener: the API, the public pages, and the console unless the console
// has its own listener. On a worker node, it has only the health checks and the assets.
func (n *Node) PublicApp(extras Extras) *fiber.App {
	app := n.newApp()
	if n.config.Role == WorkerRole {
		return app
	}
	site := pages.Config{Sender: n.config.Sender.Address, Rate: n.config.publicRate, Captcha: n.config.captcha}
	if extras.Inbox != nil {
		site.InboxPath = devinbox.Path
		devinbox.Register(app, extras.Inbox)
	}
	public := pages.New(n.services, session.NewStore(n.db, pages.SessionCookie), site)
	app.Use(public.ShowErrors)
	if n.config.adminListen == "" && n.config.adminURL != "" {
		n.newConsole(extras).Register(app)
	}
	app.Use(web.OnlyUnderPublicURL)
	api.New(api.Config{
		ConsoleURL: n.config.adminURL,
		Services:   n.services,
		Reports:    n.reports,
		APIKeys:    n.apiKeys,
		AuditLog:   n.auditLog,
		Recorder:   n.recorder,
		Providers:  n.config.providers.webhooks,
	}).Register(app)
	public.Register(app)
	web.Mount(app, n.sites)
	return app
}

func (n *Node) consoleApp(extras Extras) *fiber.App {
	app := n.newApp()
	n.newConsole(extras).Register(app)
	web.Mount(app, n.sites)
	return app
}

func (n *Node) newConsole(extras Extras) *admin.Console {
	var sso *operator.SSO
	if n.config.sso != nil {
		sso = operator.NewSSO(n.db, *n.config.sso)
	}
	return admin.New(admin.Config{
		Origin:              n.config.adminURL,
		PublicURL:           n.config.PublicURL,
		SignInRate:          n.config.publicRate,
		PasswordLogin:       n.config.passwordLogin,
		RequireSecondFactor: n.config.requireSecondFactor,
		SampleData:          extras.SampleData,
		HasCaptcha:          n.config.captcha != nil,
		WebhookNetworks:     n.config.webhookNetworks,

		Apps:          apps.NewStore(n.db),
		Services:      n.services,
		Bulk:          bulk.New(n.db, n.services, n.reports),
		Reports:       n.reports,
		Analytics:     analytics.NewReader(n.db, n.reportDB),
		Settings:      n.settings,
		Experiments:   experiment.NewStore(n.db, n.settings),
		Accounts:      operator.NewAccounts(n.db),
		Passwords:     operator.NewPasswords(n.db, n.keyring),
		SecondFactors: operator.NewSecondFactors(n.db, n.keyring),
		Keyring:       n.keyring,
		Outcomes:      formstate.NewStore(n.db, n.keyring),
		SSO:           sso,
		Sessions:      session.NewStore(n.db, admin.SessionCookie),
		APIKeys:       n.apiKeys,
		Endpoints:     webhook.NewEndpoints(n.db, n.config.ServerKeys),
		AuditLog:      n.auditLog,
		Composer:      n.config.Composer(),
		Mailer:        n.firstMailer(),
	})
}
