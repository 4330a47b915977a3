package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/delivery"
	"counterfoil/internal/locale"
	"counterfoil/internal/operator"
	"counterfoil/internal/outcome"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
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
	brandingPage = settingsPage{"/settings/branding", []settings.Group{settings.Branding, settings.Wording}}
)

// draft is a settings form, laid over the current settings.
type draft struct {
	current *settings.Settings
	// base is the version that the person saw, and edits are what they changed of it.
	base  *settings.Settings
	edits settings.Values
}

// readDraft keeps only what the person changed. So sending the form again can't undo what someone else saved.
func (con *Console) readDraft(c *fiber.Ctx, typed url.Values) (draft, error) {
	current, err := con.settings.Current(c.UserContext(), appOf(c))
	if err != nil {
		return draft{}, err
	}
	// A base that is missing or unknown counts as the current version.
	version := min(cmp.Or(parseVersion(typed.Get("base")), current.Version), current.Version)
	base, err := con.settings.VersionIn(c.UserContext(), appOf(c), version)
	if err != nil {
		return draft{}, err
	}
	d := draft{current: current, base: base, edits: settings.Values{}}
	for _, field := range settings.Fields {
		if value := typed.Get(field.Name); typed.Has(field.Name) && value != base.Values[field.Name] {
			d.edits[field.Name] = value
		}
	}
	return d, nil
}

// settingsShow shows the current settings. After a form that was not saved, it shows that form's edits on top.
func (con *Console) settingsShow(page settingsPage) fiber.Handler {
	return func(c *fiber.Ctx) error {
		sent := outcomeOf(c)
		d, err := con.readDraft(c, sent.Typed)
		if err != nil {
			return err
		}
		form := d.form(page, sent)
		form.Language = locale.In(cmp.Or(sent.Typed.Get("language"), c.Query("language"))).Language
		proposed, err := d.current.With(d.edits)
		if err != nil {
			proposed = d.current // the outcome says what is wrong, or the next post will
		}
		form.Changes = proposed.ChangesFrom(d.current)

		wantsPreview := sent.Typed.Get("do") == "preview" || sent.Typed.Get("do") == "plan"
		if err == nil && wantsPreview && slices.Contains(page.groups, settings.Pacing) {
			if form.Preview, err = con.preview(c, d.current, proposed); err != nil {
				return err
			}
		}
		if form.Trial, err = con.settings.Trial(c.UserContext(), appOf(c)); err != nil {
			return err
		}
		if form.Proposal, err = con.proposalForm(c, d, sent.Typed); err != nil {
			return err
		}
		if slices.Contains(page.groups, settings.Branding) {
			form.Mail = new(con.composer.Sample(proposed, form.Language, delivery.Masked))
			web.SetPolicy(c, proposed.LogoURL, true)
		}
		return con.show(c, nil, func(f view.Frame) templ.Component { return view.Settings(f, form) })
	}
}

func (d draft) form(page settingsPage, sent outcome.Outcome) view.SettingsForm {
	form := view.SettingsForm{
		Groups: page.groups,
		Base:   d.current.Version,
		Values: maps.Clone(d.current.Values),
		Errors: d.current.Unreadable,
		Note:   sent.Typed.Get("note"),
		Theirs: d.current.ChangesFrom(d.base),
	}
	maps.Copy(form.Values, d.edits)
	if sent.FieldErrors != nil {
		form.Errors = sent.FieldErrors
	}
	return form
}

func (con *Console) preview(c *fiber.Ctx, current, proposed *settings.Settings) (*report.Preview, error) {
	ctx, cancel := web.WhileConnected(c, slowWork)
	defer cancel()
	preview, err := con.appReports(c).Preview(ctx, current, proposed)
	return &preview, err
}

func (con *Console) settingsPost(c *fiber.Ctx) (outcome.Outcome, error) {
	d, err := con.readDraft(c, web.Fields(c))
	if err != nil {
		return outcome.Outcome{}, err
	}
	proposed, err := d.current.With(d.edits)
	if err != nil {
		return outcome.Outcome{}, err
	}
	switch web.Field(c, "do") {
	case "preview":
		return outcome.Outcome{}, nil // the page works it out from what was typed
	case "plan":
		_, err := con.experiments.Plan(c.UserContext(), appOf(c), d.proposal(web.Fields(c)))
		return outcome.Outcome{}, err
	case "start":
		return con.experimentStart(c, d)
	case "test":
		return con.sendTest(c, proposed)
	}
	result, err := con.save(c, d.edits, d.base.Version, text.Trim(web.Field(c, "note")))
	if problem.CodeOf(err) == problem.Conflict {
		err = problem.New(problem.Conflict, "%v Nothing of yours was saved. "+
			"The form now has their changes with yours on top: check it, and save again.", err)
	}
	return result, err
}

func (con *Console) save(c *fiber.Ctx, values settings.Values, base int, note string) (outcome.Outcome, error) {
	if err := con.checkPublicURL(c, values["public_url"]); err != nil {
		return outcome.Outcome{}, err
	}
	saved, err := con.settings.Save(c.UserContext(), appOf(c), settings.Edit{
		Values:    values,
		Base:      base,
		Owner:     operatorOf(c).May(operator.Own),
		Act:       audit.Act{Actor: operatorOf(c).Email, Reason: note},
		NeedsNote: true,
	})
	if err == nil && len(saved.Changes) == 0 {
		return did("The settings already have these values, so there is no new version.", nil)
	}
	return outcome.Outcome{Done: "Saved. The change holds from the next request on every node.", Warning: saved.Warning()}, err
}

// checkPublicURL keeps an owner from shutting everyone out of the console, which is never served on an app's own host.
func (con *Console) checkPublicURL(c *fiber.Ctx, typed string) error {
	u, err := weburl.Parse(text.Trim(typed))
	if err != nil {
		return nil // the save says what is wrong with it
	}
	if origin := weburl.Origin(u); origin == con.origin || origin == u.Scheme+"://"+strings.ToLower(string(c.Request().Host())) {
		return settings.Errors{"public_url": "the console is on that host, and is never served on an app's own. Leave this empty, or give another host"}
	}
	return nil
}

// sendTest mails only the operator, so the form can't be used to write to strangers.
func (con *Console) sendTest(c *fiber.Ctx, proposed *settings.Settings) (outcome.Outcome, error) {
	if con.mailer == nil {
		return outcome.Outcome{}, problem.New(problem.Conflict, "This node has no COUNTERFOIL_SMTP_URL, so it can't send a test.")
	}
	ctx, cancel := web.WithTimeout(c, slowWork)
	defer cancel()
	result, err := con.composer.SendTest(ctx, con.mailer, proposed, locale.In(web.Field(c, "language")).Language, operatorOf(c).Email)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if !result.OK() {
		return outcome.Outcome{}, problem.New(problem.Conflict, "The test was not sent. At the stage “%s”: %s", result.Stage, result.Reply)
	}
	return outcome.Outcome{Done: "The relay took a test mail for " + operatorOf(c).Email + ". Nothing was saved.", Typed: typedFields(c)}, nil
}
