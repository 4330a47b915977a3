package admin

// Who is signed in, and what they may do.

import (
	"errors"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

// What a session holds.
const (
	operatorKey      = "operator"
	epochKey         = "epoch"
	passwordEpochKey = "password_epoch"
	bySSOKey         = "by_sso"
	recoveredAtKey   = "recovered_at"
)

// signInMethod says how a session began. The zero value means by password, with or without an app's code.
type signInMethod struct {
	bySSO bool
	// recoveredAt is the time of a sign-in by recovery code.
	recoveredAt time.Time
}

func (con *Console) signInMethodOf(c *fiber.Ctx) signInMethod {
	method := signInMethod{bySSO: con.sessions.GetBool(c.UserContext(), bySSOKey)}
	if seconds := con.sessions.GetInt64(c.UserContext(), recoveredAtKey); seconds != 0 {
		method.recoveredAt = time.Unix(seconds, 0)
	}
	return method
}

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

type justRecoveredLocal struct{}

// justRecovered reports whether this browser signed in by recovery code within operator.RecoveryWindow.
func justRecovered(c *fiber.Ctx) bool {
	recovered, _ := c.Locals(justRecoveredLocal{}).(bool)
	return recovered
}

// identify reads the operator on every request, so that a removal, a new role or a new password holds at once.
func (con *Console) identify(c *fiber.Ctx) error {
	ctx := c.UserContext()
	signedIn, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, operatorKey)))
	switch {
	case errors.Is(err, operator.ErrNoOperator):
		return errNotSignedIn
	case err != nil:
		return err
	case !con.sessionHolds(c, signedIn, con.sessions.GetInt(ctx, epochKey)):
		return errNotSignedIn
	}
	recovered, err := con.secondFactors.InRecoveryWindow(ctx, con.signInMethodOf(c).recoveredAt)
	if err != nil {
		return err
	}
	c.Locals(operatorLocal{}, signedIn)
	c.Locals(justRecoveredLocal{}, recovered)
	return nil
}

// sessionHolds reports whether the browser's session, which began at this session epoch of the operator, is still valid.
func (con *Console) sessionHolds(c *fiber.Ctx, o operator.Operator, epoch int) bool {
	if epoch != o.SessionEpoch {
		return false
	}
	if con.signInMethodOf(c).bySSO {
		return true
	}
	return con.passwordLogin && con.sessions.GetInt(c.UserContext(), passwordEpochKey) == o.PasswordSessionEpoch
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
func (con *Console) admit(c *fiber.Ctx, o operator.Operator, method signInMethod, grace time.Duration) error {
	if err := con.newSession(c, grace); err != nil {
		return err
	}
	ctx := c.UserContext()
	con.sessions.Put(ctx, operatorKey, o.ID.String())
	con.sessions.Put(ctx, epochKey, o.SessionEpoch)
	con.sessions.Put(ctx, passwordEpochKey, o.PasswordSessionEpoch)
	con.sessions.Put(ctx, bySSOKey, method.bySSO)
	// A recovery code stands in only for its own second factor, so the session forgets it once that factor is removed.
	if o.HasSecondFactor && !method.recoveredAt.IsZero() {
		con.sessions.Put(ctx, recoveredAtKey, method.recoveredAt.Unix())
	}
	// Single sign-on earns no device token. It often needs no typing, so it would give a guesser a fresh count each time.
	if !method.bySSO {
		con.rememberDevice(c, o)
	}
	c.Locals(operatorLocal{}, o)
	return nil
}

// renew keeps this browser signed in after a form that has ended all of its operator's sessions.
// If it can't, the form is done all the same, and its outcome waits behind the sign-in page.
func (con *Console) renew(c *fiber.Ctx, changed operator.Operator, result formstate.Outcome) formstate.Outcome {
	if err := con.admit(c, changed, con.signInMethodOf(c), doubleClickTime); err != nil {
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
	if err != nil || !con.sessionHolds(c, o, renewedEpoch) {
		return err
	}
	return con.admit(c, o, con.signInMethodOf(c), doubleClickTime)
}

func (con *Console) logout(c *fiber.Ctx) error {
	if err := con.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, loginPath)
}

// The cookie that holds a browser's device token. See internal/auth/operator/device.go.

const deviceLifetime = 365 * 24 * time.Hour

// deviceCookie has the operator's id in its name, so that several operators can share a browser.
func deviceCookie(id uuid.UUID) string { return "counterfoil_device_" + id.String() }

func browserOf(c *fiber.Ctx) operator.Browser {
	return operator.Browser{
		Network:     verification.Network(web.Caller(c).Client),
		DeviceToken: func(id uuid.UUID) string { return c.Cookies(deviceCookie(id)) },
	}
}

// rememberDevice sets a cookie apart from the session's, so that it outlasts signing out.
func (con *Console) rememberDevice(c *fiber.Ctx, o operator.Operator) {
	con.setCookie(c, deviceCookie(o.ID), con.passwords.NewDeviceToken(o), overviewPath, deviceLifetime)
}
