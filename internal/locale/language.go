// Package locale chooses a language, and has the words of the public pages and the mail in each:
// ours, and an app's own on top of them.
package locale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"counterfoil/internal/text"
)

// Default is the language of whoever asks for none that we have. Every other is translated from it.
const Default = "en"

// Shipped has the codes of our languages, the default first. Each names a file in messages/.
var Shipped = []string{
	Default, "ar", "cs", "da", "de", "es", "fi", "fr", "he", "hi", "id", "it",
	"ja", "ko", "nb", "nl", "pl", "pt", "ru", "sv", "tr", "uk", "zh-Hans", "zh-Hant",
}

// ParseCode returns the one spelling of a language's code: pt-PT for pt_pt, and nb for no.
func ParseCode(typed string) (string, error) {
	tag, err := language.Parse(withoutEncoding(text.Trim(typed)))
	if err != nil || !namesALanguage(tag) {
		return "", fmt.Errorf("%q is not a language's code, such as it, sw or pt-PT", text.Line(typed))
	}
	base, script, region := canonical(tag).Raw()
	tag, _ = language.Compose(base, script, region) // it leaves out the parts that are empty
	// A code that says no more than one of ours, as zh says zh-Hans, would hide ours from some readers.
	for _, code := range Shipped {
		if region == (language.Region{}) && sameLanguageAndScript(tag, language.Make(code)) {
			return code, nil
		}
	}
	return tag.String(), nil
}

// withoutEncoding cuts what systems add to a code: ja_JP.UTF-8, de_DE@euro or zh_CN_#Hans.
func withoutEncoding(code string) string {
	if end := strings.IndexAny(code, ".@#"); end >= 0 {
		code = code[:end]
	}
	return strings.Trim(strings.ReplaceAll(code, "_", "-"), "-")
}

// namesALanguage is false for a tag such as * or und-US, whose language x/text would guess.
func namesALanguage(tag language.Tag) bool {
	base, confidence := tag.Base()
	return confidence == language.Exact && base.String() != "mul"
}

// canonical replaces old and inclusive codes: iw with he, cmn with zh, and no with nb.
func canonical(tag language.Tag) language.Tag {
	tag, _ = language.All.Canonicalize(tag) // it fails only for a tag that Parse refuses
	if base, script, region := tag.Raw(); base.String() == "no" {
		tag, _ = language.Compose(language.MustParseBase("nb"), script, region)
	}
	return tag
}

// sameLanguageAndScript holds for one language in one script, whatever the region. A script that a tag leaves out is the likeliest.
func sameLanguageAndScript(a, b language.Tag) bool {
	baseA, _ := a.Base()
	baseB, _ := b.Base()
	scriptA, _ := a.Script()
	scriptB, _ := b.Script()
	return baseA == baseB && scriptA == scriptB
}

// NameOf is a language's name in English, for the console. If none is known, it is the code.
func NameOf(code string) string {
	tag, err := language.Parse(code)
	if err != nil {
		return code
	}
	if slices.Contains(Shipped, code) {
		return display.English.Tags().Name(tag)
	}
	base, script, region := tag.Raw()
	name := cmp.Or(display.English.Languages().Name(base), base.String())
	if script != (language.Script{}) {
		name += " (" + cmp.Or(display.English.Scripts().Name(script), script.String()) + ")"
	}
	if region != (language.Region{}) {
		name += " (" + cmp.Or(display.English.Regions().Name(region), region.String()) + ")"
	}
	return name
}

// NativeName is what a language's readers call it.
func NativeName(code string) string {
	if name, isShipped := shippedNames()[code]; isShipped {
		return name
	}
	// An added language shows the rest of its code, as in português (PT), to tell it from the one that we ship.
	base, variant, hasVariant := strings.Cut(code, "-")
	name := display.Self.Name(language.Make(cmp.Or(shippedLanguages().match(code), base)))
	switch {
	case name == "":
		return NameOf(code)
	case hasVariant:
		return name + " (" + variant + ")"
	}
	return name
}

// shippedNames are looked up once, as every page lists them.
var shippedNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for _, code := range Shipped {
		names[code] = display.Self.Name(language.Make(code))
	}
	return names
})

// The values of HTML's dir attribute.
const (
	leftToRight = "ltr"
	rightToLeft = "rtl"
)

var rightToLeftScripts = []string{"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}

func directionOf(tag language.Tag) string {
	if script, _ := tag.Script(); slices.Contains(rightToLeftScripts, script.String()) {
		return rightToLeft
	}
	return leftToRight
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

// languageSet is the languages that can be chosen.
type languageSet struct {
	codes   []string
	tags    []language.Tag
	matcher language.Matcher
}

var shippedLanguages = sync.OnceValue(func() *languageSet { return newLanguageSet(Shipped) })

func newLanguageSet(codes []string) *languageSet {
	set := &languageSet{codes: codes}
	for _, code := range codes {
		set.tags = append(set.tags, language.Make(code))
	}
	set.matcher = language.NewMatcher(set.tags)
	return set
}

// match returns the best code for a tag or an Accept-Language header, or "" if none fits.
func (set *languageSet) match(wanted string) string {
	if wanted == "" || slices.Contains(set.codes, wanted) {
		return wanted
	}
	for _, tag := range parseWanted(wanted) {
		if !namesALanguage(tag) {
			continue
		}
		tag = canonical(tag)
		if slices.Contains(set.codes, tag.String()) {
			return tag.String()
		}
		// x/text picks the script and the region. It would also give English for Swahili, ahead of the reader's next choice.
		if _, best, _ := set.matcher.Match(tag); sameLanguageAndScript(tag, set.tags[best]) {
			return set.codes[best]
		}
		// Whoever writes Nynorsk has learnt Bokmål too.
		if base, _ := tag.Base(); base.String() == "nn" {
			return "nb"
		}
	}
	return ""
}

// parseWanted gives the tags in order of preference. It reads each alone, so that one unknown code doesn't void the list.
func parseWanted(wanted string) []language.Tag {
	var tags []language.Tag
	weightOf := map[language.Tag]float32{}
	for item := range strings.SplitSeq(Shorten(wanted), ",") {
		code, _, _ := strings.Cut(item, ";")
		parsed, weights, _ := language.ParseAcceptLanguage(withoutEncoding(code) + item[len(code):])
		if len(parsed) == 1 {
			tags = append(tags, parsed[0])
			weightOf[parsed[0]] = max(weightOf[parsed[0]], weights[0])
		}
	}
	slices.SortStableFunc(tags, func(a, b language.Tag) int { return cmp.Compare(weightOf[b], weightOf[a]) })
	return tags
}
