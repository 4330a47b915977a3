package admin

// The switch says which app a console page is about.

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

type appsLocal struct{}

// loadApps reads the switch from the URL or the form. It is in no cookie, so each tab stays with its app, and a link shows everyone the same.
func (con *Console) loadApps(c *fiber.Ctx) error {
	all, err := con.apps.List(c.UserContext())
	if err != nil {
		return err
	}
	chosen, err := all.Named(web.Field(c, view.AppParameter))
	c.Locals(appsLocal{}, view.Switch{Apps: all, App: chosen})
	return err
}

// switchOf is zero before sign-in.
func switchOf(c *fiber.Ctx) view.Switch {
	loaded, _ := c.Locals(appsLocal{}).(view.Switch)
	return loaded
}

func appOf(c *fiber.Ctx) ledger.AppID { return switchOf(c).App.ID }

// switchTo is for a page whose record says which app it is about.
func switchTo(c *fiber.Ctx, app ledger.AppID) {
	all := switchOf(c).Apps
	c.Locals(appsLocal{}, view.Switch{Apps: all, App: all.WithID(app)})
}

// inApp is a path and a query, with the switch as it stands.
func inApp(c *fiber.Ctx, path string, query url.Values) string {
	return switchOf(c).Link(web.WithQuery(path, query))
}

func (con *Console) appReports(c *fiber.Ctx) *report.AppReader { return con.reports.For(appOf(c)) }

func (con *Console) currentSettings(c *fiber.Ctx) (*settings.Settings, error) {
	return con.settings.Current(c.UserContext(), appOf(c))
}

// The page on which owners manage apps.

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
