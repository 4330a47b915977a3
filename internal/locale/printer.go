package locale

import (
	"cmp"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"counterfoil/internal/text"
)

// Printer writes messages in one language.
type Printer struct {
	Language string
	// Base is the built-in language that supplies the messages that Language lacks. For a built-in language, it equals Language.
	Base string

	tag     language.Tag
	product string
	// layers are searched in order for a message: first the app's own messages, and last the built-in messages.
	layers []layer
}

type layer struct {
	tag      language.Tag
	messages Messages
	isOwn    bool
}

// Direction returns the language's writing direction, "ltr" or "rtl", for HTML's dir attribute.
func (p Printer) Direction() string { return directionOf(p.tag) }

// T returns the message with this id, with its placeholders filled in. pairs alternates placeholder names and values.
// {product} is filled in automatically.
func (p Printer) T(id string, pairs ...string) string {
	for _, l := range p.layers {
		if words := l.messages[id]; words != "" {
			return p.fill(l, words, pairs)
		}
	}
	// A page with one wrong phrase is better than an error.
	slog.Error("a message is missing", "id", id, "language", p.Language)
	return id
}

// Subject returns a mail's subject, with {code} filled in. If code is empty, it falls back to a subject that does not use {code}.
func (p Printer) Subject(id, code string) string {
	if code == "" {
		needsCode := func(l layer) bool { return l.hasCodeIn(id) }
		p.layers = slices.DeleteFunc(slices.Clone(p.layers), needsCode)
	}
	return p.T(id, "code", code)
}

func (l layer) hasCodeIn(id string) bool { return strings.Contains(l.messages[id], codePlaceholder) }

// IsOwn reports whether the app has replaced the message with this id by its own text.
func (p Printer) IsOwn(id string) bool {
	return slices.ContainsFunc(p.layers, func(l layer) bool { return l.isOwn && l.messages[id] != "" })
}

// Unfilled returns a message as it is written, with its placeholders.
func (p Printer) Unfilled(id string) string {
	unit, isPlural := unitOf(id)
	for _, l := range p.layers {
		if words := l.messages[id]; words != "" {
			return words
		}
		if words := l.messages[unit+"."+otherForm]; isPlural && words != "" {
			return words
		}
	}
	return ""
}

// These invisible Unicode characters control the direction of bidirectional text.
const (
	leftToRightMark    = "\u200E"
	leftToRightIsolate = "\u2066"
	endOfIsolate       = "\u2069"
)

// Address wraps an email address in direction marks if the language is written right to left, so that its parts are not reordered.
func (p Printer) Address(address string) string {
	if p.Direction() == leftToRight {
		return address
	}
	return leftToRightMark + address + leftToRightMark
}

// fill replaces the placeholders in a message. It makes a single pass, so braces inside a value are not treated as placeholders.
func (p Printer) fill(from layer, words string, pairs []string) string {
	if strings.Contains(words, "{") {
		words = placeholder.ReplaceAllStringFunc(words, func(found string) string { return p.valueOf(found, pairs) })
	}
	if from.tag != p.tag && directionOf(from.tag) == leftToRight && p.Direction() == rightToLeft {
		// Isolate left-to-right fallback text. Otherwise an English sentence on a Persian page shows its full stop at the wrong end.
		return leftToRightIsolate + words + endOfIsolate
	}
	return words
}

func (p Printer) valueOf(found string, pairs []string) string {
	if found == productPlaceholder {
		return p.product
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == strings.Trim(found, "{}") {
			return pair[1]
		}
	}
	return found
}

var units = []string{"days", "hours", "minutes", "seconds"}

// otherForm is the plural form that is used when a language's messages lack the form that a number needs.
const otherForm = "other"

