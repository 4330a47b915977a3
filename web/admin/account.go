package admin

// This file has the pages on which operators manage their own password and second factor.

import (
	"errors"
	"fmt"
	"image/png"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/pquerna/otp"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	passwordPath     = "/admin/password"
	secondFactorPath = "/admin/second-factor"
	qrPixels         = 456
)

var errNoPassword = problem.New(problem.Conflict, "You sign in through your identity provider, so you have no password or second factor to change here.")

func (con *Console) passwordShow(c *fiber.Ctx) error {
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Password(f, con.usesPassword(f.Operator)) })
}

// ownChange changes the signed-in operator's own credentials. It fails unless the proof (their password and code) is correct.
type ownChange func(*fiber.Ctx, operator.Proof) (formstate.Outcome, error)

// withProof returns a form action that calls change, which alters the operator's own credentials. The action passes on the
// current password and second-factor code from the form, and records in the audit log if either is wrong.
func (con *Console) withProof(change ownChange) action {
	return func(c *fiber.Ctx) (formstate.Outcome, error) {
		me := operatorOf(c)
		if !con.usesPassword(me) {
			return formstate.Outcome{}, errNoPassword
		}
		proof := operator.Proof{Password: web.Field(c, "current"), Browser: browserOf(c), Code: web.Field(c, "code"), JustRecovered: justRecovered(c)}
		result, err := change(c, proof)
		if err == nil {
			return result, nil
		}

		why := "wrong code"
		if errors.Is(err, operator.ErrWrongPassword) {
			why, err = "wrong password", problem.New(problem.Unauthorized, "The current password is wrong.")
		}
		err = con.recordFailure(c, me.Email, why, err)
		if problem.CodeOf(err) == problem.Unauthorized {
			// The operator stays signed in, so this is a mistake in a field and not a refused sign-in.
			err = problem.New(problem.InvalidField, "%v", err)
		}
		return formstate.Outcome{}, err
	}
}

func (con *Console) passwordChange(c *fiber.Ctx, proof operator.Proof) (formstate.Outcome, error) {
	me, err := con.ownCredentials.ChangePassword(c.UserContext(), operatorOf(c), proof, web.Field(c, "password"), act(c))
	if err != nil {
		return formstate.Outcome{}, err
	}
	return con.renew(c, me, formstate.Outcome{Done: "The password was changed."}), nil
}

func (con *Console) secondFactorShow(c *fiber.Ctx) (err error) {
	me := operatorOf(c)
	state := view.SecondFactorState{UsesPassword: con.usesPassword(me), Required: con.requireSecondFactor}
	if !me.HasSecondFactor {
		if state.Offer, err = con.offeredKey(c); err != nil {
			return err
		}
	}
	unused, err := con.secondFactors.UnusedRecoveryCodes(c.UserContext(), me, outcomeOf(c).Secrets)
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component {
		return view.SecondFactor(f.WithSecrets(unused, "The recovery codes that were shown here no longer work."), state)
	})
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

func (con *Console) secondFactorEnrol(c *fiber.Ctx, proof operator.Proof) (formstate.Outcome, error) {
	me, recoveryCodes, err := con.ownCredentials.EnrolSecondFactor(c.UserContext(), operatorOf(c), proof, con.offeredSecret(c), web.Field(c, "code"), act(c))
	if err != nil {
		return formstate.Outcome{}, err
	}
	return con.renew(c, me, formstate.Outcome{Done: "The second factor is on. Your other browsers are signed out.", Secrets: recoveryCodes}), nil
}

func (con *Console) recoveryCodesRenew(c *fiber.Ctx, proof operator.Proof) (formstate.Outcome, error) {
	codes, err := con.ownCredentials.RenewRecoveryCodes(c.UserContext(), operatorOf(c), proof, act(c))
	return formstate.Outcome{Done: "The old recovery codes no longer work.", Secrets: codes}, err
}

func (con *Console) secondFactorRemove(c *fiber.Ctx, proof operator.Proof) (formstate.Outcome, error) {
	me, err := con.ownCredentials.RemoveSecondFactor(c.UserContext(), operatorOf(c), proof, act(c))
	if err != nil {
		return formstate.Outcome{}, err
	}
	return con.renew(c, me, formstate.Outcome{Done: "The second factor is off."}), nil
}
