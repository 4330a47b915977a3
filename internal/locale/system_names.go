package locale

// Apps pass on whatever their platform calls a locale, which is often not a language tag.

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/language"
)

var (
	// encoding matches the parts of a POSIX locale that say nothing about the language, as in de_DE.ISO-8859-15@euro.
	encoding = regexp.MustCompile(`\.[^@]*|@euro$`)
	// android matches the prefixes in Android's names, as in b+sr+Latn and zh-rTW.
	android = regexp.MustCompile(`^b\+|[-_]r([A-Z]{2})$`)
	// hidesLanguage matches a name whose second part language.Parse would take for the language, as in de-Sie and sr-ije.
	hidesLanguage = regexp.MustCompile(`(?i)^[a-z]+-[a-z]{3}\b`)
	// oldNames are names from .NET and Java that follow no rule.
	oldNames = map[string]string{"zh-chs": "zh-Hans", "zh-cht": "zh-Hant", "no-no-ny": "nn-NO"}
	// scriptModifiers are the modifiers by which a POSIX locale names a script, as in sr_RS@latin.
	scriptModifiers = map[string]string{
		"latin": "Latn", "ijekavianlatin": "Latn", "iqtelif": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva", "arabic": "Arab",
	}
)

// toTag turns a locale's name, such as sr_RS.UTF-8@latin, zh_HK_#Hans or nl_NL_formal, into a tag of language, script and
// region. hasMore is true if the name says more than those three, such as "formal". The tag may still be invalid.
func toTag(name string) (tag string, hasMore bool) {
	name = android.ReplaceAllString(encoding.ReplaceAllString(strings.TrimSpace(name), ""), "-$1")
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_@#+", r) })
	tag = strings.Join(parts, "-")
	tag = cmp.Or(oldNames[strings.ToLower(tag)], tag)
	parsed, err := language.Parse(tag)
	isPlainTag := err == nil && len(parsed.Variants()) == 0 && len(parsed.Extensions()) == 0
	isChinese := strings.HasPrefix(strings.ToLower(tag), "zh-") // in zh-yue and zh-cmn, the second part really is the language
	if isPlainTag && (isChinese || !hidesLanguage.MatchString(tag)) || len(parts) < 2 {
		return tag, false
	}
	return fromParts(parts[0], parts[1:])
}

// fromParts is toTag for a name whose script and region may come in any order, among other parts.
func fromParts(base string, rest []string) (tag string, hasMore bool) {
	var script, region string
	for _, part := range rest {
		// A single letter begins an extension, such as u-ca-japanese, whose parts could be mistaken for a region or a script.
		if len(part) == 1 {
			hasMore = true
			break
		}
		if found, err := language.ParseScript(cmp.Or(scriptModifiers[strings.ToLower(part)], part)); err == nil && script == "" {
			script = "-" + found.String()
		} else if found, err := language.ParseRegion(part); err == nil && region == "" {
			region = "-" + found.String()
		} else {
			hasMore = true
		}
	}
	// Java adds the script even where it is the usual one. Leave it out there, so that zh_CN_#Hans is the same language as zh_CN.
	if usual, _ := language.Make(base + region).Script(); script == "-"+usual.String() {
		script = ""
	}
	return base + script + region, hasMore
}
