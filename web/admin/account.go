package admin

// An operator's own password and second factor.

import (
	"fmt"
	"image/png"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/pquerna/otp"

	"counterfoil/internal/operator"
	"counterfoil/internal/outcome"
	"counterfoil/internal/problem"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	passwordPath     = "/admin/password"
	secondFactorPath = "/admin/second-factor"
	qrPixels         = 456
)

var errNoPassword = problem.New(problem.Conflict, "You sign in through your identity provider, so there is no password here to guard.")

func (con *Console) passwordShow(c *fiber.Ctx) error {
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Password(f, con.usesPassword(f.Operator)) })
}

// passwordChange asks for the current password, so that an unattended browser can't take the account.
func (con *Console) passwordChange(c *fiber.Ctx) (outcome.Outcome, error) {
	me, err := con.checkPassword(c, operatorOf(c).Email, web.Field(c, "current"))
	if problem.CodeOf(err) == problem.Unauthorized {
		err = problem.New(problem.InvalidField, "The current password is wrong.")
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	if me, err = con.passwords.Set(c.UserContext(), me.Email, web.Field(c, "password"), act(c)); err != nil {
		return outcome.Outcome{}, err
	}
	return con.renew(c, me, outcome.Outcome{Done: "The password was changed."}), nil
}

func (con *Console) secondFactorShow(c *fiber.Ctx) (err error) {
	me := operatorOf(c)
	state := view.SecondFactorState{UsesPassword: con.usesPassword(me), Required: con.requireSecondFactor}
	if me.HasSecondFactor {
		state.RecoveryCodesLeft, err = con.secondFactors.RecoveryCodesLeft(c.UserContext(), me)
	} else {
		state.Offer, err = con.offeredKey(c)
	}
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.SecondFactor(f, state) })
}

func (con *Console) offeredSecret(c *fiber.Ctx) []byte {
	return con.keyring.AuthenticatorSecret(con.sessions.Token(c.UserContext()))
}

func (con *Console) offeredKey(c *fiber.Ctx) (*otp.Key, error) {
	origin, err := url.Parse(con.origin)
	if err != nil {
		return nil, fmt.Errorf("read the console's URL: %w", err)
	}
	return operator.AuthenticatorKey(operatorOf(c), origin.Hostname(), con.offeredSecret(c))
}

func (con *Console) secondFactorQR(c *fiber.Ctx) error {
	key, err := con.offeredKey(c)
	if err != nil {
		return err
	}
	image, err := key.Image(qrPixels, qrPixels)
	if err != nil {
		return fmt.Errorf("draw the QR code: %w", err)
	}
	return png.Encode(c.Type("png"), image)
}

func (con *Console) secondFactorEnrol(c *fiber.Ctx) (outcome.Outcome, error) {
	if !con.usesPassword(operatorOf(c)) {
		return outcome.Outcome{}, errNoPassword
	}
	me, recoveryCodes, err := con.secondFactors.Enrol(c.UserContext(), operatorOf(c), con.offeredSecret(c), web.Field(c, "code"), act(c))
	if err != nil {
		return outcome.Outcome{}, err
	}
	return con.renew(c, me, outcome.Outcome{Done: "The second factor is on. Your other browsers are signed out.", Secrets: recoveryCodes}), nil
}

func (con *Console) recoveryCodesRenew(c *fiber.Ctx) (outcome.Outcome, error) {
	codes, err := con.secondFactors.RenewRecoveryCodes(c.UserContext(), operatorOf(c), web.Field(c, "code"), act(c))
	return outcome.Outcome{Done: "The old recovery codes no longer work.", Secrets: codes}, con.asRefusedField(c, err)
}

func (con *Console) secondFactorRemove(c *fiber.Ctx) (outcome.Outcome, error) {
	me, err := con.secondFactors.Remove(c.UserContext(), operatorOf(c), web.Field(c, "code"), act(c))
	if err != nil {
		return outcome.Outcome{}, con.asRefusedField(c, err)
	}
	return con.renew(c, me, outcome.Outcome{Done: "The second factor is off."}), nil
}

// asRefusedField records a wrong code of someone who is signed in, and who stays so.
func (con *Console) asRefusedField(c *fiber.Ctx, err error) error {
	err = con.recordFailure(c, operatorOf(c).Email, "wrong code", err)
	if problem.CodeOf(err) == problem.Unauthorized {
		return problem.New(problem.InvalidField, "%v", err)
	}
	return err
}
