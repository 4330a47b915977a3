package admin

// Who is signed in, and what they may do.

import (
	"errors"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/operator"
	"counterfoil/internal/outcome"
	"counterfoil/internal/problem"
	"counterfoil/web"
)

// What a session holds.
const (
	operatorKey = "operator"
	epochKey    = "epoch"
	bySSOKey    = "by_sso"
)

// doubleClickTime is how long a replaced token keeps what it had. The second half of a double click still carries it.
const doubleClickTime = time.Minute

var (
	errNotSignedIn = errors.New("nobody is signed in")
	errMustEnrol   = problem.New(problem.Forbidden, "That was not done. Set up your second factor first.")
)

// access is what a route asks of an operator.
type access struct {
	permission operator.Permission
	// beforeEnrolment also lets in one who has yet to set up a required second factor.
	beforeEnrolment bool
}

type operatorLocal struct{}

func operatorOf(c *fiber.Ctx) operator.Operator {
	signedIn, _ := c.Locals(operatorLocal{}).(operator.Operator)
	return signedIn
}

func isSignedIn(c *fiber.Ctx) bool { return operatorOf(c).ID != uuid.Nil }

// identify reads the operator on every request, so that a removal, a new role or a new password holds at once.
func (con *Console) identify(c *fiber.Ctx) error {
	ctx := c.UserContext()
	signedIn, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, operatorKey)))
	switch {
	case errors.Is(err, operator.ErrNoOperator):
		return errNotSignedIn
	case err != nil:
		return err
	case signedIn.SessionEpoch != con.sessions.GetInt(ctx, epochKey):
		return errNotSignedIn
	case !con.passwordLogin && !con.sessions.GetBool(ctx, bySSOKey):
		return errNotSignedIn
	}
	c.Locals(operatorLocal{}, signedIn)
	return nil
}

// usesPassword reports whether a password lets the operator in, so that a second factor has something to guard.
func (con *Console) usesPassword(o operator.Operator) bool { return con.passwordLogin && o.HasPassword }

func (con *Console) mustEnrol(o operator.Operator) bool {
	return con.requireSecondFactor && con.usesPassword(o) && !o.HasSecondFactor
}

func (con *Console) authorize(c *fiber.Ctx, needs access) error {
	signedIn := operatorOf(c)
	if con.mustEnrol(signedIn) && !needs.beforeEnrolment {
		return errMustEnrol
	}
	if !signedIn.May(needs.permission) {
		return problem.New(problem.Forbidden, "The role %s may not do this.", signedIn.Role)
	}
	return nil
}

// page is the handler of a page that a signed-in operator reads.
func (con *Console) page(needs access, show fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		err := con.identify(c)
		if errors.Is(err, errNotSignedIn) {
			return toLogin(c, c.OriginalURL(), "")
		}
		if err != nil {
			return err
		}
		if err := con.readOutcome(c); err != nil {
			return err
		}
		if err := con.loadApps(c); err != nil {
			return err
		}
		err = con.authorize(c, needs)
		if errors.Is(err, errMustEnrol) {
			return web.SeeOther(c, secondFactorPath)
		}
		if err != nil {
			return err
		}
		return show(c)
	}
}

// newSession empties the session and gives it a new token, so that one planted beforehand is worth nothing.
func (con *Console) newSession(c *fiber.Ctx, grace time.Duration) error {
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	if err := con.sessions.RenewWithGrace(ctx, grace); err != nil {
		return err
	}
	return con.sessions.Clear(ctx)
}

// admit signs an operator in.
func (con *Console) admit(c *fiber.Ctx, o operator.Operator, bySSO bool, grace time.Duration) error {
	if err := con.newSession(c, grace); err != nil {
		return err
	}
	ctx := c.UserContext()
	con.sessions.Put(ctx, operatorKey, o.ID.String())
	con.sessions.Put(ctx, epochKey, o.SessionEpoch)
	con.sessions.Put(ctx, bySSOKey, bySSO)
	c.Locals(operatorLocal{}, o)
	return nil
}

// renew keeps this browser signed in after a form that has ended all of its operator's sessions.
// If it can't, the form is done all the same, and its outcome waits behind the sign-in page.
func (con *Console) renew(c *fiber.Ctx, changed operator.Operator, result outcome.Outcome) outcome.Outcome {
	if err := con.admit(c, changed, con.sessions.GetBool(c.UserContext(), bySSOKey), doubleClickTime); err != nil {
		slog.WarnContext(c.UserContext(), "an operator's session could not be renewed", "error", err)
		c.Locals(operatorLocal{}, operator.Operator{})
	}
	result.SessionEpoch = changed.SessionEpoch
	return result
}

// followRenewal signs in the second post of a double click on a form that called renew.
// The browser has dropped the first answer, and with it the new cookie.
func (con *Console) followRenewal(c *fiber.Ctx, sender uuid.UUID, renewedEpoch int) error {
	ctx := c.UserContext()
	if con.sessions.GetString(ctx, operatorKey) != sender.String() || con.sessions.GetInt(ctx, epochKey) != renewedEpoch-1 {
		return nil
	}
	o, err := con.accounts.Get(ctx, sender)
	if err != nil || o.SessionEpoch != renewedEpoch {
		return err
	}
	return con.admit(c, o, con.sessions.GetBool(ctx, bySSOKey), doubleClickTime)
}

func (con *Console) logout(c *fiber.Ctx) error {
	if err := con.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, loginPath)
}
