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

func TestSimulatedExperimentsErrAsOftenAsPlanned(t *testing.T) {
	const experiments = 2000
	for seed, plan := range []struct {
		rate, difference float64
		share            int
	}{{0.74, 0.05, 50}, {0.74, 0.05, 10}, {0.5, 0.1, 50}, {0.9, 0.05, 80}, {0.2, 0.15, 30}} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		planned := stats.PeopleNeeded(plan.rate, plan.difference, float64(plan.share)/100)
		var falseWinners, found, warnings int
		for range experiments {
			same := play(random, planned, plan.share, plan.rate, plan.rate)
			if same.Conclusion() != NoDifference {
				falseWinners++
			}
			if same.SplitWarning() != "" {
				warnings++
			}
			if play(random, planned, plan.share, plan.rate, plan.rate+plan.difference).Conclusion() == TreatmentWins {
				found++
			}
		}
		falseRate, foundRate := 100*float64(falseWinners)/experiments, 100*float64(found)/experiments
		t.Logf("%+v, %d people: %.1f%% false winners, %.1f%% found, %d warnings", plan, planned, falseRate, foundRate, warnings)
		if falseRate < 4 || falseRate > 6.5 || foundRate < 77 || foundRate > 84 || warnings > 8 {
			t.Errorf("want about 5%% false winners, 80%% found, and 2 warnings")
		}
	}
}

func TestNoWinnerIsNamedBeforeThePlannedSize(t *testing.T) {
	few, many := Variant{People: 100, Verified: 10}, Variant{People: 100, Verified: 90}
	for want, e := range map[Conclusion]Experiment{
		TooEarly:      {Planned: 201, Control: few, Treatment: many},
		TreatmentWins: {Planned: 200, Control: few, Treatment: many},
		ControlWins:   {Planned: 200, Control: many, Treatment: few},
		NoDifference:  {Planned: 200, Control: many, Treatment: Variant{People: 100, Verified: 93}},
	} {
		if got := e.Conclusion(); got != want {
			t.Errorf("the verdict on %+v is %d; want %d", e, got, want)
		}
	}
}

func TestTheOutlookGoesByTheRateSoFar(t *testing.T) {
	e := Experiment{Planned: 400, TimeToVerify: day, Control: Variant{Started: 60}, Treatment: Variant{Started: 40}}
	e.ReadAt = e.StartedAt.Add(2 * day)
	if got, want := e.OutlookWords(), "At this rate it needs about 7 days more."; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
