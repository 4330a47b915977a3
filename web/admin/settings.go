package admin

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/experiment"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// slowWork is the timeout for previewing a busy week's requests, for counting a long list, and for sending a test mail through a slow relay.
const slowWork = time.Minute

type settingsPage struct {
	path   string
	groups []settings.Group
}

var (
	rulesPage = settingsPage{"/settings", []settings.Group{
		settings.Pacing, settings.Reminders, settings.Credentials, settings.Lifetimes, settings.Access,
	}}
	brandingPage = settingsPage{"/settings/branding", []settings.Group{settings.Branding, settings.MailWords}}
	wordingPage  = settingsPage{path: "/settings/wording"}
)

// settingsShow shows the current settings. After a form that was not saved, it shows that form's edits on top.
func (con *Console) settingsShow(page settingsPage) fiber.Handler {
	return func(c *fiber.Ctx) error {
		sent := outcomeOf(c)
		d, err := con.readDraft(c, sent.Typed)
		if err != nil {
			return err
		}
		form := d.form(page, sent)
		// The page moves the draft onto the newest version, so the next Save is not refused. It must therefore report a
		// colleague's save now, unless the refusal of a Save already does.
		if len(form.Theirs) > 0 && !isRefusedSave(sent) {
			form.Clash = fmt.Sprintf("Someone saved version %d while you were editing. %s", d.current.Version, d.clashAdvice())
		}
		shown := d.withoutFaults()
		form.Changes = shown.ChangesFrom(d.current)

		wantsPreview := sent.Typed.Get("do") == "preview" || sent.Typed.Get("do") == "plan"
		if wantsPreview && slices.Contains(page.groups, settings.Pacing) && d.isValid() {
			if form.Preview, err = con.preview(c, d.current, shown); err != nil {
				return err
			}
		}
		if form.Treatment, err = con.settings.Treatment(c.UserContext(), appOf(c)); err != nil {
			return err
		}
		if form.Proposal, err = con.proposalForm(c, d, sent.Typed); err != nil {
			return err
		}
		language, notALanguage := languageOf(c, sent.Typed)
		if page.path == wordingPage.path {
			form.Wording = d.wordingForm(language)
		}
		if page.path != rulesPage.path {
			form.Samples = con.samples(c, shown, sent.Typed)
		}
		return con.show(c, notALanguage, func(f view.Frame) templ.Component { return view.Settings(f, form) })
	}
}

// isRefusedSave reports whether the outcome is that of a Save which was refused because of a conflict.
func isRefusedSave(sent formstate.Outcome) bool {
	return sent.Typed.Get("do") == "save" && sent.Refusal != nil && sent.Refusal.Code == problem.Conflict
}

func (con *Console) preview(c *fiber.Ctx, current, proposed *settings.Settings) (*report.Preview, error) {
	ctx, cancel := web.WhileConnected(c, slowWork)
	defer cancel()
	preview, err := con.appReports(c).Preview(ctx, current, proposed)
	return &preview, err
}

func (con *Console) settingsPost(c *fiber.Ctx) (formstate.Outcome, error) {
	d, err := con.readDraft(c, web.Fields(c))
	if err != nil {
		return formstate.Outcome{}, err
	}
	proposed, err := d.proposed()
	if err != nil {
		return formstate.Outcome{}, err
	}
	if web.Field(c, view.RemoveField) != "" {
		return formstate.Outcome{}, nil // only preview the removal, which Save then carries out
	}
	switch web.Field(c, "do") {
	case "preview":
		return formstate.Outcome{}, nil // settingsShow computes the preview from the typed values
	case "plan":
		_, err := con.experiments.Plan(c.UserContext(), appOf(c), d.proposal(web.Fields(c)))
		return formstate.Outcome{}, err
	case "start":
		return con.experimentStart(c, d)
	case "test":
		return con.sendTest(c, proposed)
	}
	result, err := con.save(c, d.edits, d.base.Version, text.Trim(web.Field(c, "note")))
	if problem.CodeOf(err) == problem.Conflict {
		err = problem.New(problem.Conflict, "%v Nothing of yours was saved. %s", err, d.clashAdvice())
	}
	result.Page = pageWithSample(c)
	return result, err
}

