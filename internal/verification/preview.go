package verification

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// PreviewPeriod is how far back a preview replays.
const PreviewPeriod = 7 * 24 * time.Hour

// Preview compares what the period's presses got with what they would get under other settings.
type Preview struct {
	Presses      int
	Actual, Then Totals
	// Changed counts the presses whose decision or reason would differ.
	Changed int
}

// Totals count mails, and the people who had a press refused by a cooldown or a budget.
type Totals struct{ Mails, PeopleRefused int }

// Preview replays the last week's presses through Decide.
func (s *Service) Preview(ctx context.Context, proposed *settings.Settings) (Preview, error) {
	now, err := s.DB.Now(ctx)
	if err != nil {
		return Preview{}, err
	}
	r := replayer{
		proposed: proposed, since: now.Add(-PreviewPeriod),
		lastMail: map[string]Facts{}, mailbox: map[string][]time.Time{}, extraMails: map[uuid.UUID]int{},
		refused: map[uuid.UUID]bool{}, wouldRefuse: map[uuid.UUID]bool{},
	}
	// From a day earlier, so that the first presses meet the budgets that they really met.
	page := queries.PressesAfterParams{AfterTime: r.since.Add(-24 * time.Hour), Most: 5000}
	for {
		presses, err := s.DB.Reports.PressesAfter(ctx, page)
		if err != nil || len(presses) == 0 {
			r.Actual.PeopleRefused, r.Then.PeopleRefused = len(r.refused), len(r.wouldRefuse)
			return r.Preview, err
		}
		for _, press := range presses {
			r.play(press)
			page.AfterTime, page.AfterID = press.Receipt.CreatedAt, press.Receipt.CommandID
		}
		r.forget(page.AfterTime)
	}
}

// replayer holds the world as it would have been.
type replayer struct {
	Preview
	proposed *settings.Settings
	since    time.Time

	lastMail             map[string]Facts // by address
	mailbox              map[string][]time.Time
	extraMails           map[uuid.UUID]int // by verification, against what really left
	refused, wouldRefuse map[uuid.UUID]bool
}

func (r *replayer) play(press queries.PressesAfterRow) {
	receipt := press.Receipt
	address, mailbox := string(press.AddressHash), string(press.MailboxHash)+string(press.Origin)
	facts := r.lastMail[address]
	facts.Now, facts.MailboxMails, facts.Override = receipt.CreatedAt, r.mailbox[mailbox], receipt.CooldownOverridden

	// Proofs and blocks don't depend on the settings, and clients aren't kept: those refusals stand.
	actual := orZero(receipt.Reason)
	then := actual
	if counted := !receipt.CreatedAt.Before(r.since); counted {
		if actual == "" || isLimit(actual) {
			then = Decide(facts, r.proposed).Reason
		}
		if actual == ledger.ReasonClientLimit && then == "" {
			then = actual
		}
		r.count(receipt, actual, then)
	}
	if then == "" {
		after := facts.AfterMail(press.MailsBefore + r.extraMails[receipt.VerificationID] + 1)
		r.lastMail[address] = Facts{LastMailAt: after.LastMailAt, LastMailOrdinal: after.LastMailOrdinal}
		r.mailbox[mailbox] = after.MailboxMails
	}
	switch {
	case then == "" && actual != "":
		r.extraMails[receipt.VerificationID]++
	case then != "" && actual == "":
		r.extraMails[receipt.VerificationID]--
	}
}

func (r *replayer) count(receipt queries.Receipt, actual, then ledger.Reason) {
	r.Presses++
	if actual != then {
		r.Changed++
	}
	add := func(reason ledger.Reason, totals *Totals, refused map[uuid.UUID]bool) {
		if reason == "" {
			totals.Mails++
		} else if isLimit(reason) {
			refused[receipt.UserID] = true
		}
	}
	add(actual, &r.Actual, r.refused)
	add(then, &r.Then, r.wouldRefuse)
}

// forget drops mails that are over a day old and so decide nothing, to keep a busy week in little memory.
func (r *replayer) forget(now time.Time) {
	stale := func(t time.Time) bool { return now.Sub(t) > 24*time.Hour }
	for address, facts := range r.lastMail {
		if stale(facts.LastMailAt) {
			delete(r.lastMail, address)
		}
	}
	for mailbox, mails := range r.mailbox {
		if r.mailbox[mailbox] = slices.DeleteFunc(mails, stale); len(r.mailbox[mailbox]) == 0 {
			delete(r.mailbox, mailbox)
		}
	}
}

func isLimit(reason ledger.Reason) bool {
	return reason == ledger.ReasonCooldown || reason == ledger.ReasonMailboxLimit || reason == ledger.ReasonClientLimit
}
