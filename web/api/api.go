// Package api serves the JSON routes under /v1, which openapi.yaml describes.
package api

import (
	_ "embed"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/apikey"
	"counterfoil/internal/bounce"
	"counterfoil/internal/delivery"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

//go:embed openapi.yaml
var description []byte

// API holds what the handlers call.
type API struct {
	service   *verification.Service
	apiKeys   *apikey.Store
	recorder  *delivery.Recorder
	providers map[string]bounce.Provider
}

// New returns the API. The providers are those whose webhooks are set up, by the name in their route.
func New(service *verification.Service, apiKeys *apikey.Store, recorder *delivery.Recorder, providers map[string]bounce.Provider) *API {
	return &API{service: service, apiKeys: apiKeys, recorder: recorder, providers: providers}
}

// Register adds the routes.
func (a *API) Register(app *fiber.App) {
	app.Get("/openapi.yaml", func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderContentType, "application/yaml")
		return c.Send(description)
	})
	app.Post("/v1/bounces/:provider", a.requireProvider, web.ReadReport, a.providerEvents)
	app.Post("/v1/bounces", a.require(ledger.ScopeBounces), web.ReadReport, a.bounceReport)

	v1 := app.Group("/v1", a.require(ledger.ScopeAll), web.ReadBody)
	v1.Post("/email-verifications", a.create)
	v1.Post("/email-verifications/confirm", a.confirm)
	v1.Post("/email-verifications/:id/resend", a.resend)
	v1.Post("/email-verifications/:id/cancel", a.cancel)
	v1.Get("/email-verifications/:id", a.verificationShow)
	v1.Get("/commands/:id", a.commandShow)
	v1.Get("/users/:user_id", a.userShow)
	v1.Delete("/users/:user_id", a.userErase)
	v1.Post("/results/redeem", a.redeem)
}

func (a *API) require(needed ledger.Scope) fiber.Handler {
	return func(c *fiber.Ctx) error {
		scope, err := a.scopeOf(c)
		if problem.CodeOf(err) == problem.Unauthorized {
			c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		}
		if err != nil {
			return err
		}
		if scope != ledger.ScopeAll && scope != needed {
			return problem.New(problem.Forbidden, "This key may only post to /v1/bounces.")
		}
		web.AcceptKey(c)
		return c.Next()
	}
}

func (a *API) scopeOf(c *fiber.Ctx) (ledger.Scope, error) {
	scheme, key, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", problem.New(problem.Unauthorized, "Send an API key in the header Authorization: Bearer KEY.")
	}
	return a.apiKeys.Scope(c.UserContext(), strings.TrimSpace(key))
}
