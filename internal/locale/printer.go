package locale

import (
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// Printer writes messages in one language.
type Printer struct {
	Language string
	// Base is the language of ours that fills its gaps. For one that we ship, it is the same.
	Base string

	tag     language.Tag
	product string
	// layers are asked for a message in order: the app's own, and last ours.
	layers []layer
}

type layer struct {
	tag      language.Tag
	messages Messages
	isOwn    bool
}

// Direction is ltr or rtl, for HTML's dir attribute.
func (p Printer) Direction() string { return directionOf(p.tag) }

// T returns the message with this id. Pairs of a placeholder's name and its value follow. {product} needs none.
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

// Subject is T for a mail's subject. For a mail with no code, it passes over a subject that needs one.
func (p Printer) Subject(id, code string) string {
	if code == "" {
		needsCode := func(l layer) bool { return l.hasCodeIn(id) }
		p.layers = slices.DeleteFunc(slices.Clone(p.layers), needsCode)
	}
	return p.T(id, "code", code)
}

func (l layer) hasCodeIn(id string) bool { return strings.Contains(l.messages[id], codePlaceholder) }

// IsOwn reports whether the app has its own words for a message.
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

// These are invisible, and tell a program which way the text between them runs.
const (
	leftToRightMark    = "\u200E"
	leftToRightIsolate = "\u2066"
	endOfIsolate       = "\u2069"
)

// Address keeps an email address in one piece in a sentence that runs right to left.
func (p Printer) Address(address string) string {
	if p.Direction() == leftToRight {
		return address
	}
	return leftToRightMark + address + leftToRightMark
}

// fill makes one pass, so that braces in a value stay as they are.
func (p Printer) fill(from layer, words string, pairs []string) string {
	if strings.Contains(words, "{") {
		words = placeholder.ReplaceAllStringFunc(words, func(found string) string { return p.valueOf(found, pairs) })
	}
	if from.tag != p.tag && directionOf(from.tag) == leftToRight && p.Direction() == rightToLeft {
		// An English sentence on a Persian page would otherwise begin with its full stop.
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
