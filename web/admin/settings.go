package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/delivery"
	"counterfoil/internal/locale"
	"counterfoil/internal/operator"
	"counterfoil/internal/problem"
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
	rulesPage    = settingsPage{"/settings", []settings.Group{settings.Pacing, settings.Credentials, settings.Access}}
	brandingPage = settingsPage{"/settings/branding", []settings.Group{settings.Branding, settings.Wording}}
)

// draft is a settings form on its way.
type draft struct {
	view.SettingsForm
	current *settings.Settings
	// proposed is the current settings with the form's edits, unless those are refused.
	proposed *settings.Settings
	done     string
}

func (con *Console) newDraft(c *fiber.Ctx, page settingsPage) (*draft, error) {
	current, err := con.settings.Current(c.UserContext())
	if err != nil {
		return nil, err
	}
	return &draft{current: current, proposed: current, SettingsForm: view.SettingsForm{
		Groups:   page.groups,
		Base:     current.Version,
		Values:   maps.Clone(current.Values),
		Errors:   current.Unreadable,
		Note:     text.Trim(web.Field(c, "note")),
		Language: locale.In(web.Field(c, "language")).Language,
	}}, nil
}

func (con *Console) settingsShow(page settingsPage) fiber.Handler {
	return func(c *fiber.Ctx) error {
		d, err := con.newDraft(c, page)
		if err != nil {
			return err
		}
		return con.showDraft(c, d, nil)
	}
}

func (con *Console) settingsPost(page settingsPage) fiber.Handler {
	return func(c *fiber.Ctx) error {
		d, err := con.newDraft(c, page)
		if err != nil {
			return err
		}
		base, edits, err := con.readEdits(c, d)
		if err != nil {
			return con.showDraft(c, d, err)
		}
		switch web.Field(c, "do") {
		case "preview":
			return con.showDraft(c, d, con.preview(c, d))
		case "test":
			return con.showDraft(c, d, con.sendTest(c, d))
		}
		done, err := con.save(c, d.current, edits, base, d.Note)
		if problem.CodeOf(err) == problem.Conflict {
			err = problem.New(problem.Conflict, "%v Nothing of yours was saved. "+
				"The form now has their changes with yours on top: check it, and save again.", err)
		}
		return finish(c, err, "/admin"+page.path, done, func(c *fiber.Ctx, err error) error { return con.showDraft(c, d, err) })
	}
}

// readEdits keeps only what the person changed from the version that they saw, and lays that over
// the current one. So sending the form again can't undo what someone else saved.
func (con *Console) readEdits(c *fiber.Ctx, d *draft) (version int, edits settings.Values, err error) {
	// A base that is missing or unknown counts as the current version.
	version = min(cmp.Or(versionField(c, "base"), d.current.Version), d.current.Version)
	base, err := con.settings.Version(c.UserContext(), version)
	if err != nil {
		return 0, nil, err
	}
	edits = settings.Values{}
	for _, field := range settings.Fields {
		typed := web.Field(c, field.Name)
		if c.Request().PostArgs().Has(field.Name) && typed != base.Values[field.Name] {
			edits[field.Name] = typed
			d.Values[field.Name] = typed
		}
	}
	d.Theirs = d.current.ChangesFrom(base)
	proposed, err := d.current.With(edits)
	if err != nil {
		return 0, nil, err
	}
	d.proposed = proposed
	d.Changes = proposed.ChangesFrom(d.current)
	return base.Version, edits, nil
}

// save returns the name of its confirmation.
func (con *Console) save(c *fiber.Ctx, current *settings.Settings, values settings.Values, base int, note string) (string, error) {
	by := audit.Act{Actor: operatorOf(c).Email, Reason: note}
	saved, err := con.settings.Save(c.UserContext(), settings.Edit{
		Values:    values,
		Base:      base,
		Owner:     operatorOf(c).May(operator.Own),
		Act:       by,
		NeedsNote: true,
	})
	if err == nil && saved.Version == current.Version && base == current.Version {
		return "unchanged", nil
	}
	return "saved", err
}

func (con *Console) preview(c *fiber.Ctx, d *draft) error {
	if !slices.Contains(d.Groups, settings.Pacing) {
		return nil
	}
	ctx, cancel := web.WhileConnected(c, slowWork)
	defer cancel()
	preview, err := con.reports.Preview(ctx, d.proposed)
	d.Preview = &preview
	return err
}

// sendTest mails only the operator, so the form can't be used to write to strangers.
func (con *Console) sendTest(c *fiber.Ctx, d *draft) error {
	if con.mailer == nil {
		return problem.New(problem.Conflict, "This node has no COUNTERFOIL_SMTP_URL, so it can't send a test.")
	}
	ctx, cancel := web.WithTimeout(c, slowWork)
	defer cancel()
	result, err := con.composer.SendTest(ctx, con.mailer, d.proposed, d.Language, operatorOf(c).Email)
	if err != nil {
		return err
	}
	if !result.OK() {
		return problem.New(problem.Conflict, "The test was not sent. At the stage “%s”: %s", result.Stage, result.Reply)
	}
	d.done = "The relay took a test mail for " + operatorOf(c).Email + ". Nothing was saved."
	return nil
}

func (con *Console) showDraft(c *fiber.Ctx, d *draft, refusal error) error {
	if byField, ok := errors.AsType[settings.Errors](refusal); ok {
		d.Errors = byField
		refusal = problem.New(problem.InvalidField, "Nothing was saved. %v", byField)
	}
	if slices.Contains(d.Groups, settings.Branding) {
		d.Mail = new(con.composer.Sample(d.proposed, d.Language, delivery.Masked))
		web.SetPolicy(c, d.proposed.LogoURL, true)
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component {
		f.Done = cmp.Or(d.done, f.Done)
		return view.Settings(f, d.SettingsForm)
	})
}
