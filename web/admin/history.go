package admin

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	historyPath = "/admin/settings/history"
	historySize = 20
)

func (con *Console) history(c *fiber.Ctx) error { return con.showHistory(c, nil) }

func (con *Console) showHistory(c *fiber.Ctx, refusal error) error {
	current, err := con.settings.Current(c.UserContext())
	if err != nil {
		return err
	}
	newest := current.Version
	from := min(max(c.QueryInt("from", newest), 1), newest)
	versions, err := con.reports.SettingsHistory(c.UserContext(), from, historySize)
	if err != nil {
		return err
	}
	var paging view.Paging
	if from < newest {
		paging.Newest = historyPath
	}
	if from > historySize {
		paging.Older = historyPath + "?from=" + strconv.Itoa(from-historySize)
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component {
		f.Path = historyPath
		return view.History(f, newest, versions, paging)
	})
}

func (con *Console) rollback(c *fiber.Ctx) error {
	done, err := con.saveOldVersion(c)
	return finish(c, err, historyPath, done, con.showHistory)
}

// saveOldVersion saves an old version's values as a new one, under the same rules as any edit.
func (con *Console) saveOldVersion(c *fiber.Ctx) (done string, err error) {
	old, err := con.settings.Version(c.UserContext(), versionField(c, "version"))
	if err != nil {
		return "", err
	}
	current, err := con.settings.Current(c.UserContext())
	if err != nil {
		return "", err
	}
	by := act(c)
	if err := by.RequireReason(); err != nil {
		return "", err
	}
	note := text.Line(fmt.Sprintf("Back to version %d: %s", old.Version, by.Reason))
	return con.save(c, current, old.KnownValues(), versionField(c, "base"), note)
}

// versionField is 0, which no version has, if the field holds no number that could be one.
func versionField(c *fiber.Ctx, name string) int {
	version, err := strconv.ParseUint(web.Field(c, name), 10, 31)
	if err != nil {
		return 0
	}
	return int(version)
}
