package admin

// The switch says which app a console page is about.

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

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
