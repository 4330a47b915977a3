package report

import (
	"time"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// Cursor names a row of a list. Lists are newest first, so the next page has the rows before it.
type Cursor struct {
	At time.Time
	ID uuid.UUID
}

// Newest is the cursor of a list's first page.
var Newest = Cursor{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

// Filter chooses a page of a list. A list ignores the fields that it has no use for, and an empty field matches all.
type Filter struct {
	Before Cursor
	Size   int

	Since time.Time
	// Address is folded, as addresses are compared.
	Address      string
	Verification *uuid.UUID
	// State is a receipt's decision, a command's status, or a token's or a mail's state.
	State  string
	Reason string

	// These are for mails. Relay is any part of a relay's name, in lower case.
	Cause  ledger.Cause
	Relay  string
	Domain string

	// These are for the audit log. Actor is any part of one, in lower case.
	Action string
	Actor  string
}

// rowsToFetch is one more than fit the page, to learn whether another page follows.
func (f Filter) rowsToFetch() int { return f.Size + 1 }

// Page is a part of a list.
type Page[Row any] struct {
	Rows []Row
	// Older leads to the next page. It is nil on the last.
	Older *Cursor
}

func pageOf[Row any](rows []Row, f Filter, cursorOf func(Row) Cursor) Page[Row] {
	if len(rows) <= f.Size {
		return Page[Row]{Rows: rows}
	}
	return Page[Row]{Rows: rows[:f.Size], Older: new(cursorOf(rows[f.Size-1]))}
}

// chosen is a filter's value for SQL, where null matches all.
func chosen[Word ~string](value string) *Word {
	if value == "" {
		return nil
	}
	return new(Word(value))
}
