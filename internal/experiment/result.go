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

// Experiment is a running or finished experiment, with its result so far.
type Experiment struct {
	ID      int
	Changes []settings.Change
	Share   int
	// Planned is the sample size that can detect a difference of Points, when each person gets TimeToVerify to verify.
	Points       float64
	Planned      int
	TimeToVerify time.Duration

	Author, Note string
	StartedAt    time.Time
	EndedAt      *time.Time
	Kept         bool

	Control, Treatment Variant
	// ReadAt is the database's time when this result was read.
	ReadAt time.Time
}

// Variant holds the counts for the control group or the treatment group.
type Variant struct {
	// Started counts everyone in the group. The other fields count only people whose time to verify has passed, up to the planned size.
	Started                                      int
	People, Verified, Mails, Bounced, Complained int
}

// Conversion returns the share of the counted people who verified in time.
func (s Variant) Conversion() stats.Share { return stats.Share{Part: s.Verified, Whole: s.People} }

// MailsEach returns the average number of mails per counted person.
func (s Variant) MailsEach() float64 { return float64(s.Mails) / float64(max(s.People, 1)) }

// IsRunning reports whether the experiment has not yet been kept or discarded.
func (e Experiment) IsRunning() bool { return e.EndedAt == nil }

// State returns "running", "kept" or "discarded".
func (e Experiment) State() string {
	switch {
	case e.IsRunning():
		return "running"
	case e.Kept:
		return "kept"
	}
	return "discarded"
}

// Counted returns how many people, in both variants together, have been counted in the result.
func (e Experiment) Counted() int { return e.Control.People + e.Treatment.People }

// Difference returns the treatment's conversion minus the control's, with its confidence interval.
func (e Experiment) Difference() stats.Interval {
	return stats.Difference(e.Control.Conversion(), e.Treatment.Conversion())
}

// Conclusion is what an experiment has shown.
type Conclusion int

// The conclusions.
const (
	TooEarly Conclusion = iota
	NoDifference
	TreatmentWins
	ControlWins
	BrokenSplit
)

// Conclusion returns which variant won, if either did. It returns TooEarly until the planned number of people has been
// counted, because checking repeatedly until the confidence interval excludes zero would find a winner by chance.
// A broken split has no winner at any size, because its variants hold different kinds of people.
func (e Experiment) Conclusion() Conclusion {
	switch difference := e.Difference(); {
	case e.SplitWarning() != "":
		return BrokenSplit
	case e.Counted() < e.Planned:
		return TooEarly
	case difference.Low > 0:
		return TreatmentWins
	case difference.High < 0:
		return ControlWins
	}
	return NoDifference
}

// HasResult reports whether the experiment has answered its question, with a winner or with no difference.
func (e Experiment) HasResult() bool {
	conclusion := e.Conclusion()
	return conclusion != TooEarly && conclusion != BrokenSplit
}

// ConclusionWords returns the conclusion as a sentence for operators.
func (e Experiment) ConclusionWords() string {
	switch e.Conclusion() {
	case TreatmentWins:
		return "The proposed values win: more people verified."
	case ControlWins:
		return "The current values win: fewer people verified with the proposed ones."
	case NoDifference:
		return "No difference found."
	case BrokenSplit:
		return "No result: the split is broken, so the two sides can't be compared."
	}
	if e.IsRunning() {
		return fmt.Sprintf("Too early to say: %d of the planned %d people have had their time.", e.Counted(), e.Planned)
	}
	return fmt.Sprintf("It was stopped too early to say, with %d of the planned %d people.", e.Counted(), e.Planned)
}

// DifferenceWords describes the difference in conversion and its confidence interval. It returns "" while a variant has
// nobody counted, and if the split is broken.
func (e Experiment) DifferenceWords() string {
	if e.Control.People == 0 || e.Treatment.People == 0 || e.Conclusion() == BrokenSplit {
		return ""
	}
	d := e.Difference()
	return fmt.Sprintf("The difference is %+.1f points, with a 95%% interval from %+.1f to %+.1f.", 100*d.Estimate, 100*d.Low, 100*d.High)
}

// OutlookWords says how much longer a running experiment needs, at the rate at which people have joined it so far. It
// returns "" if the experiment has ended, has a broken split, or is too new for an estimate.
func (e Experiment) OutlookWords() string {
	started, age := e.Control.Started+e.Treatment.Started, e.ReadAt.Sub(e.StartedAt)
	switch {
	case !e.IsRunning(), e.Conclusion() == BrokenSplit:
		return ""
	case e.HasResult():
		return "It has counted all the people that it planned for, so there is no need to wait."
	case started == 0 || age < time.Hour:
		return ""
	}
	daysToLastStart := float64(age) / float64(day) * float64(e.Planned-started) / float64(started)
	daysLeft := daysToLastStart + float64(e.TimeToVerify)/float64(day)
	return "At this rate it needs about " + daysInWords(max(int(math.Ceil(daysLeft)), 1)) + " more."
}

// SplitWarning returns a warning of a sample ratio mismatch: the treatment's actual share of people is further from the
// requested share than chance explains. Otherwise it returns "".
func (e Experiment) SplitWarning() string {
	started := stats.Share{Part: e.Treatment.Started, Whole: e.Control.Started + e.Treatment.Started}
	counted := stats.Share{Part: e.Treatment.People, Whole: e.Counted()}
	for _, split := range []stats.Share{started, counted} {
		if split.IsOff(float64(e.Share) / 100) {
			return fmt.Sprintf("The split is not the one asked for: %.0f%% of %d people are on the proposed side, not %d%%. "+
				"Something keeps people out of one side, such as a refusal at signup.", 100*split.Rate(), split.Whole, e.Share)
		}
	}
	return ""
}

// Latest returns an app's most recent experiments with their results, newest first. most limits their number.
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

// People are added to the result in the order in which they started, each once their time to verify has passed. Counting
// stops at the planned size, so the measured difference never changes afterwards.

const (
	// CountPeriod is the time between two runs of CountJob.
	CountPeriod = 10 * time.Second
	// countLag delays the counting of each person by longer than a request can take. Otherwise a person whose transaction
	// commits late could be skipped, because the count would already have moved past their start time.
	countLag       = 5 * time.Second
	countBatchSize = 200
)

// CountJob adds people to the results of running experiments.
type CountJob struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (CountJob) Kind() string { return "count_experiments" }

// CountWorker returns the River worker that runs CountJob.
func CountWorker(db *postgres.DB) river.Worker[CountJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[CountJob]) error { return Count(ctx, db) })
}

// Count adds everyone whose time to verify has passed to the results of the running experiments. The experiments take turns, one
// batch and transaction at a time, so neither a large one nor one that fails delays the others. Count starts no round of turns
// after CountPeriod has passed, and leaves the rest to later runs.
func Count(ctx context.Context, db *postgres.DB) error {
	unfinished, err := db.ExperimentsAllRunning(ctx)
	if err != nil {
		return fmt.Errorf("list the running experiments: %w", err)
	}
	var failures []error
	for deadline := time.Now().Add(CountPeriod); len(unfinished) > 0 && time.Now().Before(deadline); {
		round := unfinished
		unfinished = nil
		for _, id := range round {
			more, err := postgres.InTx(ctx, db, func(tx *postgres.Tx) (bool, error) { return countBatch(ctx, tx, id) })
			if err != nil {
				failures = append(failures, fmt.Errorf("count the people of experiment %d: %w", id, err))
			}
			if more {
				unfinished = append(unfinished, id)
			}
		}
	}
	return errors.Join(failures...)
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
