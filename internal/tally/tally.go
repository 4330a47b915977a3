// Package tally keeps the overview's daily counts. They hold no personal data, so they outlive
// erasure and retention, and reading them costs the same at any size.
package tally

import (
	"context"
	"strconv"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Metric names a family of counts, which a label divides.
type Metric string

// The metrics. The funnel and the conversions count people, on the day that they started.
const (
	Funnel             Metric = "funnel"
	Decisions          Metric = "decisions"
	Methods            Metric = "methods"
	TimeToVerify       Metric = "time_to_verify"
	TimeToResend       Metric = "time_to_resend"
	StartedByVersion   Metric = "started_by_version"
	VerifiedByVersion  Metric = "verified_by_version"
	StartedByProvider  Metric = "started_by_provider"
	VerifiedByProvider Metric = "verified_by_provider"
)

// The funnel's labels. The query UserMarkMailed writes Accepted.
const (
	Started  = "started"
	Accepted = "accepted"
	Verified = "verified"
)

// Buckets are the lower bounds, in seconds, of the two histograms. They are stored as labels, so
// one may be added but none moved.
var Buckets = []int{0, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800, 3600}

// Bucket is the label of the bucket that holds d.
func Bucket(d time.Duration) string {
	bound := 0
	for _, seconds := range Buckets {
		if d >= time.Duration(seconds)*time.Second {
			bound = seconds
		}
	}
	return strconv.Itoa(bound)
}

// Sheet gathers a transaction's tallies.
type Sheet struct{ rows queries.TalliesInsertParams }

// Add counts one, on the UTC day of at.
func (s *Sheet) Add(at time.Time, metric Metric, label string) {
	s.rows.Days = append(s.rows.Days, at.UTC())
	s.rows.Metrics = append(s.rows.Metrics, string(metric))
	s.rows.Labels = append(s.rows.Labels, label)
}

// Write appends the tallies.
func (s *Sheet) Write(ctx context.Context, tx *postgres.Tx) error {
	return tx.TalliesInsert(ctx, s.rows)
}

// FoldJob moves tallies into the daily counts.
type FoldJob struct{}

// Kind names the job to River.
func (FoldJob) Kind() string { return "fold_tallies" }

// FoldWorker works FoldJob.
func FoldWorker(db *postgres.DB) river.Worker[FoldJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[FoldJob]) error { return db.TalliesFold(ctx) })
}
