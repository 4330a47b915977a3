package admin

// The second step of a sign-in by password. Until it is taken, the session names no operator.

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/problem"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	codePath = loginPath + "/code"
	// codeTime is how long a right password waits for its code.
	codeTime = 10 * time.Minute
)

// What the session holds meanwhile.
const (
	pendingOperatorKey = "pending_operator"
	pendingEpochKey    = "pending_epoch"
	pendingUntilKey    = "pending_until"
	pendingNameKey     = "pending_name"
)

var errNoPendingSignIn = problem.New(problem.Unauthorized, "This sign-in has ended, and the code was not checked. Enter your password again.")

func (con *Console) askForCode(c *fiber.Ctx, o operator.Operator, next string) error {
	if err := con.newSession(c, 0); err != nil {
		return err
	}
	ctx := c.UserContext()
	con.sessions.Put(ctx, pendingOperatorKey, o.ID.String())
	con.sessions.Put(ctx, pendingEpochKey, o.SessionEpoch)
	con.sessions.Put(ctx, passwordEpochKey, o.PasswordSessionEpoch)
	con.sessions.Put(ctx, pendingUntilKey, time.Now().Add(codeTime).Unix())
	con.sessions.Put(ctx, pendingNameKey, rand.Text())
	return web.SeeOther(c, web.WithQuery(codePath, loginQuery(next, "")))
}

// pendingOperator is the one whose password this browser has just given.
func (con *Console) pendingOperator(c *fiber.Ctx) (operator.Operator, error) {
	ctx := c.UserContext()
	if time.Now().Unix() > con.sessions.GetInt64(ctx, pendingUntilKey) {
		return operator.Operator{}, errNoPendingSignIn
	}
	o, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, pendingOperatorKey)))
	if errors.Is(err, operator.ErrNoOperator) || err == nil && !con.sessionHolds(c, o, con.sessions.GetInt(ctx, pendingEpochKey)) {
		return operator.Operator{}, errNoPendingSignIn
	}
	return o, err
}

func (con *Console) codeShow(c *fiber.Ctx) error {
	_, err := con.pendingOperator(c)
	if errors.Is(err, errNoPendingSignIn) {
		// That page asks for a sign-in, unless Back has come here after one.
		return web.SeeOther(c, nextPage(c))
	}
	if err != nil {
		return err
	}
	con.readRefusal(c)
	return con.showCodeForm(c, nil)
}

func (con *Console) showCodeForm(c *fiber.Ctx, refusal error) error {
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.LoginCode(f, web.Field(c, "next")) })
}

func (con *Console) codeCheck(c *fiber.Ctx) error {
	next := nextPage(c)
	o, err := con.pendingOperator(c)
	if errors.Is(err, errNoPendingSignIn) && con.identify(c) == nil {
		return web.SeeOther(c, next) // another tab has finished the sign-in
	}
	if err != nil {
		return con.refuseSignIn(c, err, loginPath, con.showLogin)
	}

	recoveredAt, err := con.secondFactors.Check(c.UserContext(), o, con.sessions.GetString(c.UserContext(), pendingNameKey), web.Field(c, "code"))
	if err != nil {
		return con.refuseSignIn(c, con.recordFailure(c, o.Email, "wrong code", err), codePath, con.showCodeForm)
	}
	means := "password and second factor"
	if !recoveredAt.IsZero() {
		means = "password and recovery code"
	}
	if err := con.recordSignIn(c, o, means); err != nil {
		return err
	}
	if err := con.admit(c, o, signInMethod{recoveredAt: recoveredAt}, doubleClickTime); err != nil {
		return err
	}
	return web.SeeOther(c, next)
}
