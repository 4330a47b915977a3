package admin

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	historyPath = "/admin/settings/history"
	historySize = 20
)

func (con *Console) history(c *fiber.Ctx) error {
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	newest := current.Version
	from := min(max(c.QueryInt("from", newest), 1), newest)
	versions, err := con.appReports(c).SettingsHistory(c.UserContext(), from, historySize+1)
	if err != nil {
		return err
	}
	var paging view.Paging
	if from < newest {
		paging.Newest = inApp(c, historyPath, nil)
	}
	if len(versions) > historySize {
		paging.Older = inApp(c, historyPath, url.Values{"from": {strconv.Itoa(versions[historySize].Version)}})
		versions = versions[:historySize]
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.History(f, current, versions, paging) })
}

// rollback saves an old version's values as a new one, under the same rules as any edit. So it is
// refused if someone has saved since the page showed what it would change.
func (con *Console) rollback(c *fiber.Ctx) (formstate.Outcome, error) {
	old, err := con.settings.VersionIn(c.UserContext(), appOf(c), parseNumber(web.Field(c, "version")))
	if err != nil {
		return formstate.Outcome{}, err
	}
	current, err := con.currentSettings(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	result, err := con.saveAgain(c, old.ValuesOver(current), parseNumber(web.Field(c, "base")), fmt.Sprintf("Back to version %d", old.Version))
	if problem.CodeOf(err) == problem.Conflict {
		err = problem.New(problem.Conflict, "%v Nothing was rolled back. Look at what it would change now, and send it again.", err)
	}
	return result, err
}

// undo takes back one change of one version, and leaves all other values as they are now.
func (con *Console) undo(c *fiber.Ctx) (formstate.Outcome, error) {
	version, name := parseNumber(web.Field(c, "version")), web.Field(c, "name")
	change, err := con.settings.ChangeIn(c.UserContext(), appOf(c), version, name)
	if err != nil {
		return formstate.Outcome{}, err
	}
	current, err := con.currentSettings(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	if !change.HoldsIn(current) {
		return formstate.Outcome{}, problem.New(problem.Conflict, "%s has been changed again since, so nothing was undone.", name)
	}
	return con.saveAgain(c, settings.Values{name: change.From}, current.Version, fmt.Sprintf("Undo %s of version %d", name, version))
}

// saveAgain saves earlier values, with a note that says where they come from.
func (con *Console) saveAgain(c *fiber.Ctx, values settings.Values, base int, source string) (formstate.Outcome, error) {
	by := keyedAct(c)
	if err := by.RequireReason(); err != nil {
		return formstate.Outcome{}, err
	}
	result, err := con.save(c, values, base, text.Line(source+": "+by.Reason))
	result.Page = inApp(c, historyPath, nil) // the new version is on its first page
	return result, err
}
