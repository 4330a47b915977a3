package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/analytics"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
	"counterfoil/queries"
)

// Experiment is one that is running or has ended, with its result so far.
type Experiment struct {
	ID      int
	Changes []settings.Change
	Share   int
	// It was planned so that Planned people, each with TimeToVerify, show a difference of Points.
	Points       float64
	Planned      int
	TimeToVerify time.Duration

	Author, Note string
	StartedAt    time.Time
	EndedAt      *time.Time
	Kept         bool

	Control, Treatment Variant
	// ReadAt is by the database's clock.
	ReadAt time.Time
}

// Variant is what became of one side's people.
type Variant struct {
	// Started counts all. The rest count only those whose time has passed, up to the planned size.
	Started                                      int
	People, Verified, Mails, Bounced, Complained int
}

// Conversion is the share that verified in time.
func (s Variant) Conversion() stats.Share { return stats.Share{Part: s.Verified, Whole: s.People} }

// MailsEach is the mails for each person.
func (s Variant) MailsEach() float64 { return float64(s.Mails) / float64(max(s.People, 1)) }

// IsRunning is false once it was kept or discarded.
func (e Experiment) IsRunning() bool { return e.EndedAt == nil }

// State is running, kept or discarded.
func (e Experiment) State() string {
	switch {
	case e.IsRunning():
		return "running"
	case e.Kept:
		return "kept"
	}
	return "discarded"
}

// Counted is how many people the result has.
func (e Experiment) Counted() int { return e.Control.People + e.Treatment.People }

// Difference is the proposed side's conversion less the current one's.
func (e Experiment) Difference() stats.Interval {
	return stats.Difference(e.Control.Conversion(), e.Treatment.Conversion())
}

// Conclusion is what an experiment has shown.
type Conclusion int

// The verdicts.
const (
	TooEarly Conclusion = iota
	NoDifference
	TreatmentWins
	ControlWins
)

// Conclusion names no winner before the planned size. Looking again and again until an interval leaves out zero would find one by chance.
func (e Experiment) Conclusion() Conclusion {
	switch difference := e.Difference(); {
	case e.Counted() < e.Planned:
		return TooEarly
	case difference.Low > 0:
		return TreatmentWins
	case difference.High < 0:
		return ControlWins
	}
	return NoDifference
}

// ConclusionWords is the verdict as a sentence.
func (e Experiment) ConclusionWords() string {
	switch e.Conclusion() {
	case TreatmentWins:
		return "The proposed values win: more people verified."
	case ControlWins:
		return "The current values win: fewer people verified with the proposed ones."
	case NoDifference:
		return "No difference found."
	}
	if e.IsRunning() {
		return fmt.Sprintf("Too early to say: %d of the planned %d people have had their time.", e.Counted(), e.Planned)
	}
	return fmt.Sprintf("It was stopped too early to say, with %d of the planned %d people.", e.Counted(), e.Planned)
}

// DifferenceWords is "" until each side has somebody.
func (e Experiment) DifferenceWords() string {
	if e.Control.People == 0 || e.Treatment.People == 0 {
		return ""
	}
	d := e.Difference()
	return fmt.Sprintf("The difference is %+.1f points, with a 95%% interval from %+.1f to %+.1f.", 100*d.Estimate, 100*d.Low, 100*d.High)
}

// OutlookWords says how long a running experiment still needs, at the rate at which people have started in it.
func (e Experiment) OutlookWords() string {
	started, age := e.Control.Started+e.Treatment.Started, e.ReadAt.Sub(e.StartedAt)
	switch {
	case !e.IsRunning():
		return ""
	case e.Conclusion() != TooEarly:
		return "This is final, and waiting changes nothing."
	case started == 0 || age < time.Hour:
		return ""
	}
	daysToLastStart := float64(age) / float64(day) * float64(e.Planned-started) / float64(started)
	daysLeft := daysToLastStart + float64(e.TimeToVerify)/float64(day)
	return "At this rate it needs about " + daysInWords(max(int(math.Ceil(daysLeft)), 1)) + " more."
}

// SplitWarning is "" unless the split is further from the one asked for than chance explains.
func (e Experiment) SplitWarning() string {
	started := stats.Share{Part: e.Treatment.Started, Whole: e.Control.Started + e.Treatment.Started}
	counted := stats.Share{Part: e.Treatment.People, Whole: e.Counted()}
	for _, split := range []stats.Share{started, counted} {
		if split.IsOff(float64(e.Share) / 100) {
			return fmt.Sprintf("The split is not the one asked for: %.0f%% of %d people are on the proposed side, not %d%%. "+
				"Something keeps people out of one side, such as a refusal at signup, so don't trust this result.", 100*split.Rate(), split.Whole, e.Share)
		}
	}
	return ""
}

