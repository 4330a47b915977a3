package experiment

import (
	"math/rand/v2"
	"testing"

	"counterfoil/internal/stats"
)

// play gives each planned person a side by chance, and lets them verify at that side's true rate.
func play(random *rand.Rand, planned, share int, current, proposed float64) Experiment {
	e := Experiment{Planned: planned, Share: share}
	for range planned {
		variant, rate := &e.Control, current
		if random.IntN(100) < share {
			variant, rate = &e.Treatment, proposed
		}
		variant.People++
		if random.Float64() < rate {
			variant.Verified++
		}
	}
	return e
}

// percentages plays many experiments, and returns the percentage of them that end in each conclusion.
func percentages(random *rand.Rand, planned, share int, current, proposed float64) map[Conclusion]float64 {
	const experiments = 2000
	percent := map[Conclusion]float64{}
	for range experiments {
		percent[play(random, planned, share, current, proposed).Conclusion()] += 100.0 / experiments
	}
	return percent
}

func TestSimulatedExperimentsErrAsOftenAsPlanned(t *testing.T) {
	for seed, plan := range []struct {
		rate, difference float64
		share            int
	}{{0.74, 0.05, 50}, {0.74, 0.05, 10}, {0.5, 0.1, 50}, {0.9, 0.05, 50}, {0.9, 0.05, 80}, {0.2, 0.15, 30}} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		planned := stats.PeopleNeeded(plan.rate, plan.difference, float64(plan.share)/100)
		same := percentages(random, planned, plan.share, plan.rate, plan.rate)
		falseWinners, falseAlarms := same[TreatmentWins]+same[ControlWins], same[BrokenSplit]
		rises := percentages(random, planned, plan.share, plan.rate, plan.rate+plan.difference)[TreatmentWins]
		falls := percentages(random, planned, plan.share, plan.rate, plan.rate-plan.difference)[ControlWins]

		t.Logf("%+v, %d people: %.1f%% false winners, %.1f%% of rises and %.1f%% of falls found, %.2f%% broken splits",
			plan, planned, falseWinners, rises, falls, falseAlarms)
		if harder := min(rises, falls); falseWinners < 4 || falseWinners > 6.5 || harder < 77 || harder > 84 || falseAlarms > 0.4 {
			t.Errorf("want about 5%% false winners, 80%% found in the harder direction, and 0.1%% broken splits")
		}
	}
}

func TestNoWinnerIsNamedBeforeThePlannedSize(t *testing.T) {
	few, many := Variant{People: 100, Verified: 10}, Variant{People: 100, Verified: 90}
	for want, e := range map[Conclusion]Experiment{
		TooEarly:      {Share: 50, Planned: 201, Control: few, Treatment: many},
		TreatmentWins: {Share: 50, Planned: 200, Control: few, Treatment: many},
		ControlWins:   {Share: 50, Planned: 200, Control: many, Treatment: few},
		NoDifference:  {Share: 50, Planned: 200, Control: many, Treatment: Variant{People: 100, Verified: 93}},
	} {
		if got := e.Conclusion(); got != want {
			t.Errorf("the verdict on %+v is %d; want %d", e, got, want)
		}
	}
}

func TestTheOutlookGoesByTheRateSoFar(t *testing.T) {
	e := Experiment{Share: 50, Planned: 400, TimeToVerify: day, Control: Variant{Started: 60}, Treatment: Variant{Started: 40}}
	e.ReadAt = e.StartedAt.Add(2 * day)
	if got, want := e.OutlookWords(), "At this rate it needs about 7 days more."; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