// formNames are Unicode's names for the plural forms, indexed by x/text's plural.Form.
var formNames = []string{plural.Other: otherForm, plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many"}

func formOf(tag language.Tag, n int) string {
	return formNames[plural.Cardinal.MatchPlural(tag, n, 0, 0, 0, 0)]
}

// unitOf returns the time unit in the id of a plural message, such as "days" for "days.one". isPlural is false for any other id.
func unitOf(id string) (unit string, isPlural bool) {
	unit, form, _ := strings.Cut(id, ".")
	return unit, slices.Contains(units, unit) && slices.Contains(formNames, form)
}

// examplesOf maps each of a language's plural forms to the smallest positive number that uses it. No form first appears above 100.
func examplesOf(tag language.Tag) map[string]int {
	examples := map[string]int{}
	for n := 100; n >= 1; n-- {
		examples[formOf(tag, n)] = n
	}
	return examples
}

// coversSeveralNumbers reports whether a language uses a plural form for more than one positive number. English uses "one"
// only for 1, but Russian also for 21, and Slovenian for 101. The form "other" stands in for any form that is missing.
func coversSeveralNumbers(code, form string) bool {
	tag, numbers := language.Make(code), 0
	for n := 1; n <= 200; n++ {
		if formOf(tag, n) == form {
			numbers++
		}
	}
	return numbers > 1 || form == otherForm
}

// pluralIDs returns a time unit's message ids, such as "days.one", for every plural form that a language needs. The form "other" is always
// included, and comes last.
func pluralIDs(unit, code string) (ids []string) {
	examples := examplesOf(language.Make(code))
	for _, form := range formNames {
		if examples[form] > 0 && form != otherForm {
			ids = append(ids, unit+"."+form)
		}
	}
	return append(ids, unit+"."+otherForm)
}

var unitIDs = map[time.Duration]string{text.Day: "days", time.Hour: "hours", time.Minute: "minutes", time.Second: "seconds"}

// Lifetime formats a duration without rounding it, as in "90 minutes" or "24 hours 30 minutes".
func (p Printer) Lifetime(d time.Duration) string {
	var words []string
	for _, part := range text.SplitDuration(d) {
		words = append(words, p.count(unitIDs[part.Unit], part.Count))
	}
	if p.Base == "ar" {
		return strings.Join(words, " و") // Arabic needs its "and" between the parts
	}
	return strings.Join(words, " ")
}

// LifetimeInOneUnit formats a duration in the largest unit that divides it, as in "1470 minutes".
func (p Printer) LifetimeInOneUnit(d time.Duration) string {
	whole := text.InOneUnit(d)
	return p.count(unitIDs[whole.Unit], whole.Count)
}

// Wait formats a remaining waiting time. It rounds up, so that a person who waits that long has waited long enough.
func (p Printer) Wait(d time.Duration) string {
	switch {
	case d > 2*time.Hour:
		return p.count("hours", divideUp(d, time.Hour))
	case d > 2*time.Minute:
		return p.count("minutes", divideUp(d, time.Minute))
	}
	return p.count("seconds", divideUp(d, time.Second))
}

// WaitForms returns the messages that the page's countdown script needs, by unit and then by plural form, with {count} not filled in.
func (p Printer) WaitForms() map[string]map[string]string {
	examples := examplesOf(p.tag)
	examples[otherForm] = cmp.Or(examples[otherForm], 100)
	byUnit := map[string]map[string]string{"hours": {}, "minutes": {}, "seconds": {}}
	for unit, forms := range byUnit {
		for form, n := range examples {
			forms[form] = p.unitFor(unit, n)
		}
	}
	return byUnit
}

// divideUp returns how many units d has, rounded up.
func divideUp(d, unit time.Duration) int { return int((d + unit - 1) / unit) }

func (p Printer) count(unit string, n int) string {
	return p.unitFor(unit, n, "count", strconv.Itoa(n))
}

// unitFor returns the message for a time unit, such as "days", in the plural form for n. The message may come from a fallback language, in
// which case that language's plural rules apply.
func (p Printer) unitFor(unit string, n int, pairs ...string) string {
	for _, l := range p.layers {
		if words := cmp.Or(l.messages[unit+"."+formOf(l.tag, n)], l.messages[unit+"."+otherForm]); words != "" {
			return p.fill(l, words, pairs)
		}
	}
	return unit
}
