package admin

// This file identifies the signed-in operator, checks their permissions, and manages their session.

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

// These are the keys of the values in a signed-in operator's session.
const (
	operatorKey      = "operator"
	epochKey         = "epoch"
	passwordEpochKey = "password_epoch"
	bySSOKey         = "by_sso"
	recoveredAtKey   = "recovered_at"
)

// signInMethod says how a session began. The zero value means by password, with or without a code from an authenticator app.
type signInMethod struct {
	bySSO bool
	// recoveredAt is the time of a sign-in by recovery code.
	recoveredAt time.Time
}

// words describes an operator's sign-in for the audit log.
func (method signInMethod) words(o operator.Operator) string {
	switch {
	case method.bySSO:
		return "single sign-on"
	case !method.recoveredAt.IsZero():
		return "password and recovery code"
	case o.HasSecondFactor:
		return "password and second factor"
	}
	return "password"
}

func (con *Console) signInMethodOf(c *fiber.Ctx) signInMethod {
	method := signInMethod{bySSO: con.sessions.GetBool(c.UserContext(), bySSOKey)}
	if seconds := con.sessions.GetInt64(c.UserContext(), recoveredAtKey); seconds != 0 {
		method.recoveredAt = time.Unix(seconds, 0)
	}
	return method
}

// doubleClickTime is how long a session's old token stays valid after it is replaced. The second request of a double
// click still sends the old token.
const doubleClickTime = time.Minute

var (
	errNotSignedIn = errors.New("nobody is signed in")
	errMustEnrol   = problem.New(problem.Forbidden, "That was not done. Set up your second factor first.")
)

// access describes what an operator needs in order to use a route.
type access struct {
	permission operator.Permission
	// beforeEnrolment opens the route to operators who have not yet set up a required second factor.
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

// identify loads the session's operator into the request, or returns errNotSignedIn. It reads the database every
// time, so that a removal, a new role or a new password takes effect at once.
func (con *Console) identify(c *fiber.Ctx) error {
	ctx := c.UserContext()
	signedIn, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, operatorKey)))
	switch {
	case errors.Is(err, operator.ErrNoOperator):
		return errNotSignedIn
	case err != nil:
		return err
	case !con.sessionIsValid(c, signedIn, con.sessions.GetInt(ctx, epochKey)):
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

// sessionIsValid reports whether the browser's session is still valid. The parameter epoch is the operator's
// SessionEpoch when the session began, and raising that counter ends all their sessions. A session that began with a
// password also ends when PasswordSessionEpoch changes, or when password sign-in is turned off.
func (con *Console) sessionIsValid(c *fiber.Ctx, o operator.Operator, epoch int) bool {
	if epoch != o.SessionEpoch {
		return false
	}
	if con.signInMethodOf(c).bySSO {
		return true
	}
	return con.passwordLogin && con.sessions.GetInt(c.UserContext(), passwordEpochKey) == o.PasswordSessionEpoch
}

// usesPassword reports whether the operator can sign in with a password. A second factor applies only to such operators.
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

// page wraps the handler of a console page. It requires a signed-in operator with the given access, and first loads
// the apps and the outcome of any preceding form.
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

// newSession empties the session and gives it a new token, which prevents session fixation. The old token
// stays valid for the grace period.
func (con *Console) newSession(c *fiber.Ctx, grace time.Duration) error {
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	if err := con.sessions.RenewWithGrace(ctx, grace); err != nil {
		return err
	}
	return con.sessions.Clear(ctx)
}

// startSession signs an operator in, with a new session. The browser's previous session token stays valid for the grace period.
func (con *Console) startSession(c *fiber.Ctx, o operator.Operator, method signInMethod, grace time.Duration) error {
	if err := con.newSession(c, grace); err != nil {
		return err
	}
	ctx := c.UserContext()
	con.sessions.Put(ctx, operatorKey, o.ID.String())
	con.sessions.Put(ctx, epochKey, o.SessionEpoch)
	con.sessions.Put(ctx, passwordEpochKey, o.PasswordSessionEpoch)
	con.sessions.Put(ctx, bySSOKey, method.bySSO)
	// Remember a sign-in by recovery code only while the operator has a second factor. Otherwise it would also unlock
	// the next second factor that they set up.
	if o.HasSecondFactor && !method.recoveredAt.IsZero() {
		con.sessions.Put(ctx, recoveredAtKey, method.recoveredAt.Unix())
	}
	// A device token marks a known browser, and each token has its own allowance of wrong passwords. Issue none after single
	// sign-on: that often needs no typing, so anyone at the browser could get a fresh allowance at will.
	if !method.bySSO {
		con.rememberDevice(c, o)
	}
	c.Locals(operatorLocal{}, o)
	return nil
}

// renew signs this browser in again after an action, such as a password change, that ended all of the operator's
// sessions. If that fails, the action still counts as done, and the operator sees its outcome after signing in.
func (con *Console) renew(c *fiber.Ctx, changed operator.Operator, result formstate.Outcome) formstate.Outcome {
	if err := con.startSession(c, changed, con.signInMethodOf(c), doubleClickTime); err != nil {
		slog.WarnContext(c.UserContext(), "an operator's session could not be renewed", "error", err)
		c.Locals(operatorLocal{}, operator.Operator{})
	}
	result.SessionEpoch = changed.SessionEpoch
	return result
}

// followRenewal handles the second post of a double click on a form that renewed the session. The browser discarded
// the first response, and the new session cookie with it, so this signs the browser in again.
func (con *Console) followRenewal(c *fiber.Ctx, sender uuid.UUID, renewedEpoch int) error {
	ctx := c.UserContext()
	if con.sessions.GetString(ctx, operatorKey) != sender.String() || con.sessions.GetInt(ctx, epochKey) != renewedEpoch-1 {
		return nil
	}
	o, err := con.accounts.Get(ctx, sender)
	if err != nil || !con.sessionIsValid(c, o, renewedEpoch) {
		return err
	}
	return con.startSession(c, o, con.signInMethodOf(c), doubleClickTime)
}

func (con *Console) logout(c *fiber.Ctx) error {
	if err := con.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, loginPath)
}

const deviceLifetime = 365 * 24 * time.Hour

// deviceCookie returns the name of the cookie that holds an operator's device token, which marks a browser where they
// have signed in before. The name includes the operator's id, so that several operators can share a browser.
func deviceCookie(id uuid.UUID) string { return "counterfoil_device_" + id.String() }

func browserOf(c *fiber.Ctx) operator.Browser {
	return operator.Browser{
		Network:     verification.Network(web.Caller(c).Client),
		DeviceToken: func(id uuid.UUID) string { return c.Cookies(deviceCookie(id)) },
	}
}

// rememberDevice gives the browser a device token. The token has its own cookie, so that it remains after signing out.
func (con *Console) rememberDevice(c *fiber.Ctx, o operator.Operator) {
	cookiesUnder(con.origin, overviewPath).SetCookie(c, deviceCookie(o.ID), con.passwords.NewDeviceToken(o), deviceLifetime)
}
