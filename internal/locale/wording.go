package locale

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"golang.org/x/text/language"
)

// Wording holds an app's messages in all of its languages: the built-in languages with the app's overrides, and any that it has added.
type Wording struct {
	product   string
	own       map[string]func() Messages
	languages func() *languageSet
}

// NewWording returns the wording for an app's stored messages, which are keyed by language code. Each language is parsed on first use.
func NewWording(product string, stored map[string]string) *Wording {
	w := &Wording{product: product, own: map[string]func() Messages{}, languages: shippedLanguages}
	var added []string
	for _, code := range slices.Sorted(maps.Keys(stored)) {
		w.own[code] = sync.OnceValue(func() Messages { return Decode(stored[code]) })
		if !slices.Contains(Shipped, code) {
			added = append(added, code)
		}
	}
	if len(added) > 0 {
		w.languages = sync.OnceValue(func() *languageSet { return newLanguageSet(slices.Concat(Shipped, added)) })
	}
	return w
}

// With returns a copy of the wording in which the given messages replace the app's own for one language. It is for previewing an edit, so a
// language that it adds is not offered to readers.
func (w *Wording) With(code string, messages Messages) *Wording {
	changed := *w
	changed.own = maps.Clone(w.own)
	changed.own[code] = func() Messages { return messages }
	return &changed
}

// Languages returns the codes of the built-in languages and of the languages that the app has added. The caller must not
// change the list.
func (w *Wording) Languages() []string { return w.languages().codes }

// Has reports whether the app has a language of exactly this code.
func (w *Wording) Has(code string) bool { return shipped[code] != nil || w.HasOwn(code) }

// HasOwn reports whether the app has messages of its own in a language.
func (w *Wording) HasOwn(code string) bool { return w.own[code] != nil }

// Own returns a copy of the app's own messages in a language.
func (w *Wording) Own(code string) Messages {
	if !w.HasOwn(code) {
		return Messages{}
	}
	return maps.Clone(w.own[code]())
}

// Match tries each tag or Accept-Language header in turn, and returns the first language that fits, or "".
func (w *Wording) Match(wanted ...string) string {
	for _, list := range wanted {
		if code := w.languages().match(list); code != "" {
			return code
		}
	}
	return ""
}

// In returns the printer of translated messages for a language. If the app lacks that language, it uses the closest match, or else the
// default language.
func (w *Wording) In(code string) Printer { return w.Exactly(cmp.Or(w.Match(code), Default)) }

// Exactly returns the printer of translated messages for exactly this language code, even if the app has not added it yet.
func (w *Wording) Exactly(code string) Printer {
	p := w.Fallback(code)
	if w.HasOwn(code) {
		p.layers = slices.Insert(p.layers, 0, layer{tag: p.tag, messages: w.own[code](), isOwn: true})
	}
	return p
}

// Fallback returns a printer of translated messages that ignores the app's own messages in this language. For a built-in language, it
// prints the built-in text. For an added language, it prints the closest built-in language, or else English, including the app's overrides
// there.
func (w *Wording) Fallback(code string) Printer {
	base := cmp.Or(shippedLanguages().match(code), Default)
	p := Printer{Language: code, Base: base, tag: language.Make(code), product: w.product}
	baseTag := language.Make(base)
	if base != code && w.HasOwn(base) {
		p.layers = append(p.layers, layer{tag: baseTag, messages: w.own[base](), isOwn: true})
	}
	p.layers = append(p.layers, layer{tag: baseTag, messages: shipped[base]()})
	return p
}

// Differences returns only the messages that differ from the language's fallback text. The rest are not stored, so they pick up later
// corrections to the built-in text. The plural forms of a time unit, such as "days", are kept or dropped together.
func (w *Wording) Differences(code string, messages Messages) Messages {
	fallback := w.Fallback(code)
	differs := map[string]bool{}
	for id, words := range messages {
		if words != fallback.Unfilled(id) {
			differs[groupOf(id)] = true
		}
	}
	kept := maps.Clone(messages)
	maps.DeleteFunc(kept, func(id, _ string) bool { return !differs[groupOf(id)] })
	return kept
}

// Edited returns the app's own messages in a language after applying edits. An edit that is empty, or equal to the
// fallback text, removes the app's message. Unedited messages are kept even if they equal the fallback, because a regional
// file may repeat it on purpose.
func (w *Wording) Edited(code string, edits Messages) Messages {
	isEdited := map[string]bool{}
	for id := range edits {
		isEdited[groupOf(id)] = true
	}
	now, fallback := w.Exactly(code), w.Fallback(code)
	edited := Messages{}
	for _, section := range SectionsOf(code) {
		for _, id := range section.IDs {
			if words, isGiven := edits[id]; isGiven {
				edited[id] = cmp.Or(words, fallback.Unfilled(id))
			} else if isEdited[groupOf(id)] {
				edited[id] = now.Unfilled(id)
			}
		}
	}
	own := w.Own(code)
	maps.DeleteFunc(own, func(id, _ string) bool { return isEdited[groupOf(id)] })
	maps.Copy(own, w.Differences(code, edited))
	return own
}

// groupOf returns the time unit in the id of a plural message, such as "days" for "days.one". It returns any other id unchanged.
func groupOf(id string) string {
	if unit, isPlural := unitOf(id); isPlural {
		return unit
	}
	return id
}
