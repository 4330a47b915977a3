package locale

// Units of time, in the plural form that a language needs for each number.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

var units = []string{"days", "hours", "minutes", "seconds"}

// otherForm stands in for any form that a language's messages leave out.
const otherForm = "other"

// formNames are Unicode's, in the order of their numbers in x/text.
var formNames = []string{plural.Other: otherForm, plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many"}

func formOf(tag language.Tag, n int) string {
	return formNames[plural.Cardinal.MatchPlural(tag, n, 0, 0, 0, 0)]
}

// unitOf returns days for the id days.one.
func unitOf(id string) (unit string, isPlural bool) {
	unit, form, _ := strings.Cut(id, ".")
	return unit, slices.Contains(units, unit) && slices.Contains(formNames, form)
}

// examplesOf gives each of a language's forms the least count that takes it. No rule begins a form after 100.
func examplesOf(tag language.Tag) map[string]int {
	examples := map[string]int{}
	for n := 100; n >= 1; n-- {
		examples[formOf(tag, n)] = n
	}
	return examples
}

// pluralIDs has an id for each form that a language needs, and for the form other, which comes last.
func pluralIDs(unit, code string) (ids []string) {
	examples := examplesOf(language.Make(code))
	for _, form := range formNames {
		if examples[form] > 0 && form != otherForm {
			ids = append(ids, unit+"."+form)
		}
	}
	return append(ids, unit+"."+otherForm)
}

// Lifetime spells a duration in the largest unit that divides it, so that nothing is rounded.
// One day is spelt as 24 hours.
func (p Printer) Lifetime(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return p.count("days", int(d/day))
	case d%time.Hour == 0:
		return p.count("hours", int(d/time.Hour))
	case d%time.Minute == 0:
		return p.count("minutes", int(d/time.Minute))
	}
	return p.count("seconds", int(d/time.Second))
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

// WaitForms is for the script that goes on from Wait. It has each unit's words by plural form, with {count} left in.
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

// unitFor goes by each layer's own rules, since the last may be in another language.
func (p Printer) unitFor(unit string, n int, pairs ...string) string {
	for _, l := range p.layers {
		if words := cmp.Or(l.messages[unit+"."+formOf(l.tag, n)], l.messages[unit+"."+otherForm]); words != "" {
			return p.fill(l, words, pairs)
		}
	}
	return unit
}
