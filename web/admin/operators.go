package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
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

func (con *Console) operatorAdd(c *fiber.Ctx) (formstate.Outcome, error) {
	email, role := web.Field(c, "email"), ledger.Role(web.Field(c, "role"))
	if !con.passwordLogin {
		return did("Added.", con.accounts.AddWithoutPassword(c.UserContext(), email, role, act(c)))
	}
	return did("Added.", con.accounts.Add(c.UserContext(), email, role, web.Field(c, "password"), act(c)))
}

func (con *Console) operatorSetRole(c *fiber.Ctx) (formstate.Outcome, error) {
	email, role := web.Field(c, "operator"), ledger.Role(web.Field(c, "role"))
	result := formstate.Outcome{Done: "The role is now " + string(role) + "."}
	if email == operatorOf(c).Email {
		result.Page = overviewPath // their own new role may not allow the operators page
	}
	return result, con.accounts.SetRole(c.UserContext(), email, role, act(c))
}

func (con *Console) operatorRemove(c *fiber.Ctx) (formstate.Outcome, error) {
	return did("Removed.", con.accounts.Remove(c.UserContext(), web.Field(c, "operator"), act(c)))
}

func (con *Console) operatorSetPassword(c *fiber.Ctx) (formstate.Outcome, error) {
	return did("The password was changed.", con.passwords.Reset(c.UserContext(), web.Field(c, "operator"), web.Field(c, "password"), act(c)))
}

func (con *Console) operatorResetSecondFactor(c *fiber.Ctx) (formstate.Outcome, error) {
	err := con.accounts.ResetSecondFactor(c.UserContext(), web.Field(c, "operator"), act(c))
	return did("Their second factor is off, and their sessions have ended.", err)
}

func (con *Console) operatorResetSSO(c *fiber.Ctx) (formstate.Outcome, error) {
	err := con.accounts.ResetSSO(c.UserContext(), web.Field(c, "operator"), act(c))
	return did("Their single sign-on was reset, and their sessions have ended.", err)
}
