package auditlog

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"counterfoil/internal/postgres"
)

const erased = "(erased)"

var anyAddress = regexp.MustCompile(`\S+@\S+`)

// Without returns a copy of the act whose reason has "(erased)" in place of userID and of anything that looks like an email address.
func (a Act) Without(userID string) Act {
	a.Reason = anyAddress.ReplaceAllLiteralString(withoutWord(a.Reason, userID), erased)
	return a
}

// WithoutAddresses returns a copy of the act for the entries of many people. Its reason names no email address, because each of
// those people can get their entries in an export, and because an erasure could miss the entries that are still to be written.
func (a Act) WithoutAddresses() Act {
	a.Reason = anyAddress.ReplaceAllLiteralString(a.Reason, "…")
	return a
}

// ErasedAddresses are the spellings of the addresses that an erasure takes out of free text. Letter case is ignored.
type ErasedAddresses []string

// AppearIn reports whether a text names any of the addresses.
func (addresses ErasedAddresses) AppearIn(text string) bool {
	return addresses.removeFrom(text) != text
}

func (addresses ErasedAddresses) removeFrom(text string) string {
	lowerText := strings.ToLower(text)
	for _, spelling := range addresses {
		if strings.Contains(lowerText, strings.ToLower(spelling)) {
			text = withoutWord(text, spelling)
		}
	}
	return text
}

// RemoveFromNotes removes the addresses from every reason and note that operators have written, including notes about other people.
//
// A concurrent erasure may rewrite a note after this function has read it, and then this function's update matches no row.
// It therefore reads the notes again until none of them contains the addresses.
func (addresses ErasedAddresses) RemoveFromNotes(ctx context.Context, tx *postgres.Tx) error {
	for isNamed := true; isNamed; {
		notes, err := tx.NotesWithAddresses(ctx)
		if err != nil {
			return fmt.Errorf("read the operators' notes that name an address: %w", err)
		}
		isNamed = false
		for _, note := range notes {
			rewritten := addresses.removeFrom(note)
			if rewritten == note {
				continue
			}
			isNamed = true
			if err := tx.NotesRewrite(ctx, rewritten, note); err != nil {
				return fmt.Errorf("take an erased address out of a note: %w", err)
			}
		}
	}
	return nil
}

// withoutWord replaces each whole-word occurrence of word in reason with "(erased)", ignoring letter case. A match inside
// a longer word is kept, so erasing user 7 does not change "ticket 17734".
func withoutWord(reason, word string) string {
	var kept strings.Builder
	from := 0
	for _, match := range regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)).FindAllStringIndex(reason, -1) {
		before, _ := utf8.DecodeLastRuneInString(reason[:match[0]])
		after, _ := utf8.DecodeRuneInString(reason[match[1]:])
		if continuesWord(before) || continuesWord(after) {
			continue
		}
		kept.WriteString(reason[from:match[0]] + erased)
		from = match[1]
	}
	return kept.String() + reason[from:]
}

// continuesWord reports whether r, next to a match, makes the match part of a longer word. Letters of scripts without
// letter case, such as Japanese, do not count, because those scripts may have no spaces between words.
func continuesWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r)
}
