package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

func (con *Console) apiKeysShow(c *fiber.Ctx) error { return con.showAPIKeys(c, nil, "", "") }

func (con *Console) showAPIKeys(c *fiber.Ctx, refusal error, typedName, created string) error {
	keys, err := con.apiKeys.List(c.UserContext())
	if err != nil {
		return err
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.APIKeys(f, keys, typedName, created) })
}

// apiKeyCreate doesn't redirect: the key would have to be stored on the way.
func (con *Console) apiKeyCreate(c *fiber.Ctx) error {
	key, err := con.apiKeys.Create(c.UserContext(), web.Field(c, "name"), ledger.Scope(web.Field(c, "scope")), repeatableAct(c))
	if err != nil {
		return con.showAPIKeys(c, err, web.Field(c, "name"), "")
	}
	return con.showAPIKeys(c, nil, "", key)
}

func (con *Console) apiKeyRevoke(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Params("id"))
	err := con.apiKeys.Revoke(c.UserContext(), id.String(), repeatableAct(c))
	return finish(c, err, "/admin/api-keys", "revoked", func(c *fiber.Ctx, err error) error { return con.showAPIKeys(c, err, "", "") })
}
