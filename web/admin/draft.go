package admin

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
)

// draft is a settings form, laid over the current settings.
type draft struct {
	current *settings.Settings
	// base is the version that the person saw, and edits are what they changed of it.
	base  *settings.Settings
	edits settings.Values
	// messages are a language's, as the wording page has them. Those with a fault are not in the edits.
	messages locale.Messages
	// loaded is nil unless a file, or the Remove button, has taken the place of the language's saved messages.
	loaded locale.Messages
	faults settings.Errors
	// forbidden is set if the form changed a setting that the operator's role may not. That change is not in the edits.
	forbidden error
}

// readDraft keeps only what the person changed. So sending the form again can't undo what someone else saved.
func (con *Console) readDraft(c *fiber.Ctx, typed url.Values) (draft, error) {
	current, err := con.currentSettings(c)
	if err != nil {
		return draft{}, err
	}
	// A base that is missing or unknown counts as the current version.
	version := min(cmp.Or(parseNumber(typed.Get("base")), current.Version), current.Version)
	base, err := con.settings.VersionIn(c.UserContext(), appOf(c), version)
	if err != nil {
		return draft{}, err
	}
	d := draft{current: current, base: base, edits: settings.Values{}, faults: settings.Errors{}}
	names := slices.Clone(themeDocuments)
	for _, field := range settings.Fields {
		names = append(names, field.Name)
	}
	for _, name := range names {
		if value := typed.Get(name); typed.Has(name) && value != base.Values[name] {
			d.edits[name] = value
		}
	}
	for _, name := range themeDocuments {
		d.readThemeFile(name, typed)
	}
	if typed.Has(view.WordingField) {
		d.readWording(typed)
	}
	d.dropForbiddenEdits(operatorOf(c))
	return d, nil
}

// dropForbiddenEdits applies the operator's role to the draft. A save, a preview, a test mail and an experiment
// all begin with readDraft, so none of them sees a value that the operator could not save.
func (d *draft) dropForbiddenEdits(editor operator.Operator) {
	for _, name := range slices.Sorted(maps.Keys(d.edits)) {
		if err := settings.CheckEditor(name, editor.May(operator.Own)); err != nil {
			d.forbidden = err
			delete(d.edits, name)
		}
	}
}

var themeDocuments = []string{settings.Stylesheet, settings.MailLayout}

// readThemeFile leaves what was loaded before in place if the new file is bad.
func (d *draft) readThemeFile(name string, typed url.Values) {
	field := view.FileField(name)
	file := typed.Get(field)
	switch {
	case typed.Get(view.RemoveField) == name:
		d.edits[name] = ""
	case file == "":
	default:
		if err := settings.CheckThemeFile(file); err != nil {
			d.faults[field] = err.Error()
			return
		}
		if fault := d.faultOf(name, file); fault != "" {
			d.faults[field] = fault
			return
		}
		d.edits[name] = file
	}
}

// faultOf says why one value can't be saved, or gives "" if it can.
func (d draft) faultOf(name, value string) string {
	_, err := d.current.With(settings.Values{name: value})
	wrong, _ := errors.AsType[settings.Errors](err)
	return wrong[name]
}

// proposed is the current settings with the edits. If a value is bad, its error is of type settings.Errors.
func (d draft) proposed() (*settings.Settings, error) {
	if d.forbidden != nil {
		return nil, d.forbidden
	}
	proposed, err := d.current.With(d.edits)
	if len(d.faults) == 0 {
		return proposed, err
	}
	all := maps.Clone(d.faults)
	badValues, _ := errors.AsType[settings.Errors](err)
	maps.Copy(all, badValues)
	return nil, all
}

func (d draft) isValid() bool {
	_, err := d.proposed()
	return err == nil
}

// withoutFaults is the current settings with the edits that have no fault. A page shows these, since one fault must not
// hide the rest of the draft, which the next save would store. No check spans two settings, so the order makes no difference.
func (d draft) withoutFaults() *settings.Settings {
	shown := d.current
	for name, value := range d.edits {
		if changed, err := shown.With(settings.Values{name: value}); err == nil {
			shown = changed
		}
	}
	return shown
}

func (d draft) form(page settingsPage, sent formstate.Outcome) view.SettingsForm {
	form := view.SettingsForm{
		Groups: page.groups,
		Base:   d.current.Version,
		Saved:  d.current.Values,
		Values: maps.Clone(d.current.Values),
		Errors: sent.FieldErrors,
		Note:   sent.Typed.Get("note"),
		Theirs: d.current.ChangesFrom(d.base),
	}
	maps.Copy(form.Values, d.edits)
	return form
}
