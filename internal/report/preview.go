package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries/reports"
)

const (
	day           = 24 * time.Hour
	previewPeriod = 7 * day
	previewBatch  = 5000
)

// PreviewedSettings names the settings whose effect a Preview can show.
var PreviewedSettings = []string{"cooldown", "mails_per_hour", "mails_per_day"}

// Preview compares two simulations of the same past requests: one under the current settings, and one under the
// proposed settings. The real outcomes would be an unfair baseline, because the settings may have changed since.
type Preview struct {
	// Requests is the number of requests that were simulated, not counting operators' resends, reminders and single-use purposes.
	Requests int
	Current  Totals
	Proposed Totals
	// Experiment is the id of the running experiment, or nil. Its treatment group keeps the
	// treatment's values in both simulations.
	Experiment *int
}

// Totals count mails, and the people who had a request suppressed by a cooldown or a budget.
type Totals struct {
	Mails            int
	PeopleSuppressed int
}

// Preview replays the last week's requests under the current and the proposed settings, to compare which of them would get a mail. Only one
// preview runs at a time on a node, because it holds a day's mails in memory and keeps a core busy.
//
// It leaves out the single-use purposes. Their cooldowns and budgets are their own, so they change no decision about a verification.
func (r *AppReader) Preview(ctx context.Context, current, proposed *settings.Settings) (Preview, error) {
	unlock, err := r.locks.Lock(ctx, "preview")
	if err != nil {
		return Preview{}, err
	}
	defer unlock()
	now, err := r.Now(ctx)
	if err != nil {
		return Preview{}, err
	}
	since := now.Add(-previewPeriod)
	asItIs, asProposed := newSimulation(current, since), newSimulation(proposed, since)
	treatment, err := r.settings.Treatment(ctx, r.app)
	if err != nil {
		return Preview{}, err
	}
	if err := errors.Join(asItIs.include(treatment), asProposed.include(treatment)); err != nil {
		return Preview{}, err
	}
	// Start a day before the period, because that day's mails count against the sending limits of the period's first requests.
	batch := reports.RequestsAfterParams{AppID: r.app, AfterTime: since.Add(-day), Most: previewBatch}
	for {
		rows, err := r.db.RequestsAfter(ctx, batch)
		if err != nil {
			return Preview{}, fmt.Errorf("read past requests: %w", err)
		}
		if len(rows) == 0 {
			return Preview{Requests: asItIs.requests, Current: asItIs.totals(), Proposed: asProposed.totals(), Experiment: asItIs.experiment}, nil
		}
		for _, row := range rows {
			asItIs.play(row)
			asProposed.play(row)
		}
		last := rows[len(rows)-1].Receipt
		batch.AfterTime = last.CreatedAt
		batch.AfterID = last.CommandID
		asItIs.forgetBefore(last.CreatedAt.Add(-day))
		asProposed.forgetBefore(last.CreatedAt.Add(-day))
	}
}

// simulation replays past requests under given settings, and tracks the mails that would have been sent.
type simulation struct {
	settings *settings.Settings
	// experiment is the running experiment's id, and treatment holds the settings of its treatment group. Both are
	// nil if no experiment is running.
	experiment *int
	treatment  *settings.Settings
	// Requests before since keep their real outcome and are not counted. The same goes for operators' resends and reminders.
	since time.Time

	lastByAddress  map[string]sendrule.PastMail
	mailsByMailbox map[string][]time.Time
	// extraMails is, by verification, how many more mails it would have had than it did. It may be negative.
	extraMails map[uuid.UUID]int

	requests   int
	mails      int
	suppressed map[uuid.UUID]bool // by user
}

func newSimulation(under *settings.Settings, since time.Time) *simulation {
	return &simulation{
		settings:       under,
		since:          since,
		lastByAddress:  map[string]sendrule.PastMail{},
		mailsByMailbox: map[string][]time.Time{},
		extraMails:     map[uuid.UUID]int{},
		suppressed:     map[uuid.UUID]bool{},
	}
}

func (s *simulation) include(treatment *settings.Treatment) (err error) {
	if treatment != nil {
		s.experiment = &treatment.Experiment
		s.treatment, err = treatment.Over(s.settings)
	}
	return err
}

func (s *simulation) settingsFor(row reports.RequestsAfterRow) *settings.Settings {
	if row.IsTreatment && s.experiment != nil && *row.Experiment == *s.experiment {
		return s.treatment
	}
	return s.settings
}

// play decides one past request again, and records the result in the simulation. An empty reason means that a mail is sent.
func (s *simulation) play(row reports.RequestsAfterRow) {
	receipt := row.Receipt
	address := string(row.AddressHash)
	mailbox := string(row.MailboxHash) + string(row.Origin)
	facts := sendrule.Facts{
		Now:          receipt.CreatedAt,
		LastMail:     s.lastByAddress[address],
		MailboxMails: s.mailsByMailbox[mailbox],
	}

	var actual ledger.Reason
	if receipt.Reason != nil {
		actual = *receipt.Reason
	}
	proposed := actual
	if !receipt.CreatedAt.Before(s.since) && receipt.EntryPoint.IsPersonsRequest() {
		proposed = decide(facts, s.settingsFor(row), actual)
		s.count(receipt.UserID, proposed)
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

func decide(facts sendrule.Facts, under *settings.Settings, actual ledger.Reason) ledger.Reason {
	if actual != "" && !isLimit(actual) {
		return actual // proofs and blocks don't depend on the settings
	}
	reason := sendrule.Decide(facts, under).Reason
	if reason == "" && actual == ledger.ReasonClientLimit {
		return actual // a receipt doesn't record its client, so the client's budget can't be simulated
	}
	return reason
}

func (s *simulation) count(user uuid.UUID, reason ledger.Reason) {
	s.requests++
	if reason == "" {
		s.mails++
	} else if isLimit(reason) {
		s.suppressed[user] = true
	}
}

// forgetBefore drops the mails from before cutoff, which no longer affect a cooldown or a sending limit. This limits the memory in use.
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

func (s *simulation) totals() Totals {
	return Totals{Mails: s.mails, PeopleSuppressed: len(s.suppressed)}
}

func isLimit(reason ledger.Reason) bool {
	return reason == ledger.ReasonCooldown || reason == ledger.ReasonMailboxLimit || reason == ledger.ReasonClientLimit
}
