package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/outcome"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const operatorsPath = "/admin/operators"

func (con *Console) operators(c *fiber.Ctx) error {
	operators, err := con.accounts.List(c.UserContext())
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Operators(f, operators, con.passwordLogin) })
}

func (con *Console) operatorAdd(c *fiber.Ctx) (outcome.Outcome, error) {
	email, role := web.Field(c, "email"), ledger.Role(web.Field(c, "role"))
	if !con.passwordLogin {
		return did("Added.", con.accounts.AddWithoutPassword(c.UserContext(), email, role, act(c)))
	}
	return did("Added.", con.accounts.Add(c.UserContext(), email, role, web.Field(c, "password"), act(c)))
}

func (con *Console) operatorSetRole(c *fiber.Ctx) (outcome.Outcome, error) {
	email, role := web.Field(c, "operator"), ledger.Role(web.Field(c, "role"))
	result := outcome.Outcome{Done: "The role is now " + string(role) + "."}
	if email == operatorOf(c).Email {
		result.Page = overviewPath // they may no longer see the operators
	}
	return result, con.accounts.SetRole(c.UserContext(), email, role, act(c))
}

func (con *Console) operatorRemove(c *fiber.Ctx) (outcome.Outcome, error) {
	return did("Removed.", con.accounts.Remove(c.UserContext(), web.Field(c, "operator"), act(c)))
}

func (con *Console) operatorSetPassword(c *fiber.Ctx) (outcome.Outcome, error) {
	changed, err := con.passwords.Set(c.UserContext(), web.Field(c, "operator"), web.Field(c, "password"), act(c))
	result := outcome.Outcome{Done: "The password was changed."}
	if err != nil || changed.ID != operatorOf(c).ID {
		return result, err
	}
	return con.renew(c, changed, result), nil
}

func (con *Console) operatorResetSecondFactor(c *fiber.Ctx) (outcome.Outcome, error) {
	err := con.accounts.ResetSecondFactor(c.UserContext(), web.Field(c, "operator"), act(c))
	return did("Their second factor is off, and their sessions have ended.", err)
}
