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
)

// The funnel's labels. The query UsersMarkMailed writes Accepted, which is also the one label of Mails.
const (
	Started  = "started"
	Accepted = "accepted"
	Verified = "verified"
)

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
func (c *Counts) AddStart(app ledger.AppID, at time.Time, settingsVersion int, provider string) {
	c.add(app, at, Funnel, Started)
	c.add(app, at, StartedByVersion, strconv.Itoa(settingsVersion))
	c.add(app, at, StartedByProvider, provider)
}

// TakeBackStart undoes what was counted for a user whose person now counts under another.
func TakeBackStart(ctx context.Context, tx *postgres.Tx, user ledger.User) error {
	var counted Counts
	counted.AddStart(user.AppID, user.CreatedAt, user.SettingsVersion, user.Provider)
	if user.Mailed {
		counted.add(user.AppID, user.CreatedAt, Funnel, Accepted)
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
	if user.Proofs == 1 {
		c.add(user.AppID, user.CreatedAt, Funnel, Verified)
		c.add(user.AppID, user.CreatedAt, VerifiedByVersion, strconv.Itoa(user.SettingsVersion))
		c.add(user.AppID, user.CreatedAt, VerifiedByProvider, user.Provider)
	}
	return c
}

// add counts one, on the UTC day of at.
func (c *Counts) add(app ledger.AppID, at time.Time, metric Metric, label string) {
	c.rows.Apps = append(c.rows.Apps, int(app))
	c.rows.Days = append(c.rows.Days, at.UTC())
	c.rows.Metrics = append(c.rows.Metrics, string(metric))
	c.rows.Labels = append(c.rows.Labels, label)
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
