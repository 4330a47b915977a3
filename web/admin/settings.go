package admin

import (
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// slowWork is for a preview of a busy week, and for a relay that takes its time.
const slowWork = time.Minute

type settingsPage struct {
	path   string
	groups []settings.Group
}

var (
	rulesPage    = settingsPage{"/settings", []settings.Group{settings.Pacing, settings.Reminders, settings.Credentials, settings.Access}}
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
		return formstate.Outcome{}, nil // the page shows what would go, and Save does it
	}
	switch web.Field(c, "do") {
	case "preview":
		return formstate.Outcome{}, nil // the page works it out from what was typed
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
		next := "The form now has their changes with yours on top: check it, and save again."
		if d.loaded != nil {
			next = "Your file or removal also takes the place of their messages in this language: check the list of changes, and save again."
		}
		err = problem.New(problem.Conflict, "%v Nothing of yours was saved. %s", err, next)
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
		// This request's host counts too, as operators may reach the console under a name that is not configured.
		ConsoleURLs: func() ([]string, error) { return []string{con.origin, "http://" + string(c.Request().Host())}, nil },
	})
	if err == nil && len(saved.Changes) == 0 {
		return did("The settings already have these values, so there is no new version.", nil)
	}
	return formstate.Outcome{Done: "Saved. The change holds from the next request on every node.", Warning: saved.Warning()}, err
}
