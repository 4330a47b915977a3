package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const operatorsPath = "/admin/operators"

func (con *Console) operators(c *fiber.Ctx) error { return con.showOperators(c, nil) }

func (con *Console) showOperators(c *fiber.Ctx, refusal error) error {
	operators, err := con.accounts.List(c.UserContext())
	if err != nil {
		return err
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component {
		return view.Operators(f, operators, web.Field(c, "email"), web.Field(c, "role"))
	})
}

func (con *Console) operatorAdd(c *fiber.Ctx) error {
	role := ledger.Role(web.Field(c, "role"))
	err := con.accounts.Add(c.UserContext(), web.Field(c, "email"), role, web.Field(c, "password"), repeatableAct(c))
	return finish(c, err, operatorsPath, "added", con.showOperators)
}

func (con *Console) operatorRemove(c *fiber.Ctx) error {
	err := con.accounts.Remove(c.UserContext(), web.Field(c, "operator"), repeatableAct(c))
	return finish(c, err, operatorsPath, "removed", con.showOperators)
}

func (con *Console) operatorSetPassword(c *fiber.Ctx) error {
	_, err := con.passwords.Set(c.UserContext(), web.Field(c, "operator"), web.Field(c, "password"), repeatableAct(c))
	return finish(c, err, operatorsPath, "password", con.showOperators)
}

func (con *Console) passwordShow(c *fiber.Ctx) error { return con.show(c, nil, view.Password) }

// passwordChange asks for the current password, so that an unattended browser can't take the account.
func (con *Console) passwordChange(c *fiber.Ctx) error {
	me, err := con.checkPassword(c, operatorOf(c).Email, web.Field(c, "current"))
	if problem.CodeOf(err) == problem.Unauthorized {
		err = problem.New(problem.InvalidField, "The current password is wrong.")
	}
	if err != nil {
		return con.show(c, err, view.Password)
	}
	me, err = con.passwords.Set(c.UserContext(), me.Email, web.Field(c, "password"), repeatableAct(c))
	if err != nil {
		return con.show(c, err, view.Password)
	}
	return con.admit(c, me, "/admin/password?done=password")
}
