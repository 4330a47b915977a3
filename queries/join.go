package queries

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
)

// joinable are the inserts of one row that a send makes, in the order that their foreign keys need.
var joinable = []string{
	userInsert, verificationInsert, reminderInsert, tokenInsert, outboxInsert, sendInsert, jobInsert, commandInsert, receiptInsert,
}

// JoinInserts makes one statement of all inserts into a table, since starting a statement costs more than adding a row to it.
// They move to the end of the batch, so no other statement in it may need their rows.
func (b *Batch) JoinInserts() {
	all := b.QueuedQueries
	b.QueuedQueries = slices.DeleteFunc(slices.Clone(all), func(q *pgx.QueuedQuery) bool { return slices.Contains(joinable, q.SQL) })
	for _, insert := range joinable {
		var arguments []any
		rows := 0
		for _, q := range all {
			if q.SQL == insert {
				arguments = append(arguments, q.Arguments...)
				rows++
			}
		}
		if rows > 0 {
			b.Queue(joinedInsert{insert, rows}.text(), arguments...)
		}
	}
}

type joinedInsert struct {
	insert string
	rows   int
}

// joinedTexts has the text of each joinedInsert that was used. A group's size is bounded, so they are few.
var joinedTexts sync.Map

func (j joinedInsert) text() string {
	text, isKnown := joinedTexts.Load(j)
	if !isKnown {
		text, _ = joinedTexts.LoadOrStore(j, withRows(j.insert, j.rows))
	}
	return text.(string)
}

var parameter = regexp.MustCompile(`\$\d+`)

// withRows repeats the row of an insert whose parameters come once each, in order: ($1, $2), ($3, $4).
func withRows(insert string, rows int) string {
	head, row, _ := strings.Cut(insert, "VALUES")
	next := 0
	values := parameter.ReplaceAllStringFunc(strings.Join(slices.Repeat([]string{row}, rows), ","), func(string) string {
		next++
		return fmt.Sprint("$", next)
	})
	return head + "VALUES" + values
}
