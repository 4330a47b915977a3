// Package api serves the JSON routes under /v1, which openapi.yaml describes.
package api

import (
	_ "embed"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

//go:embed openapi.yaml
var description []byte

// Config is all that the API is made from.
type Config struct {
	// ConsoleURL is the console's scheme and host.
	ConsoleURL string

	Services *verification.AllApps
	Reports  *report.Reader
	APIKeys  *apikey.Store
	AuditLog *auditlog.Log
	Recorder *delivery.Recorder
	// Providers are those whose webhooks are set up, by the name in their route.
	Providers map[string]bounce.Provider
}

// API holds what the handlers call. Config says what each is.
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
	v1.Post("/results/redeem", a.redeem)
}
