package admin

import (
	"errors"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/operator"
	"counterfoil/web"
)

// providerTime is for all of one request's calls to the identity provider.
const providerTime = 15 * time.Second

// What the session holds while the browser is with the provider.
const (
	ssoStateKey    = "sso_state"
	ssoNonceKey    = "sso_nonce"
	ssoVerifierKey = "sso_verifier"
	ssoNextKey     = "sso_next"
)

func (con *Console) ssoBegin(c *fiber.Ctx) error {
	if con.sso == nil {
		return fiber.ErrNotFound
	}
	ctx, cancel := web.WithTimeout(c, providerTime)
	defer cancel()
	target, challenge, err := con.sso.Begin(ctx)
	if err != nil {
		return con.showLogin(c, err)
	}
	con.sessions.Put(ctx, ssoStateKey, challenge.State)
	con.sessions.Put(ctx, ssoNonceKey, challenge.Nonce)
	con.sessions.Put(ctx, ssoVerifierKey, challenge.Verifier)
	con.sessions.Put(ctx, ssoNextKey, consolePage(web.Query(c, "next"), overviewPath))
	return web.SeeOther(c, target)
}

func (con *Console) ssoFinish(c *fiber.Ctx) error {
	if con.sso == nil {
		return fiber.ErrNotFound
	}
	ctx, cancel := web.WithTimeout(c, providerTime)
	defer cancel()
	pop := func(key string) string { return con.sessions.PopString(ctx, key) }
	challenge := operator.Challenge{State: pop(ssoStateKey), Nonce: pop(ssoNonceKey), Verifier: pop(ssoVerifierKey)}
	next := consolePage(pop(ssoNextKey), overviewPath)

	signedIn, err := con.sso.Finish(ctx, challenge, c.Query("state"), c.Query("code"))
	if errors.Is(err, operator.ErrOtherChallenge) && con.identify(c) == nil {
		return web.SeeOther(c, next) // Back, or another tab, after a sign-in that worked
	}
	if err != nil {
		c.Request().URI().QueryArgs().Set("next", next) // for the next try
		return con.showLogin(c, con.recordFailure(c, signedIn.Email, "refused single sign-on", err))
	}
	if err := con.recordSignIn(c, signedIn, "single sign-on"); err != nil {
		return err
	}
	if err := con.admit(c, signedIn, signInMethod{bySSO: true}, 0); err != nil {
		return err
	}
	return web.SeeOther(c, next)
}
