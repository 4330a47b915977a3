package admin

// This file has the app switcher, which selects the app that a console page shows, and the page on which owners manage apps.

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

type appsLocal struct{}

// loadApps loads all apps, and selects the app that the URL or the form names. The selection is not kept in a cookie,
// so each tab can show its own app, and a shared link shows everyone the same app.
func (con *Console) loadApps(c *fiber.Ctx) error {
	all, err := con.apps.List(c.UserContext())
	if err != nil {
		return err
	}
	chosen, err := all.Named(web.Field(c, view.AppParameter))
	c.Locals(appsLocal{}, view.Switch{Apps: all, App: chosen})
	return err
}

// switchOf returns all apps and the selected app, as loadApps stored them. It returns the zero value before sign-in.
func switchOf(c *fiber.Ctx) view.Switch {
	loaded, _ := c.Locals(appsLocal{}).(view.Switch)
	return loaded
}

func appOf(c *fiber.Ctx) ledger.AppID { return switchOf(c).App.ID }

// switchTo selects an app for this request. A page about one record uses it to select the app that owns the record.
func switchTo(c *fiber.Ctx, app ledger.AppID) {
	all := switchOf(c).Apps
	c.Locals(appsLocal{}, view.Switch{Apps: all, App: all.WithID(app)})
}

// inApp builds a console URL from a path and a query, and adds the selected app.
func inApp(c *fiber.Ctx, path string, query url.Values) string {
	return switchOf(c).Link(web.WithQuery(path, query))
}

func (con *Console) appReports(c *fiber.Ctx) *report.AppReader { return con.reports.For(appOf(c)) }

func (con *Console) currentSettings(c *fiber.Ctx) (*settings.Settings, error) {
	return con.settings.Current(c.UserContext(), appOf(c))
}

const appsPath = "/admin/apps"

func (con *Console) appsShow(c *fiber.Ctx) error {
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	signup := view.SignupForm{URL: switchOf(c).Link(con.publicURL + "/signup"), IsOpen: current.PublicSignup}
	if current.PublicURL != "" {
		signup.URL = current.PublicURL + "/signup"
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Apps(f, signup) })
}

// appAdd adds an app and selects it, so that the next key or setting is the new app's.
func (con *Console) appAdd(c *fiber.Ctx) (formstate.Outcome, error) {
	app, err := con.apps.Add(c.UserContext(), web.Field(c, "slug"), web.Field(c, "name"), act(c))
	done := app.Name + " was added, with the default settings, and the console now shows it. It needs a key of its own to call the API."
	return formstate.Outcome{Done: done, Page: view.InApp(appsPath, app.Slug)}, err
}

// namedApp returns the app whose slug is in the posted form. It may differ from the app that is selected in the app switcher.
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
