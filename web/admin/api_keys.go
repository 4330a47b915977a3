package admin

import (
	"slices"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const apiKeysPath = "/admin/api-keys"

func (con *Console) apiKeysShow(c *fiber.Ctx) error {
	keys, err := con.apiKeys.List(c.UserContext(), appOf(c))
	if err != nil {
		return err
	}
	working := slices.DeleteFunc(slices.Clone(outcomeOf(c).Secrets), func(secret string) bool {
		return !slices.ContainsFunc(keys, func(key apikey.Key) bool { return key.MayBe(secret) })
	})
	return con.show(c, nil, func(f view.Frame) templ.Component {
		return view.APIKeys(f.WithSecrets(working, "The key that was made here has been revoked since."), keys)
	})
}

func (con *Console) apiKeyCreate(c *fiber.Ctx) (formstate.Outcome, error) {
	key, err := con.apiKeys.Create(c.UserContext(), appOf(c), web.Field(c, "name"), ledger.Scope(web.Field(c, "scope")), keyedAct(c))
	return formstate.Outcome{Done: "The key was created.", Secrets: []string{key}}, err
}

func (con *Console) apiKeyRevoke(c *fiber.Ctx) (formstate.Outcome, error) {
	id := web.IDOrNil(c.Params("id"))
	return did("Revoked. No node takes the key any more.", con.apiKeys.Revoke(c.UserContext(), appOf(c), id.String(), act(c)))
}
