// Package locale chooses a language, and has the words of the public pages and the mail in each.
package locale

import (
	"cmp"
	"embed"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
)

// Language is one that the pages and the mail are written in.
type Language struct {
	// Code is the ISO 639-1 code, and names the language's .toml file.
	Code string
	// Name is in English, for the console.
	Name string
}

// Languages lists them, the default first.
var Languages = []Language{
	{"en", "English"},
	{"de", "German"},
	{"es", "Spanish"},
	{"fr", "French"},
	{"pt", "Portuguese"},
	{"ja", "Japanese"},
}

// NameOf is a language's name in English, or its code if we don't ship it.
func NameOf(code string) string {
	for _, l := range Languages {
		if l.Code == code {
			return l.Name
		}
	}
	return code
}

//go:embed *.toml
var files embed.FS

// printers has a Printer for each language's code.
var printers = loadPrinters()

// loadPrinters panics on a malformed file. The files are embedded, so any test finds that before a release.
func loadPrinters() map[string]Printer {
	bundle := i18n.NewBundle(language.English)
	bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	printers := map[string]Printer{}
	for _, l := range Languages {
		if _, err := bundle.LoadMessageFileFS(files, l.Code+".toml"); err != nil {
			panic(fmt.Errorf("load the %s messages: %w", l.Name, err))
		}
		printers[l.Code] = Printer{Language: l.Code, localizer: i18n.NewLocalizer(bundle, l.Code)}
	}
	return printers
}

// maxWanted has room for some twenty languages with their weights. Browsers send a handful.
const maxWanted = 256

// Shorten drops the languages at the end of a list that is longer than any real one. Parsing each takes time and memory.
func Shorten(wanted string) string {
	if len(wanted) <= maxWanted {
		return wanted
	}
	return wanted[:max(strings.LastIndexByte(wanted[:maxWanted], ','), 0)]
}

// Match returns the best of our languages for a tag or an Accept-Language header, or "" if none fits.
func Match(wanted string) string {
	// The tags come in order of preference. A malformed header gives none.
	tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(Shorten(wanted), "_", "-"))
	for _, tag := range tags {
		base, confidence := tag.Base()
		if confidence != language.Exact {
			continue // the tag names no language, and base is only a guess
		}
		if _, ok := printers[base.String()]; ok {
			return base.String()
		}
	}
	return ""
}

// Printer writes messages in one language.
type Printer struct {
	Language  string
	localizer *i18n.Localizer
}

// In returns the printer for a language's code. For an unknown or empty code it returns the default language's.
func In(code string) Printer {
	if printer, ok := printers[code]; ok {
		return printer
	}
	return printers[Languages[0].Code]
}

// T translates the message with this id. The values of its placeholders follow, each after its name.
func (p Printer) T(id string, pairs ...string) string {
	values := make(map[string]string, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return p.localize(&i18n.LocalizeConfig{MessageID: id, TemplateData: values})
}

// localize returns the English message if the translation is missing, and the message's id if that is
// missing too. A page with one wrong phrase is better than an error.
func (p Printer) localize(config *i18n.LocalizeConfig) string {
	words, err := p.localizer.Localize(config)
	if err != nil {
		slog.Error("a message is missing", "id", config.MessageID, "language", p.Language, "error", err)
	}
	return cmp.Or(words, config.MessageID)
}

// Lifetime spells a duration in the largest unit that divides it, so that nothing is rounded.
// One day is spelt as 24 hours.
func (p Printer) Lifetime(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return p.count("days", int64(d/day))
	case d%time.Hour == 0:
		return p.count("hours", int64(d/time.Hour))
	case d%time.Minute == 0:
		return p.count("minutes", int64(d/time.Minute))
	}
	return p.count("seconds", int64(d/time.Second))
}

// Wait spells a time still to wait. It rounds up, so that whoever waits that long has waited enough.
func (p Printer) Wait(d time.Duration) string {
	switch {
	case d > 2*time.Hour:
		return p.count("hours", divideUp(d, time.Hour))
	case d > 2*time.Minute:
		return p.count("minutes", divideUp(d, time.Minute))
	}
	return p.count("seconds", divideUp(d, time.Second))
}

// divideUp returns how many units d has, rounded up.
func divideUp(d, unit time.Duration) int64 { return int64((d + unit - 1) / unit) }

// count spells a number with its unit, in the plural form that the language needs for that number.
func (p Printer) count(unit string, n int64) string {
	return p.localize(&i18n.LocalizeConfig{MessageID: unit, PluralCount: n})
}
