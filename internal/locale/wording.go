package locale

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"golang.org/x/text/language"
)

// Wording is an app's languages: ours, with its own messages on top, and those that it has added.
type Wording struct {
	product   string
	own       map[string]func() Messages
	languages func() *languageSet
}

// NewWording takes an app's stored messages, by language. It reads a language's when that is first needed.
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

// With returns the wording as it would be with these as the app's own messages in a language. It is for an editor:
// a language that it adds is not offered to readers.
func (w *Wording) With(code string, messages Messages) *Wording {
	changed := *w
	changed.own = maps.Clone(w.own)
	changed.own[code] = func() Messages { return messages }
	return &changed
}

// Languages returns the codes of our languages and of those that the app has added. The caller must not change the list.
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

// In returns a language's printer. If the app has no such language, it is the nearest one's, or else the default's.
func (w *Wording) In(code string) Printer { return w.Exactly(cmp.Or(w.Match(code), Default)) }

// Exactly returns the printer for this very code, even if the app is yet to add the language.
func (w *Wording) Exactly(code string) Printer {
	p := w.Fallback(code)
	if w.HasOwn(code) {
		p.layers = slices.Insert(p.layers, 0, layer{tag: p.tag, messages: w.own[code](), isOwn: true})
	}
	return p
}

// Fallback prints what a language's readers get where the app has no message of its own in it: ours.
// For an added language it is the nearest that we ship, or else English, as the app has that.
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

// Differences leaves out the messages that say what the fallback says, so that those follow our later corrections.
// A unit's plural forms stay or go together.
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

// Edited returns the app's own messages in a language after these edits. An edit that is empty, or says what the
// fallback says, takes its message out. The others stay as they are, since a regional file may repeat the fallback on purpose.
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

// groupOf gives a plural form its unit, and any other message its own id.
func groupOf(id string) string {
	if unit, isPlural := unitOf(id); isPlural {
		return unit
	}
	return id
}
