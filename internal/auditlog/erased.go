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

// Without takes a user's id, and anything like an address, out of the reason.
func (a Act) Without(userID string) Act {
	a.Reason = anyAddress.ReplaceAllLiteralString(withoutWord(a.Reason, userID), erased)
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

// RemoveFromNotes takes the addresses out of every reason and note that an operator has written, about whomever.
//
// Another erasure may change a note between this one's read and its write, which then changes nothing.
// So it reads the notes again until none of them names the addresses.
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

// withoutWord leaves the word where it is part of a longer one: user 7 is not in ticket 17734.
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

// continuesWord is false for a script with no letter case, such as Japanese, which may have no spaces between its words.
func continuesWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r)
}
