package admin

import (
	"strings"
	"testing"

	"counterfoil/internal/report"
)

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"", "1_" + strings.Repeat("ab", 16), "-1_00", "99999999999999999999_", "_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		parsed, err := parseCursor(typed)
		if err != nil {
			return
		}
		if again, err := parseCursor(formatCursor(parsed)); err != nil || !again.At.Equal(parsed.At) || again.ID != parsed.ID || parsed.At.After(report.Newest.At) {
			t.Fatalf("%q gave %v, and then %v, %v", typed, parsed, again, err)
		}
	})
}

func FuzzCellCannotRun(f *testing.F) {
	for _, seed := range []string{"=1+1", " @SUM(A1)", "a;-2", "\t+1", "plain"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for part := range strings.SplitSeq(textCell(value), ";") {
			if strings.IndexAny(strings.TrimLeft(part, " \t\r\n"), "=+-@") == 0 {
				t.Fatalf("%q gave the cell %q", value, part)
			}
		}
	})
}
