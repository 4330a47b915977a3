// Package tally keeps the overview's daily counts. They hold no personal data, so they outlive
// erasure and retention, and reading them costs the same at any size.
package tally

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Metric names a family of counts, which a label divides.
type Metric string

// The metrics. The funnel and the conversions count people, on the day that they started.
const (
	Funnel             Metric = "funnel"
	Decisions          Metric = "decisions"
	Mails              Metric = "mails"
	Methods            Metric = "methods"
	TimeToVerify       Metric = "time_to_verify"
	TimeToResend       Metric = "time_to_resend"
	StartedByVersion   Metric = "started_by_version"
	VerifiedByVersion  Metric = "verified_by_version"
	StartedByProvider  Metric = "started_by_provider"
	VerifiedByProvider Metric = "verified_by_provider"
	StartedByLanguage  Metric = "started_by_language"
	VerifiedByLanguage Metric = "verified_by_language"
	StartedByTag       Metric = "started_by_tag"
	VerifiedByTag      Metric = "verified_by_tag"
	StartedBySide      Metric = "started_by_side"
	// A tally can only add. So whoever leaves a loss is counted under NoLongerLost, which a reader subtracts.
	Lost         Metric = "lost"
	NoLongerLost Metric = "no_longer_lost"
	Reminders    Metric = "reminders"
)

// The funnel's labels. The query UsersMarkMailed writes Accepted, which is also the one label of Mails.
const (
	Started  = "started"
	Accepted = "accepted"
	Verified = "verified"
)

// The labels of Reminders, besides the decisions. Both count people, on the day that they started.
const (
	Reminded = "people"
	WonBack  = "won_back"
)

// SideLabel names a side of an experiment in StartedBySide.
func SideLabel(experiment int, inTrial bool) string {
	if inTrial {
		return strconv.Itoa(experiment) + " proposed"
	}
	return strconv.Itoa(experiment) + " current"
}

// Buckets are the lower bounds, in seconds, of the two histograms. They are stored as labels, so
// one may be added but none moved.
var Buckets = []int{0, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800, 3600}

// bucketOf is the label of the bucket that holds d.
func bucketOf(d time.Duration) string {
	bound := 0
	for _, seconds := range Buckets {
		if d >= time.Duration(seconds)*time.Second {
			bound = seconds
		}
	}
	return strconv.Itoa(bound)
}

// Counts gathers what one transaction adds. Its zero value is empty.
type Counts struct{ rows queries.TalliesInsertParams }

// AddDecision counts a request for a mail, under the reason that it was suppressed for, or as sent.
func (c *Counts) AddDecision(app ledger.AppID, at time.Time, reason *ledger.Reason) {
	label := string(ledger.DecisionSent)
	if reason != nil {
		label = string(*reason)
	}
	c.add(app, at, Decisions, label)
}

// AddAcceptedMail counts a mail that a relay took.
func (c *Counts) AddAcceptedMail(app ledger.AppID, at time.Time) { c.add(app, at, Mails, Accepted) }

// AddStart counts a new person.
func (c *Counts) AddStart(user ledger.User) {
	c.addFor(user, Funnel, Started)
	c.addFor(user, StartedByVersion, strconv.Itoa(user.SettingsVersion))
	c.addFor(user, StartedByProvider, user.Provider)
	if user.Language != nil {
		c.addFor(user, StartedByLanguage, *user.Language)
	}
	c.addFor(user, StartedByTag, user.Tag)
	c.addFor(user, Lost, string(user.Loss))
	if user.Experiment != nil {
		c.addFor(user, StartedBySide, SideLabel(*user.Experiment, user.InTrial))
	}
}

// AddReminder counts a decision about one, and its person if it is the first that they get on their way to a first proof.
func (c *Counts) AddReminder(user ledger.User, at time.Time, decision ledger.Decision) {
	c.add(user.AppID, at, Reminders, string(decision))
	if decision == ledger.DecisionSent && !user.Reminded && user.Proofs == 0 {
		c.addFor(user, Reminders, Reminded)
	}
}

