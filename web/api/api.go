// Package api serves the JSON routes under /v1, which openapi.yaml describes.
package api

import (
	_ "embed"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

//go:embed openapi.yaml
var description []byte

// Config holds the API's settings and dependencies.
type Config struct {
	// ConsoleURL is the console's scheme and host.
	ConsoleURL string

	Services *verification.AllApps
	Reports  *report.Reader
	APIKeys  *apikey.Store
	AuditLog *auditlog.Log
	Recorder *delivery.Recorder
	// Providers holds the mail providers whose webhooks are configured, by the name in their route.
	Providers map[string]bounce.Provider
}

// API holds the handlers' dependencies. Its fields are described in Config.
type API struct {
	consoleURL string

	services   *verification.AllApps
	allReports *report.Reader
	apiKeys    *apikey.Store
	auditLog   *auditlog.Log
	recorder   *delivery.Recorder
	providers  map[string]bounce.Provider
}

// New returns the API.
func New(c Config) *API {
	return &API{
		consoleURL: c.ConsoleURL,
		services:   c.Services,
		allReports: c.Reports,
		apiKeys:    c.APIKeys,
		auditLog:   c.AuditLog,
		recorder:   c.Recorder,
		providers:  c.Providers,
	}
}

// Register adds the routes.
func (a *API) Register(app *fiber.App) {
	app.Get("/openapi.yaml", func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderContentType, "application/yaml")
		return c.Send(description)
	})
	app.Post("/v1/bounces/:provider", a.requireProvider, web.ReadReport, a.providerEvents)
	app.Post("/v1/bounces", a.requireKey(mayPostBounces), web.ReadReport, a.bounceReport)

	v1 := app.Group("/v1", a.requireKey(mayCall), web.ReadBody)
	v1.Post("/email-verifications", a.create)
	v1.Post("/email-verifications/confirm", a.confirm)
	v1.Post("/email-verifications/:id/resend", a.resend)
	v1.Post("/email-verifications/:id/cancel", a.cancel)
	v1.Get("/email-verifications", a.verificationList)
	v1.Get("/email-verifications/:id", a.verificationShow)
	v1.Get("/commands/:id", a.commandShow)
	v1.Get("/users/:user_id", a.userShow)
	v1.Get("/users/:user_id/export", a.userExport)
	v1.Delete("/users/:user_id", a.userErase)
	v1.Get("/diagnosis", a.diagnosis)
	v1.Post("/addresses/check", a.addressCheck)
	v1.Post("/results/redeem", a.redeem)
}

var limitsOfScopes = map[ledger.Scope]string{
	ledger.ScopeRead:    "This key may only read, with GET.",
	ledger.ScopeBounces: "This key may only post to /v1/bounces.",
}

func mayPostBounces(_ *fiber.Ctx, scope ledger.Scope) bool {
	return scope == ledger.ScopeAll || scope == ledger.ScopeBounces
}

func mayCall(c *fiber.Ctx, scope ledger.Scope) bool {
	onlyReads := c.Method() == fiber.MethodGet || c.Method() == fiber.MethodHead
	return scope == ledger.ScopeAll || scope == ledger.ScopeRead && onlyReads
}

type keyLocal struct{}

func (a *API) requireKey(allows func(*fiber.Ctx, ledger.Scope) bool) fiber.Handler {
	return func(c *fiber.Ctx) error {
		key, err := a.checkKey(c)
		if problem.CodeOf(err) == problem.Unauthorized {
			c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		}
		if err != nil {
			return err
		}
		if !allows(c, key.Scope) {
			return problem.New(problem.Forbidden, "%s", limitsOfScopes[key.Scope])
		}
		web.AcceptKey(c)
		c.Locals(keyLocal{}, key)
		return c.Next()
	}
}

func (a *API) checkKey(c *fiber.Ctx) (apikey.Key, error) {
	scheme, key, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return apikey.Key{}, problem.New(problem.Unauthorized, "Send an API key in the header Authorization: Bearer KEY.")
	}
	return a.apiKeys.Check(c.UserContext(), strings.TrimSpace(key))
}

// keyOf returns the request's API key, which says which app is calling. It panics unless requireKey has run.
func keyOf(c *fiber.Ctx) apikey.Key { return c.Locals(keyLocal{}).(apikey.Key) }

// actor names the request's API key in the audit log.
func actor(c *fiber.Ctx) string { return "API key " + keyOf(c).Label() }

func (a *API) service(c *fiber.Ctx) *verification.Service { return a.services.For(keyOf(c).AppID) }

func (a *API) reports(c *fiber.Ctx) *report.AppReader { return a.allReports.For(keyOf(c).AppID) }
