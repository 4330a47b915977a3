package admin

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/operator"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// providerTime is for a call to the identity provider.
const providerTime = 15 * time.Second

type operatorLocal struct{}

func operatorOf(c *fiber.Ctx) operator.Operator {
	signedIn, _ := c.Locals(operatorLocal{}).(operator.Operator)
	return signedIn
}

// require reads the operator on every request, so that a removal or a new password holds at once.
func (con *Console) require(permission operator.Permission) fiber.Handler {
	return func(c *fiber.Ctx) error {
		ctx := c.UserContext()
		id := web.IDOrNil(con.sessions.GetString(ctx, "operator"))
		signedIn, err := con.accounts.Get(ctx, id)
		unknown := errors.Is(err, operator.ErrNoOperator)
		if err != nil && !unknown {
			return err
		}
		if unknown || signedIn.SessionEpoch != con.sessions.GetInt(ctx, "epoch") {
			if c.Method() != fiber.MethodGet || c.Path() == "/admin" {
				return web.SeeOther(c, "/admin/login")
			}
			return web.SeeOther(c, "/admin/login?next="+url.QueryEscape(c.OriginalURL()))
		}
		c.Locals(operatorLocal{}, signedIn)
		if !signedIn.May(permission) {
			return problem.New(problem.Forbidden, "The role %s may not do this.", signedIn.Role)
		}
		return c.Next()
	}
}

func (con *Console) loginShow(c *fiber.Ctx) error { return con.showLogin(c, nil) }

func (con *Console) showLogin(c *fiber.Ctx, refusal error) error {
	return con.show(c, refusal, func(f view.Frame) templ.Component {
		return view.Login(f, web.Field(c, "email"), web.Field(c, "next"), con.sso != nil)
	})
}

func (con *Console) checkPassword(c *fiber.Ctx, email, password string) (operator.Operator, error) {
	signedIn, err := con.passwords.SignIn(c.UserContext(), email, password, verification.Network(web.Caller(c).Client))
	if problem.CodeOf(err) == problem.RateLimited {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(int(operator.ThrottlePeriod.Seconds())))
	}
	return signedIn, err
}

func (con *Console) login(c *fiber.Ctx) error {
	signedIn, err := con.checkPassword(c, web.Field(c, "email"), web.Field(c, "password"))
	if err != nil {
		return con.showLogin(c, err)
	}
	next := web.Field(c, "next")
	if !strings.HasPrefix(next, "/admin/") || !text.Plain(next, 2000) {
		next = "/admin"
	}
	return con.admit(c, signedIn, next)
}

// admit renews the session's token, so that one planted before sign-in is worth nothing.
func (con *Console) admit(c *fiber.Ctx, signedIn operator.Operator, next string) error {
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	if err := con.sessions.RenewToken(ctx); err != nil {
		return err
	}
	con.sessions.Put(ctx, "operator", signedIn.ID.String())
	con.sessions.Put(ctx, "epoch", signedIn.SessionEpoch)
	return web.SeeOther(c, next)
}

func (con *Console) logout(c *fiber.Ctx) error {
	if err := con.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, "/admin/login")
}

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
	con.sessions.Put(ctx, "sso_state", challenge.State)
	con.sessions.Put(ctx, "sso_nonce", challenge.Nonce)
	con.sessions.Put(ctx, "sso_verifier", challenge.Verifier)
	return web.SeeOther(c, target)
}

func (con *Console) ssoFinish(c *fiber.Ctx) error {
	if con.sso == nil {
		return fiber.ErrNotFound
	}
	ctx, cancel := web.WithTimeout(c, providerTime)
	defer cancel()
	pop := func(key string) string { return con.sessions.PopString(ctx, key) }
	challenge := operator.Challenge{State: pop("sso_state"), Nonce: pop("sso_nonce"), Verifier: pop("sso_verifier")}
	signedIn, err := con.sso.Finish(ctx, challenge, c.Query("state"), c.Query("code"))
	if err != nil {
		return con.showLogin(c, err)
	}
	return con.admit(c, signedIn, "/admin")
}