// TakeBackStart undoes what was counted for a user whose person now counts under another.
func TakeBackStart(ctx context.Context, tx *postgres.Tx, user ledger.User) error {
	var counted Counts
	counted.AddStart(user)
	if user.Mailed {
		counted.addFor(user, Funnel, Accepted)
	}
	if user.Reminded {
		counted.addFor(user, Reminders, Reminded)
	}
	if err := tx.CountsSubtract(ctx, queries.CountsSubtractParams(counted.rows)); err != nil {
		return fmt.Errorf("take back a person's counts: %w", err)
	}
	return nil
}

// AddFirstResend counts how long a person waited before they asked again.
func (c *Counts) AddFirstResend(app ledger.AppID, at, startedAt time.Time) {
	c.add(app, at, TimeToResend, bucketOf(at.Sub(startedAt)))
}

// OfProof counts a verification that was just verified. Its user counts only for their first, on the day that they started.
func OfProof(v ledger.Verification, user ledger.User) Counts {
	var c Counts
	c.add(v.AppID, *v.VerifiedAt, Methods, string(*v.Method))
	c.add(v.AppID, *v.VerifiedAt, TimeToVerify, bucketOf(v.VerifiedAt.Sub(v.CreatedAt)))
	if user.Proofs != 1 {
		return c
	}
	c.addFor(user, Funnel, Verified)
	c.addFor(user, VerifiedByVersion, strconv.Itoa(user.SettingsVersion))
	c.addFor(user, VerifiedByProvider, user.Provider)
	if user.Language != nil {
		c.addFor(user, VerifiedByLanguage, *user.Language)
	}
	c.addFor(user, VerifiedByTag, user.Tag)
	c.addFor(user, NoLongerLost, string(user.Loss))
	if user.Reminded {
		c.addFor(user, Reminders, WonBack)
	}
	return c
}

// addFor counts a person on the day that they started. An empty label counts nothing.
func (c *Counts) addFor(user ledger.User, metric Metric, label string) {
	if label != "" {
		c.add(user.AppID, user.CreatedAt, metric, label)
	}
}

// add counts one, on the UTC day of at.
func (c *Counts) add(app ledger.AppID, at time.Time, metric Metric, label string) {
	c.rows.Apps = append(c.rows.Apps, int(app))
	c.rows.Days = append(c.rows.Days, at.UTC())
	c.rows.Metrics = append(c.rows.Metrics, string(metric))
	c.rows.Labels = append(c.rows.Labels, label)
}

// AddAll adds what another request of the same transaction has counted.
func (c *Counts) AddAll(other Counts) {
	c.rows.Apps = append(c.rows.Apps, other.rows.Apps...)
	c.rows.Days = append(c.rows.Days, other.rows.Days...)
	c.rows.Metrics = append(c.rows.Metrics, other.rows.Metrics...)
	c.rows.Labels = append(c.rows.Labels, other.rows.Labels...)
}

// Rows are for a caller that writes them in a batch.
func (c *Counts) Rows() queries.TalliesInsertParams { return c.rows }

// Write appends the counts as tallies: rows of one each, which wait for no other transaction.
func (c *Counts) Write(ctx context.Context, tx *postgres.Tx) error {
	if err := tx.TalliesInsert(ctx, c.rows); err != nil {
		return fmt.Errorf("write counts: %w", err)
	}
	return nil
}

// FoldJob moves tallies into the daily counts.
type FoldJob struct{}

// Kind names the job to River.
func (FoldJob) Kind() string { return "fold_tallies" }

// FoldWorker works FoldJob.
func FoldWorker(db *postgres.DB) river.Worker[FoldJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[FoldJob]) error {
		if err := db.TalliesFold(ctx); err != nil {
			return fmt.Errorf("fold tallies into the daily counts: %w", err)
		}
		return nil
	})
}
