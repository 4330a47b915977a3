package admin

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// draft holds the unsaved edits of a settings form, together with the settings that they apply to.
type draft struct {
	current *settings.Settings
	// base is the settings version that the form was showing. edits holds the values that the operator changed from base.
	base  *settings.Settings
	edits settings.Values
	// messages holds the edited language's messages as the wording page shows them. It includes
	// invalid messages, which edits omits.
	messages locale.Messages
	// loaded holds the messages that replace the language's saved messages: an uploaded file's, or none after the
	// Remove button. It is nil if the saved messages are not being replaced.
	loaded locale.Messages
	faults settings.Errors
	// forbidden is set if the form changed a setting that the operator's role may not change. That change is left out of edits.
	forbidden error
}

// readDraft builds a draft, a set of unsaved edits, from a settings form. It keeps only the values that the operator changed,
// so that posting the form again can't undo what someone else has saved to other settings.
func (con *Console) readDraft(c *fiber.Ctx, typed url.Values) (draft, error) {
	current, err := con.currentSettings(c)
	if err != nil {
		return draft{}, err
	}
	// "base" is the settings version that the form showed. If it is missing or unknown, use the current version.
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

// dropForbiddenEdits removes the edits that the operator's role may not make, and sets d.forbidden. A save, a preview, a test
// mail and an experiment all begin with readDraft, so none of them sees a value that the operator could not save.
func (d *draft) dropForbiddenEdits(editor operator.Operator) {
	for _, name := range slices.Sorted(maps.Keys(d.edits)) {
		if err := settings.CheckEditor(name, editor.May(operator.Own)); err != nil {
			d.forbidden = err
			delete(d.edits, name)
		}
	}
}

var themeDocuments = []string{settings.Stylesheet, settings.MailLayout}

// readThemeFile applies an upload or a removal of the style sheet or the mail layout to the draft. An invalid file is
// recorded as an error, and the draft keeps its previous value.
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

// faultOf validates one setting's value. It returns the error message, or "" if the value is valid.
func (d draft) faultOf(name, value string) string {
	_, err := d.current.With(settings.Values{name: value})
	wrong, _ := errors.AsType[settings.Errors](err)
	return wrong[name]
}

// proposed returns the current settings with the draft's edits applied. Invalid values give an error of type settings.Errors.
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

// withoutFaults returns the current settings with only the valid edits applied. Pages show this, so that one invalid value
// doesn't hide the other edits. Each setting is validated independently, so the order of the edits doesn't matter.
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

// clashAdvice tells the operator what saving the draft would do to the changes that someone else has saved meanwhile.
func (d draft) clashAdvice() string {
	if d.loaded != nil {
		return "Your file or removal also takes the place of their messages in this language: check the list of changes, and save again."
	}
	var both []string
	for _, field := range settings.Fields {
		_, isEdited := d.edits[field.Name]
		if isEdited && d.current.Values[field.Name] != d.base.Values[field.Name] {
			both = append(both, field.Name)
		}
	}
	const advice = "The form now has their changes with yours on top: check it, and save again."
	if len(both) == 0 {
		return advice
	}
	return "You both changed " + strings.Join(both, ", ") + ". " + advice
}

// languageOf returns the language that a page edits or previews. For an invalid code, it returns the default language
// and an error to display.
func languageOf(c *fiber.Ctx, typed url.Values) (string, error) {
	asked := cmp.Or(typed.Get(view.WordingField), typed.Get("language"), text.Trim(web.Query(c, "language")), locale.Default)
	code, err := locale.ParseCode(asked)
	if err != nil {
		return locale.Default, problem.New(problem.InvalidField, "%v.", err)
	}
	return code, nil
}

// readWording reads the wording page's form, which edits one language's messages, into the draft. Typed messages override an
// uploaded file or, without a file, the saved messages. The Remove button discards the typed, uploaded and saved messages.
func (d *draft) readWording(typed url.Values) {
	code, err := locale.ParseCode(typed.Get(view.WordingField))
	if err != nil {
		d.faults[view.WordingField] = err.Error()
		return
	}
	var changed locale.Messages
	if typed.Get(view.RemoveField) == view.WordingField {
		d.loaded = locale.Messages{}
	} else {
		// The form's fields were filled from the earlier file, so find the changed fields before loading a new file.
		d.loadEarlierFile(code, typed)
		changed = d.changedMessages(d.withLoaded(d.base.Wording, code).Exactly(code), typed)
		d.loadNewFile(code, typed)
	}
	beneath := d.withLoaded(d.current.Wording, code)
	d.messages = beneath.Edited(code, changed)

	good := maps.Clone(changed)
	maps.DeleteFunc(good, func(id, _ string) bool { return d.faults[id] != "" })
	name := settings.WordingName(code)
	if value := beneath.Edited(code, good).Encode(); value != d.current.Values[name] {
		d.edits[name] = value
	}
}

// loadEarlierFile loads the wording file, if any, that was uploaded for an earlier preview. The form
// carries it in a hidden field.
func (d *draft) loadEarlierFile(code string, typed url.Values) {
	if !typed.Has(view.LoadedField) {
		return
	}
	earlier, err := locale.ParseFile(code, typed.Get(view.LoadedField))
	if err != nil {
		d.faults[view.FileField(view.WordingField)] = err.Error()
		return
	}
	d.loaded = earlier
}

// loadNewFile loads a newly uploaded wording file. An invalid file is recorded as an error, and any earlier file stays loaded.
func (d *draft) loadNewFile(code string, typed url.Values) {
	field := view.FileField(view.WordingField)
	file := typed.Get(field)
	if file == "" {
		return
	}
	messages, err := settings.ParseWordingFile(code, file)
	if err != nil {
		d.faults[field] = err.Error()
		return
	}
	if fault := d.faultOf(settings.WordingName(code), messages.Encode()); fault != "" {
		d.faults[field] = fault
		return
	}
	d.loaded = messages
}

func (d draft) withLoaded(saved *locale.Wording, code string) *locale.Wording {
	if d.loaded == nil {
		return saved
	}
	return saved.With(code, d.loaded)
}

// changedMessages returns the typed messages that differ from those that the form showed. It records
// invalid messages in d.faults.
func (d *draft) changedMessages(seen locale.Printer, typed url.Values) locale.Messages {
	changed := locale.Messages{}
	for _, section := range locale.SectionsOf(seen.Language) {
		for _, id := range section.IDs {
			// A message must be one line, but its field is a textarea, so replace line breaks with spaces.
			words := locale.Trim(strings.ReplaceAll(text.WithNewlines(typed.Get(view.MessageField(id))), "\n", " "))
			if !typed.Has(view.MessageField(id)) || words == seen.Unfilled(id) {
				continue
			}
			changed[id] = words
			if err := locale.CheckMessage(seen.Language, id, words); err != nil {
				d.faults[id] = err.Error()
			}
		}
	}
	return changed
}

func (d draft) wordingForm(code string) *view.WordingForm {
	messages := d.messages
	if messages == nil {
		messages = d.current.Wording.Own(code)
	}
	return &view.WordingForm{Language: code, Current: d.current, Messages: messages, Loaded: d.loaded}
}

// documentExport downloads a language's messages, the style sheet or the layout.
func (con *Console) documentExport(c *fiber.Ctx) error {
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	name := c.Query("name")
	file, isOfTheme := map[string]string{settings.Stylesheet: "theme.css", settings.MailLayout: "layout.html"}[name]
	if isOfTheme {
		err = con.authorize(c, access{permission: operator.Own})
	} else {
		var code string
		code, err = languageOf(c, nil)
		name, file = settings.WordingName(code), code+".toml"
	}
	if err != nil {
		return err
	}
	c.Attachment(file)
	// Serve the file as plain text, so that a script in a mail layout can't run on the console's origin.
	return c.Type("txt", "utf-8").SendString(current.Export(name))
}
