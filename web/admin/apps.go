package admin

// The page on which owners manage apps.

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const appsPath = "/admin/apps"

func (con *Console) appsShow(c *fiber.Ctx) error {
	return con.show(c, nil, view.Apps)
}

func (con *Console) appAdd(c *fiber.Ctx) (formstate.Outcome, error) {
	app, err := con.apps.Add(c.UserContext(), web.Field(c, "slug"), web.Field(c, "name"), act(c))
	return did(app.Name+" was added, with the default settings. It needs a key of its own to call the API.", err)
}

// namedApp is the app that a row's form names, which need not be the one that the switch is on.
func namedApp(c *fiber.Ctx) (ledger.App, error) {
	return switchOf(c).Apps.Named(web.Field(c, "slug"))
}

func (con *Console) appRename(c *fiber.Ctx) (formstate.Outcome, error) {
	app, err := namedApp(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	return did("Renamed. What people see is the setting product_name, which stays.", con.apps.Rename(c.UserContext(), app, web.Field(c, "name"), act(c)))
}

func (con *Console) appClose(c *fiber.Ctx) (formstate.Outcome, error) {
	app, err := namedApp(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	return did(app.Name+" is closed, and starts no verification.", con.apps.Close(c.UserContext(), app, act(c)))
}

func (con *Console) appReopen(c *fiber.Ctx) (formstate.Outcome, error) {
	app, err := namedApp(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	return did(app.Name+" is open again.", con.apps.Reopen(c.UserContext(), app, act(c)))
}
