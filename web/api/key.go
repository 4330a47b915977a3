package api

// A request's API key says which app it is for, and what it may do.

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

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

// keyOf is for a route behind requireKey.
func keyOf(c *fiber.Ctx) apikey.Key { return c.Locals(keyLocal{}).(apikey.Key) }

// actor names the request's API key in the audit log.
func actor(c *fiber.Ctx) string { return "API key " + keyOf(c).Label() }

func (a *API) service(c *fiber.Ctx) *verification.Service { return a.services.For(keyOf(c).AppID) }

func (a *API) reports(c *fiber.Ctx) *report.AppReader { return a.allReports.For(keyOf(c).AppID) }
