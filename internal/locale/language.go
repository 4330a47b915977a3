// Package locale chooses a reader's language, and provides the text of the public pages and the mail in that language. An
// app's own messages override the built-in messages.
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

// Default is the language for readers who ask for no language that we have. All other languages are translated from it.
const Default = "en"

// Shipped lists the codes of the built-in languages, the default first. Each has a file in messages/.
var Shipped = []string{
	Default, "ar", "cs", "da", "de", "es", "fi", "fr", "he", "hi", "id", "it",
	"ja", "ko", "nb", "nl", "pl", "pt", "ru", "sv", "tr", "uk", "zh-Hans", "zh-Hant",
}

// ParseCode returns the canonical form of a language code, such as "pt-PT" for "pt_pt", and "nb" for "no" (Norwegian).
// It refuses a variant such as de_DE_formal, whose messages would otherwise replace those of de-DE.
func ParseCode(typed string) (string, error) {
	plain, hasMore := toTag(text.Trim(typed))
	tag, err := language.Parse(plain)
	if err != nil || !namesALanguage(tag) {
		return "", fmt.Errorf("%q is not a language's code, such as it, sw or pt-PT", text.Line(typed))
	}
	if hasMore {
		return "", fmt.Errorf(
			"%q is a variant of %s, and a language's code has only a script and a region: use %[2]s if that is meant",
			text.Line(typed), tag)
	}
	base, script, region := canonical(tag).Raw()
	tag, _ = language.Compose(base, script, region) // it leaves out the parts that are empty
	// If the code is equivalent to a built-in code, as "zh" is to "zh-Hans", use the built-in code. Otherwise it would become a separate
	// language, and hide the built-in translation from some readers.
	for _, code := range Shipped {
		if region == (language.Region{}) && sameLanguageAndScript(tag, language.Make(code)) {
			return code, nil
		}
	}
	return tag.String(), nil
}

// namesALanguage reports whether a tag names a specific language. It is false for "*" and "und-US", whose language the x/text library would
// guess.
func namesALanguage(tag language.Tag) bool {
	base, confidence := tag.Base()
	return confidence == language.Exact && base.String() != "mul"
}

// canonical replaces deprecated and equivalent language codes with the codes that we use: "iw" with "he", "cmn" with "zh", and "no" with
// "nb".
func canonical(tag language.Tag) language.Tag {
	tag, _ = language.All.Canonicalize(tag) // it fails only for a tag that Parse refuses
	if base, script, region := tag.Raw(); base.String() == "no" {
		tag, _ = language.Compose(language.MustParseBase("nb"), script, region)
	}
	return tag
}

// sameLanguageAndScript reports whether two tags have the same language and script, ignoring the region. A tag with no
// script is taken to have its most likely script.
func sameLanguageAndScript(a, b language.Tag) bool {
	baseA, _ := a.Base()
	baseB, _ := b.Base()
	scriptA, _ := a.Script()
	scriptB, _ := b.Script()
	return baseA == baseB && scriptA == scriptB
}

// NameOf returns a language's name in English, for the console. It returns the code if no name is known.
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

// NativeName returns a language's name in that language, such as "Deutsch" for "de".
func NativeName(code string) string {
	if name, isShipped := shippedNames()[code]; isShipped {
		return name
	}
	// For a language that an app added, show the rest of its code, as in "português (PT)", to tell it from the built-in one.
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

// shippedNames returns the native names of the built-in languages. They are computed once, because every page lists them.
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

// maxWanted limits an Accept-Language header, in bytes. It fits about twenty languages with weights, and browsers send only a few.
const maxWanted = 256

// Shorten cuts an Accept-Language header to at most maxWanted bytes, at a comma. This limits the time and memory spent on parsing it.
func Shorten(wanted string) string {
	if len(wanted) <= maxWanted {
		return wanted
	}
	return wanted[:max(strings.LastIndexByte(wanted[:maxWanted], ','), 0)]
}

// languageSet is a set of languages that readers can choose from.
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

// match returns the code in the set that best fits a language tag or an Accept-Language header, or "" if none fits.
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
		// Let x/text choose the script and the region, but reject a match in another language. It would otherwise answer Swahili
		// with English, ahead of the reader's next choice.
		if _, best, _ := set.matcher.Match(tag); sameLanguageAndScript(tag, set.tags[best]) {
			return set.codes[best]
		}
		// Readers of Norwegian Nynorsk (nn) also read Bokmål (nb).
		if base, _ := tag.Base(); base.String() == "nn" {
			return "nb"
		}
	}
	return ""
}

// parseWanted returns the tags of an Accept-Language header, most preferred first. It parses each item separately, so that
// one unknown code does not invalidate the whole header.
func parseWanted(wanted string) []language.Tag {
	var tags []language.Tag
	weightOf := map[language.Tag]float32{}
	for item := range strings.SplitSeq(Shorten(wanted), ",") {
		code, _, _ := strings.Cut(item, ";")
		tag, _ := toTag(code)
		parsed, weights, _ := language.ParseAcceptLanguage(tag + item[len(code):])
		if len(parsed) == 1 {
			tags = append(tags, parsed[0])
			weightOf[parsed[0]] = max(weightOf[parsed[0]], weights[0])
		}
	}
	slices.SortStableFunc(tags, func(a, b language.Tag) int { return cmp.Compare(weightOf[b], weightOf[a]) })
	return tags
}
