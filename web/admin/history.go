package admin

import (
	"cmp"
	"errors"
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
	ctx, store, q := c.UserContext(), con.Service.Settings, con.Service.DB.Queries
	newest, err := q.SettingsNewestVersion(ctx)
	if err != nil {
		return err
	}
	from := min(max(c.QueryInt("from", newest), 1), newest)
	rows, err := q.SettingsHistory(ctx, from, historySize)
	if err != nil {
		return err
	}
	var versions []view.Version
	for _, row := range rows {
		this, thisErr := store.Version(ctx, q, row.Version)
		earlier, earlierErr := store.Version(ctx, q, max(row.Version-1, 1))
		if err := errors.Join(thisErr, earlierErr); err != nil {
			return err
		}
		versions = append(versions, view.Version{SettingsVersion: row, Changes: this.ChangesFrom(earlier)})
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

// rollback saves an old version's values as a new one, under the same rules as any edit.
func (con *Console) rollback(c *fiber.Ctx) error {
	ctx, store, q := c.UserContext(), con.Service.Settings, con.Service.DB.Queries
	version, _ := strconv.ParseInt(web.Field(c, "version"), 10, 32)
	base, _ := strconv.Atoi(web.Field(c, "base"))
	target, targetErr := store.Version(ctx, q, int(version))
	current, currentErr := store.Current(ctx, q)
	by := act(c)
	if err := cmp.Or(targetErr, currentErr, by.RequireReason()); err != nil {
		return con.showHistory(c, err)
	}
	done, err := con.save(c, current, target.Values, base, text.Line(fmt.Sprintf("Back to version %d: %s", version, by.Reason)))
	return finish(c, err, historyPath, done, con.showHistory)
}
