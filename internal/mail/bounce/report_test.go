package bounce

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

const (
	quotedID = "3f0e8a52-7c1d-4b6a-9e47-5d2c81b9a6f3"
	report   = `Content-Type: multipart/report; boundary=b

--b
Content-Type: text/plain
Content-Transfer-Encoding: quoted-printable

We could not deliver <3f0e8a52-7c1d-4b6a-=
9e47-5d2c81b9a6f3@example.com>.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; relay.example

Action: failed
Status: 5.1.1
--b--
`
)

func changed(from, to string) string { return strings.ReplaceAll(report, from, to) }

// reports has the kind of event that each report gives, or "" for none.
var reports = map[string]ledger.ReportKind{
	report:                "hard_bounce",
	changed("\n", "\r\n"): "hard_bounce",
	changed("\n", "\r"):   "hard_bounce",
	"\ufeff" + report:     "hard_bounce",
	"From MAILER-DAEMON Thu Jan  1 00:00:00 2026\n" + report:                 "hard_bounce",
	changed("Action: failed", "ACTION:\n Failed (for good)"):                 "hard_bounce",
	changed("5.1.1", "5.0.0\nDiagnostic-Code: smtp; 550 5.1.1 no such user"): "hard_bounce",
	changed("--b--\n", ""):                          "hard_bounce",
	changed("5.1.1", "5.2.2"):                       "soft_bounce",
	changed("5.1.1", "5.0.0"):                       "soft_bounce",
	changed("failed", "delayed"):                    "",
	changed("message/delivery-status", "text/html"): "",
}

func TestReportIsReadHoweverItWasSaved(t *testing.T) {
	for raw, want := range reports {
		events, err := ParseReport([]byte(raw))
		if err != nil {
			t.Errorf("got %v from:\n%s", err, raw)
			continue
		}
		if want == "" {
			if len(events) > 0 {
				t.Errorf("got %v; want no event from:\n%s", events, raw)
			}
			continue
		}
		if len(events) != 1 || events[0].Kind != want || !slices.Contains(events[0].IDs, uuid.MustParse(quotedID)) {
			t.Errorf("got %v; want one %s that quotes %s from:\n%s", events, want, quotedID, raw)
		}
	}
}

func FuzzParseReport(f *testing.F) {
	for raw := range reports {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		events, err := ParseReport(raw)
		if len(events) == 0 {
			return
		}
		if err != nil || len(events) > 1 {
			t.Fatalf("got %v, %v; want one event and no error", events, err)
		}
		if !slices.Contains(ledger.ReportKinds, events[0].Kind) {
			t.Fatalf("the kind %q is unknown", events[0].Kind)
		}
		if len(events[0].IDs) > maxQuotedIDs {
			t.Fatalf("the event has %d ids", len(events[0].IDs))
		}
	})
}
