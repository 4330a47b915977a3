package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/sendrule"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

const (
	previewPeriod = 7 * day
	previewBatch  = 5000
)

// Preview compares what the last week's requests got with what they would get under other settings.
type Preview struct {
	Requests int
	Actual   Totals
	Proposed Totals
	// Changed counts the requests whose decision or reason would differ.
	Changed int
}

// Totals count mails, and the people who had a request suppressed by a cooldown or a budget.
type Totals struct {
	Mails            int
	PeopleSuppressed int
}

// Preview plays the last week's requests through the send rule again. One runs at a time on a node, since
// it holds a day's mails in memory, and keeps a core busy.
func (r *Reader) Preview(ctx context.Context, proposed *settings.Settings) (Preview, error) {
	done, err := r.turns.Wait(ctx, "preview")
	if err != nil {
		return Preview{}, err
	}
	defer done()
	now, err := r.db.Now(ctx)
	if err != nil {
		return Preview{}, fmt.Errorf("read the time: %w", err)
	}
	sim := newSimulation(proposed, now.Add(-previewPeriod))
	// From a day earlier, so that the first requests meet the budgets that they really met.
	batch := reports.PressesAfterParams{AfterTime: sim.since.Add(-day), Most: previewBatch}
	for {
		rows, err := r.db.PressesAfter(ctx, batch)
		if err != nil {
			return Preview{}, fmt.Errorf("read past requests: %w", err)
		}
		if len(rows) == 0 {
			return sim.preview(), nil
		}
		for _, row := range rows {
			sim.play(row)
		}
		last := rows[len(rows)-1].Receipt
		batch.AfterTime = last.CreatedAt
		batch.AfterID = last.CommandID
		sim.forgetBefore(last.CreatedAt.Add(-day))
	}
}

// simulation holds the mails that would have been sent under the proposed settings.
type simulation struct {
	settings *settings.Settings
	// Requests before since are played as they went, and not counted.
	since time.Time

	lastByAddress  map[string]sendrule.PastMail
	mailsByMailbox map[string][]time.Time
	// extraMails is, by verification, how many more mails it would have had than it did. It may be negative.
	extraMails map[uuid.UUID]int

	requests, changed int
	actual, proposed  outcomes
}

type outcomes struct {
	mails      int
	suppressed map[uuid.UUID]bool // by user
}

func newSimulation(proposed *settings.Settings, since time.Time) *simulation {
	return &simulation{
		settings:       proposed,
		since:          since,
		lastByAddress:  map[string]sendrule.PastMail{},
		mailsByMailbox: map[string][]time.Time{},
		extraMails:     map[uuid.UUID]int{},
		actual:         outcomes{suppressed: map[uuid.UUID]bool{}},
		proposed:       outcomes{suppressed: map[uuid.UUID]bool{}},
	}
}

// play decides one request again. An empty reason means that a mail is sent.
func (s *simulation) play(row reports.PressesAfterRow) {
	receipt := row.Receipt
	address := string(row.AddressHash)
	mailbox := string(row.MailboxHash) + string(row.Origin)
	facts := sendrule.Facts{
		Now:          receipt.CreatedAt,
		LastMail:     s.lastByAddress[address],
		MailboxMails: s.mailsByMailbox[mailbox],
		Override:     receipt.CooldownOverridden,
	}

	var actual ledger.Reason
	if receipt.Reason != nil {
		actual = *receipt.Reason
	}
	proposed := actual
	if !receipt.CreatedAt.Before(s.since) {
		proposed = s.decide(facts, actual)
		s.count(receipt.UserID, actual, proposed)
	}

	if proposed == "" {
		after := facts.AfterMail(row.MailsBefore + s.extraMails[receipt.VerificationID] + 1)
		s.lastByAddress[address] = after.LastMail
		s.mailsByMailbox[mailbox] = after.MailboxMails
	}
	switch {
	case proposed == "" && actual != "":
		s.extraMails[receipt.VerificationID]++
	case proposed != "" && actual == "":
		s.extraMails[receipt.VerificationID]--
	}
}

func (s *simulation) decide(facts sendrule.Facts, actual ledger.Reason) ledger.Reason {
	if actual != "" && !isLimit(actual) {
		return actual // proofs and blocks don't depend on the settings
	}
	reason := sendrule.Decide(facts, s.settings).Reason
	if reason == "" && actual == ledger.ReasonClientLimit {
		return actual // a receipt doesn't name its client, so that budget can't be played again
	}
	return reason
}

func (s *simulation) count(user uuid.UUID, actual, proposed ledger.Reason) {
	s.requests++
	if actual != proposed {
		s.changed++
	}
	s.actual.add(user, actual)
	s.proposed.add(user, proposed)
}

func (o *outcomes) add(user uuid.UUID, reason ledger.Reason) {
	if reason == "" {
		o.mails++
	} else if isLimit(reason) {
		o.suppressed[user] = true
	}
}

// forgetBefore drops mails that are too old to decide anything, to keep a busy week in little memory.
func (s *simulation) forgetBefore(cutoff time.Time) {
	for address, mail := range s.lastByAddress {
		if mail.At.Before(cutoff) {
			delete(s.lastByAddress, address)
		}
	}
	for mailbox, mails := range s.mailsByMailbox {
		s.mailsByMailbox[mailbox] = slices.DeleteFunc(mails, func(at time.Time) bool { return at.Before(cutoff) })
		if len(s.mailsByMailbox[mailbox]) == 0 {
			delete(s.mailsByMailbox, mailbox)
		}
	}
}

func (s *simulation) preview() Preview {
	return Preview{
		Requests: s.requests,
		Changed:  s.changed,
		Actual:   Totals{Mails: s.actual.mails, PeopleSuppressed: len(s.actual.suppressed)},
		Proposed: Totals{Mails: s.proposed.mails, PeopleSuppressed: len(s.proposed.suppressed)},
	}
}

func isLimit(reason ledger.Reason) bool {
	return reason == ledger.ReasonCooldown || reason == ledger.ReasonMailboxLimit || reason == ledger.ReasonClientLimit
}