// Latest returns up to so many of an app's experiments, the newest first.
func (s *Store) Latest(ctx context.Context, app ledger.AppID, most int) ([]Experiment, error) {
	rows, err := s.db.ExperimentsOfApp(ctx, app, most)
	if err != nil {
		return nil, fmt.Errorf("list the experiments: %w", err)
	}
	now, err := s.db.Now(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the time: %w", err)
	}
	experiments := make([]Experiment, len(rows))
	for i, row := range rows {
		if experiments[i], err = experimentOf(row); err != nil {
			return nil, err
		}
		experiments[i].ReadAt = now
		if err := s.readVariants(ctx, app, &experiments[i]); err != nil {
			return nil, err
		}
	}
	return experiments, nil
}

func experimentOf(row queries.Experiment) (Experiment, error) {
	var current, proposed settings.Settings
	if err := errors.Join(json.Unmarshal(row.ControlValues, &current.Values), json.Unmarshal(row.TreatmentValues, &proposed.Values)); err != nil {
		return Experiment{}, fmt.Errorf("read the values of experiment %d: %w", row.ID, err)
	}
	return Experiment{
		ID:           row.ID,
		Changes:      proposed.ChangesFrom(&current),
		Share:        row.Share,
		Points:       row.Difference,
		Planned:      row.Planned,
		TimeToVerify: row.TimeToVerify,
		Author:       row.Author,
		Note:         row.Note,
		StartedAt:    row.StartedAt,
		EndedAt:      row.EndedAt,
		Kept:         row.Kept,
	}, nil
}

func (s *Store) readVariants(ctx context.Context, app ledger.AppID, e *Experiment) error {
	variants, err := s.db.ExperimentVariants(ctx, e.ID)
	if err != nil {
		return fmt.Errorf("read the sides of experiment %d: %w", e.ID, err)
	}
	for _, row := range variants {
		variant := Variant{People: row.People, Verified: row.Verified, Mails: row.Mails, Bounced: row.Bounced, Complained: row.Complained}
		if row.IsTreatment {
			e.Treatment = variant
		} else {
			e.Control = variant
		}
	}
	since := e.StartedAt.Add(-day).UTC()
	started, err := s.db.CountsByLabelSince(ctx, queries.CountsByLabelSinceParams{AppID: app, Metric: string(analytics.StartedByVariant), Since: since})
	if err != nil {
		return fmt.Errorf("count who has started in experiment %d: %w", e.ID, err)
	}
	for _, row := range started {
		switch row.Label {
		case analytics.VariantLabel(e.ID, true):
			e.Treatment.Started = row.Total
		case analytics.VariantLabel(e.ID, false):
			e.Control.Started = row.Total
		}
	}
	return nil
}

// A person joins the result once their time to verify has passed, in the order in which they began. At the planned
// size the counting stops, so the verdict never changes afterwards.

const (
	// CountPeriod is the time between two counts.
	CountPeriod = 10 * time.Second
	// countLag is longer than a request may take, so that no person is committed after the count has passed their start.
	countLag       = 5 * time.Second
	countBatchSize = 200
)

// CountJob adds people to the results of running experiments.
type CountJob struct{}

// Kind names the job to River.
func (CountJob) Kind() string { return "count_experiments" }

// CountWorker works CountJob.
func CountWorker(db *postgres.DB) river.Worker[CountJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[CountJob]) error { return Count(ctx, db) })
}

// Count adds all whose time has passed. Each step commits by itself.
func Count(ctx context.Context, db *postgres.DB) error {
	running, err := db.ExperimentsAllRunning(ctx)
	if err != nil {
		return fmt.Errorf("list the running experiments: %w", err)
	}
	for _, id := range running {
		for more := true; more; {
			if more, err = postgres.InTx(ctx, db, func(tx *postgres.Tx) (bool, error) { return countBatch(ctx, tx, id) }); err != nil {
				return fmt.Errorf("count the people of experiment %d: %w", id, err)
			}
		}
	}
	return nil
}

func countBatch(ctx context.Context, tx *postgres.Tx, id int) (more bool, err error) {
	row, err := postgres.Optional(tx.ExperimentLockRunning(ctx, id))
	if row == nil {
		return false, err
	}
	variants, err := tx.ExperimentVariants(ctx, id)
	if err != nil {
		return false, err
	}
	left := row.Planned
	for _, variant := range variants {
		left -= variant.People
	}
	if left <= 0 {
		return false, nil
	}
	added, err := tx.ExperimentCountNext(ctx, queries.ExperimentCountNextParams{
		ID:           id,
		TimeToVerify: row.TimeToVerify,
		LeastAge:     row.TimeToVerify + countLag,
		CountedUntil: row.CountedUntil,
		CountedUser:  row.CountedUser,
		Most:         min(left, countBatchSize),
	})
	return added == countBatchSize, err
}
