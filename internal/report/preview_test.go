package report_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

// withRequests plays the same requests under any cooldown.
func withRequests(t *testing.T, cooldown string) installation {
	t.Helper()
	in := newInstallation(t)
	in.db.Set("cooldown=" + cooldown)
	dice := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		// Steps of five minutes, so that the real seconds that pass decide nothing.
		in.db.Advance(time.Duration(dice.IntN(3)) * 5 * time.Minute)
		person := dice.IntN(12)
		in.create(t, fmt.Sprint(person), fmt.Sprintf("box%d+%d@example.com", person%8, person))
	}
	return in
}

func TestPreviewReproducesRealDecisions(t *testing.T) {
	short, long := withRequests(t, "10m"), withRequests(t, "20m,1h,3h")
	current := func(in installation) *settings.Settings {
		return Must(in.settings.Current(t.Context(), ledger.DefaultApp))(t)
	}
	preview := func(of, under installation) report.Preview {
		return Must(of.reader.Preview(t.Context(), current(of), current(under)))(t)
	}
	for _, in := range []installation{short, long} {
		own := preview(in, in)
		Equal(t, "under its own settings", own, report.Preview{Requests: 200, Current: own.Current, Proposed: own.Current})
		in.db.Expect(fmt.Sprint(own.Current.Mails, own.Current.PeopleSuppressed),
			"SELECT count(outbox_event_id), count(DISTINCT user_id) FILTER (WHERE reason IS NOT NULL) FROM verification_resend_receipts")
	}
	longer, shorter := preview(short, long), preview(long, short)
	Equal(t, "what a longer cooldown would have done", longer.Proposed, shorter.Current)
	Equal(t, "what a shorter one would have done", shorter.Proposed, longer.Current)
	Equal(t, "the two differ", longer.Proposed.Mails < longer.Current.Mails, true)
}
