package experiment

import (
	"fmt"
	"math"
	"time"

	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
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
