package admin

// The wording page edits one language's messages. It is a settings form, whose one value is that language's document.

import (
	"cmp"
	"maps"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// languageOf returns the language that a page edits or previews. For a bad code, it returns the default with a refusal.
func languageOf(c *fiber.Ctx, typed url.Values) (string, error) {
	asked := cmp.Or(typed.Get(view.WordingField), typed.Get("language"), text.Trim(web.Query(c, "language")), locale.Default)
	code, err := locale.ParseCode(asked)
	if err != nil {
		return locale.Default, problem.New(problem.InvalidField, "%v.", err)
	}
	return code, nil
}

// readWording lays what the person typed over their file, or else over the saved messages.
// The Remove button takes away all three.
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
		// In this order, since the fields show the earlier file and not the new one.
		d.loadEarlierFile(typed)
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

// loadEarlierFile takes the file that the form has carried since its preview, if any.
func (d *draft) loadEarlierFile(typed url.Values) {
	if !typed.Has(view.LoadedField) {
		return
	}
	earlier, err := locale.ParseFile(typed.Get(view.LoadedField))
	if err != nil {
		d.faults[view.FileField(view.WordingField)] = err.Error()
		return
	}
	d.loaded = earlier
}

// loadNewFile leaves what was loaded before in place if the new file is bad.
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

// changedMessages are the fields that differ from what the person saw.
func (d *draft) changedMessages(seen locale.Printer, typed url.Values) locale.Messages {
	changed := locale.Messages{}
	for _, section := range locale.SectionsOf(seen.Language) {
		for _, id := range section.IDs {
			// A message is one line, though its field is a text area, which wraps.
			words := locale.Trim(strings.ReplaceAll(text.WithNewlines(typed.Get(view.MessageField(id))), "\n", " "))
			if !typed.Has(view.MessageField(id)) || words == seen.Unfilled(id) {
				continue
			}
			changed[id] = words
			if err := locale.CheckMessage(id, words); err != nil {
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
	// As plain text, a layout can't run on the console's origin.
	return c.Type("txt", "utf-8").SendString(current.Export(name))
}
