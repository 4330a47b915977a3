// Package analytics owns the overview's daily counts. It derives them from the ledger, so no other code has to count anything.
//
// Database triggers log each change to the ledger in the table ledger_changes. A job reads that log, works out what
// each changed person should now count for, and adds the difference to the table daily_counts. The counts hold no
// personal data, so they outlive erasure and retention, and reading them costs the same at any size.
package analytics

import (
	"strconv"
	"time"

	"counterfoil/internal/ledger"
)

// Metric names a family of counts. A label names one count in the family.
type Metric string

// These metrics count people, on the day that they started. They exist only for the purpose verify.
const (
	Funnel             Metric = "funnel"
	StartedByVersion   Metric = "started_by_version"
	VerifiedByVersion  Metric = "verified_by_version"
	StartedByProvider  Metric = "started_by_provider"
	VerifiedByProvider Metric = "verified_by_provider"
	StartedByLanguage  Metric = "started_by_language"
	VerifiedByLanguage Metric = "verified_by_language"
	StartedByTag       Metric = "started_by_tag"
	VerifiedByTag      Metric = "verified_by_tag"
	StartedByVariant   Metric = "started_by_side"
	DropOffs           Metric = "lost"
)

// These metrics count events, on the day that they happened. Each purpose has counts of its own.
const (
	Decisions    Metric = "decisions"
	Mails        Metric = "mails"
	Methods      Metric = "methods"
	TimeToVerify Metric = "time_to_verify"
	TimeToResend Metric = "time_to_resend"
	// Deliveries counts the mails that were reported as delivered or as bounced, on the day that they were queued.
	Deliveries Metric = "deliveries"
	// Reminders counts the decisions about reminders. Its labels Reminded and WonBack count people.
	Reminders Metric = "reminders"
)

// The labels of Funnel. Accepted is also the only label of Mails.
const (
	Started  = "started"
	Accepted = "accepted"
	Verified = "verified"
)

// The labels of Deliveries.
const (
	Delivered = "delivered"
	Bounced   = "bounced"
)

// The labels of Reminders that count people.
const (
	Reminded = "people"
	WonBack  = "won_back"
)

// DropOff is the stage at which an unverified person stopped. It is empty while their link still works.
type DropOff string

// The drop-off stages, which are the labels of DropOffs.
const (
	DropOffNoMail    DropOff = "no_mail"
	DropOffBounced   DropOff = "bounced"
	DropOffUnopened  DropOff = "unopened"
	DropOffOpened    DropOff = "opened"
	DropOffCodeTried DropOff = "code_tried"
	DropOffDeclined  DropOff = "declined"
	DropOffCancelled DropOff = "cancelled"
	DropOffRevoked   DropOff = "revoked"
	DropOffErased    DropOff = "erased"
)

// DropOffStages lists the stages in the order that the overview shows them.
var DropOffStages = []DropOff{
	DropOffNoMail, DropOffBounced, DropOffUnopened, DropOffOpened, DropOffCodeTried,
	DropOffDeclined, DropOffCancelled, DropOffRevoked, DropOffErased,
}

// VariantLabel returns the label under which the metric StartedByVariant counts an experiment's treatment group or control group.
func VariantLabel(experiment int, isTreatment bool) string {
	if isTreatment {
		return strconv.Itoa(experiment) + " proposed"
	}
	return strconv.Itoa(experiment) + " current"
}

// Buckets are the lower bounds, in seconds, of the two histograms. They are stored as labels, so
// a bound may be added, but not moved.
var Buckets = []int{0, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800, 3600}

// bucketOf returns the label of the bucket that holds d.
func bucketOf(d time.Duration) string {
	bound := 0
	for _, seconds := range Buckets {
		if d >= time.Duration(seconds)*time.Second {
			bound = seconds
		}
	}
	return strconv.Itoa(bound)
}

const day = 24 * time.Hour

// counter is the key of one row in daily_counts.
type counter struct {
	app     ledger.AppID
	purpose ledger.Purpose
	day     time.Time
	metric  Metric
	label   string
}

// deltas are the amounts that a transaction is about to add to the counters.
type deltas map[counter]int

// add adds amount to the counter for this app, purpose, metric and label, on the UTC day of the given time. It does nothing if
// label is empty.
func (d deltas) add(app ledger.AppID, purpose ledger.Purpose, at time.Time, metric Metric, label string, amount int) {
	if label != "" {
		d[counter{app: app, purpose: purpose, day: at.UTC().Truncate(day), metric: metric, label: label}] += amount
	}
}
