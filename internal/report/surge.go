package report

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries/reports"
)

// These constants define a surge of hosted signups, for both the console's warning and the alert. docs/guides/on-call.md repeats them.
// The rule compares with no earlier traffic, so it works on a new installation, and a long flood never becomes the norm.
const (
	// surgeLookback is how far back the rule looks, and so how long a warning can outlast its flood.
	surgeLookback = 15 * time.Minute
	// timeToVerify is how long ago a signup's mail must have left for the signup to count. Most people who verify have by then.
	timeToVerify = 5 * time.Minute
	// A surge has at least leastSignups signups that count, of which fewer than healthyShare have verified. If half of all real
	// people verify in time, about one such group in a thousand falls below that share by chance, and far fewer larger groups do.
	leastSignups = 40
	healthyShare = 0.25
	// samplePerMinute bounds what is read, however large the flood.
	samplePerMinute = 100
)

// RecentSignups describes a sample of an app's recent hosted signups. It has only those whose mail the relay took promptly, and
// long enough ago for a person to have verified. A signup whose mail we delayed says nothing about who made it.
type RecentSignups struct {
	App      ledger.AppID
	Sampled  int
	Verified int
}

// IsSurge reports whether there are many signups and few of them verify, as when bots use the form to mail strangers.
func (s RecentSignups) IsSurge() bool {
	return s.Sampled >= leastSignups && float64(s.Verified) < healthyShare*float64(s.Sampled)
}

// RecentSignups returns a sample for every app. Its cost does not grow with the number of signups.
func (r *Reader) RecentSignups(ctx context.Context) ([]RecentSignups, error) {
	var rows []reports.RecentSignupOutcomesRow
	// The two statements travel in one batch, and so run in one transaction.
	withoutJIT := func(db *postgres.Reports) error { return db.TurnOffJIT(ctx) }
	err := r.db.Together(ctx, withoutJIT, func(db *postgres.Reports) (err error) {
		rows, err = db.RecentSignupOutcomes(ctx, reports.RecentSignupOutcomesParams{
			Lookback:     surgeLookback,
			TimeToVerify: timeToVerify,
			LongestWait:  oldQueue,
			PerMinute:    samplePerMinute,
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("count the recent signups: %w", err)
	}
	return convert(rows, func(row reports.RecentSignupOutcomesRow) RecentSignups {
		return RecentSignups{App: row.ID, Sampled: row.Signups, Verified: row.Verified}
	}), nil
}

// Surge is an app whose hosted signups are surging.
type Surge struct {
	RecentSignups
	// FormIsOpen is false once the setting public_signup is off.
	FormIsOpen bool
}

func (r *Reader) surges(ctx context.Context) ([]Surge, error) {
	samples, err := r.RecentSignups(ctx)
	if err != nil {
		return nil, err
	}
	var surges []Surge
	for _, sample := range samples {
		if !sample.IsSurge() {
			continue
		}
		current, err := r.settings.Current(ctx, sample.App)
		if err != nil {
			return nil, err
		}
		surges = append(surges, Surge{RecentSignups: sample, FormIsOpen: current.PublicSignup})
	}
	return surges, nil
}