func (con *Console) save(c *fiber.Ctx, values settings.Values, base int, note string) (formstate.Outcome, error) {
	saved, err := con.settings.Save(c.UserContext(), appOf(c), settings.Edit{
		Values:    values,
		Base:      base,
		Owner:     operatorOf(c).May(operator.Own),
		Act:       auditlog.Act{Actor: operatorOf(c).Email, Reason: note},
		NeedsNote: true,
		// Count this request's host as a console URL too, since operators may reach the console under a name that is not configured.
		ConsoleURLs: func() ([]string, error) { return []string{con.origin, "http://" + string(c.Request().Host())}, nil },
	})
	if err == nil && len(saved.Changes) == 0 {
		return did("The settings already have these values, so there is no new version.", nil)
	}
	return formstate.Outcome{Done: "Saved. The change holds from the next request on every node.", Warning: saved.Warning()}, err
}

const (
	experimentsPath  = "/admin/settings/experiments"
	experimentsShown = 10
)

func (d draft) proposal(typed url.Values) experiment.Proposal {
	return experiment.Proposal{
		Values:       d.edits,
		Base:         d.base.Version,
		Share:        typed.Get("share"),
		Difference:   typed.Get("difference"),
		TimeToVerify: typed.Get("time_to_verify"),
		Shown:        typed.Get("shown"),
	}
}

// proposalForm returns the form for planning an experiment, or nil if the posted settings form did not ask for an experiment.
func (con *Console) proposalForm(c *fiber.Ctx, d draft, typed url.Values) (*view.ProposalForm, error) {
	if typed.Get("do") != "plan" && !typed.Has("share") {
		return nil, nil
	}
	form := &view.ProposalForm{Proposal: d.proposal(typed)}
	form.Base = 0 // no check for conflicts, since the page shows the edits on top of the newest version
	plan, err := con.experiments.Plan(c.UserContext(), appOf(c), form.Proposal)
	if web.IsRefusal(err) {
		return form, nil // the page already shows this error, as the outcome of the post
	}
	form.Plan = &plan
	return form, err
}

func (con *Console) experimentStart(c *fiber.Ctx, d draft) (formstate.Outcome, error) {
	by := auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "note"))}
	id, plan, err := con.experiments.Start(c.UserContext(), appOf(c), d.proposal(web.Fields(c)), by)
	return formstate.Outcome{Done: fmt.Sprintf("Experiment %d was started. %s", id, plan.Words()), Page: inApp(c, experimentsPath, nil)}, err
}

func (con *Console) experimentsShow(c *fiber.Ctx) error {
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	latest, err := con.experiments.Latest(c.UserContext(), appOf(c), experimentsShown)
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Experiments(f, current.Version, latest) })
}

func (con *Console) experimentStop(c *fiber.Ctx) (formstate.Outcome, error) {
	id, keep := parseNumber(web.Field(c, "experiment")), web.Field(c, "keep") != ""
	if err := con.experiments.CheckReasonToStop(c.UserContext(), appOf(c), id, act(c)); err != nil {
		return formstate.Outcome{}, err
	}
	return did(experiment.StopWords(id, keep), con.experiments.Stop(c.UserContext(), appOf(c), id, keep, act(c)))
}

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

// rollback saves an old settings version's values as a new version. Like any other edit, it is refused if someone
// else has saved the settings since the page was rendered.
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

// undo reverts one setting to the value that it had before a given version. All other settings keep their current values.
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

// saveAgain saves earlier values as a new settings version. The version's note is the text in source, followed by the operator's reason.
func (con *Console) saveAgain(c *fiber.Ctx, values settings.Values, base int, source string) (formstate.Outcome, error) {
	by := keyedAct(c)
	if err := by.RequireReason(); err != nil {
		return formstate.Outcome{}, err
	}
	result, err := con.save(c, values, base, text.Line(source+": "+by.Reason))
	result.Page = inApp(c, historyPath, nil) // the first page of the history shows the new version
	return result, err
}
