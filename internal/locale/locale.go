// Package locale chooses a language, and has the words of the public pages and the mail in each.
package locale

import (
	"cmp"
	"embed"
	"log/slog"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
)

// Language is one that the pages and the mail are written in.
type Language struct{ Code, Name string }

// Languages lists them, the default first.
var Languages = []Language{
	{"en", "English"}, {"de", "German"}, {"es", "Spanish"}, {"fr", "French"}, {"pt", "Portuguese"}, {"ja", "Japanese"},
}

//go:embed *.toml
var files embed.FS

var printers = load()

func load() map[string]Printer {
	bundle := i18n.NewBundle(language.English)
	bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	printers := map[string]Printer{}
	for _, l := range Languages {
		if _, err := bundle.LoadMessageFileFS(files, l.Code+".toml"); err != nil {
			panic(err)
		}
		printers[l.Code] = Printer{l.Code, i18n.NewLocalizer(bundle, l.Code)}
	}
	return printers
}

// Match returns the best of our languages for a tag or an Accept-Language header, or "" if none fits.
func Match(wanted string) string {
	tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(wanted, "_", "-"))
	for _, tag := range tags {
		if base, confidence := tag.Base(); confidence == language.Exact {
			if _, ok := printers[base.String()]; ok {
				return base.String()
			}
		}
	}
	return ""
}

// Printer writes messages in one language.
type Printer struct {
	Language  string
	localizer *i18n.Localizer
}

// In returns the printer of a language from Match. The default stands in for "".
func In(code string) Printer {
	if printer, ok := printers[code]; ok {
		return printer
	}
	return printers[Languages[0].Code]
}

// T returns a message. Its placeholders follow as pairs of name and value.
func (p Printer) T(id string, pairs ...string) string {
	values := make(map[string]string, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return p.localize(&i18n.LocalizeConfig{MessageID: id, TemplateData: values})
}

// localize falls back to English, and then to the message's id: a page with a gap is better than none.
func (p Printer) localize(config *i18n.LocalizeConfig) string {
	words, err := p.localizer.Localize(config)
	if err != nil {
		slog.Error("a message is missing", "id", config.MessageID, "language", p.Language, "error", err)
	}
	return cmp.Or(words, config.MessageID)
}

// Lifetime spells a duration in the largest unit that divides it, so that it is never overstated.
func (p Printer) Lifetime(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return p.count("days", d/day)
	case d%time.Hour == 0:
		return p.count("hours", d/time.Hour)
	case d%time.Minute == 0:
		return p.count("minutes", d/time.Minute)
	}
	return p.count("seconds", d/time.Second)
}

// Wait spells a time still to wait, rounded up.
func (p Printer) Wait(d time.Duration) string {
	switch {
	case d > 2*time.Hour:
		return p.count("hours", (d+time.Hour-1)/time.Hour)
	case d > 2*time.Minute:
		return p.count("minutes", (d+time.Minute-1)/time.Minute)
	}
	return p.count("seconds", (d+time.Second-1)/time.Second)
}

func (p Printer) count(unit string, n time.Duration) string {
	return p.localize(&i18n.LocalizeConfig{MessageID: unit, PluralCount: int64(n)})
}
