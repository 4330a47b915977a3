// Package stats has the few statistics of the overview and of experiments. docs/guides/experiments.md gives the method.
package stats

import "math"

// These are the z-scores for a two-sided 95% interval, for 80% power, and for a two-sided probability of 1 in 1,000.
const (
	zInterval = 1.959964
	zPower    = 0.841621
	zRare     = 3.290527
)

// Share is a proportion, such as the people who verified out of the people who started.
type Share struct{ Part, Whole int }

// Rate returns Part divided by Whole, clamped between 0 and 1. The rate of an empty Share is 0.
func (s Share) Rate() float64 { return min(max(float64(s.Part)/float64(max(s.Whole, 1)), 0), 1) }

// Interval is an estimate with its 95% interval.
type Interval struct{ Estimate, Low, High float64 }

// Interval returns the rate with its 95% Wilson score interval, which is accurate even for small samples and rates near 0 or 1.
func (s Share) Interval() Interval {
	if s.Whole <= 0 {
		return Interval{High: 1}
	}
	n, p := float64(s.Whole), s.Rate()
	const zSquared = zInterval * zInterval
	centre := (p + zSquared/(2*n)) / (1 + zSquared/n)
	halfWidth := zInterval * math.Sqrt(p*(1-p)/n+zSquared/(4*n*n)) / (1 + zSquared/n)
	return Interval{Estimate: p, Low: max(centre-halfWidth, 0), High: min(centre+halfWidth, 1)}
}

// Difference returns the second rate minus the first, with Newcombe's 95% interval, which combines their Wilson intervals.
func Difference(first, second Share) Interval {
	a, b := first.Interval(), second.Interval()
	difference := b.Estimate - a.Estimate
	return Interval{
		Estimate: difference,
		Low:      difference - math.Hypot(b.Estimate-b.Low, a.High-a.Estimate),
		High:     difference + math.Hypot(b.High-b.Estimate, a.Estimate-a.Low),
	}
}

// PeopleNeeded returns the sample size, of both variants together, that detects a change of rate by difference with 80% power.
// A rise and a fall need different sizes, so it returns the larger of those that are possible. share is the fraction of people
// who get the treatment.
func PeopleNeeded(rate, difference, share float64) (people int) {
	for _, other := range []float64{rate + difference, rate - difference} {
		if other >= 0 && other <= 1 {
			people = max(people, peopleToTellApart(rate, other, share))
		}
	}
	return people
}

// peopleToTellApart returns the sample size that has 80% power if the control's true rate is rate and the treatment's is other.
func peopleToTellApart(rate, other, share float64) int {
	pooled := (1-share)*rate + share*other
	ifNoDifference := math.Sqrt(pooled * (1 - pooled) / (share * (1 - share)))
	ifDifference := math.Sqrt(rate*(1-rate)/(1-share) + other*(1-other)/share)
	root := (zInterval*ifNoDifference + zPower*ifDifference) / (other - rate)
	return int(math.Ceil(root * root))
}

// IsOff reports a sample ratio mismatch: a random split at the given share would be this uneven less than once in 1,000 times.
func (s Share) IsOff(share float64) bool {
	expected := share * float64(s.Whole)
	// Subtracting 0.5 is the continuity correction. Without it, small samples raise false alarms.
	return math.Abs(float64(s.Part)-expected)-0.5 > zRare*math.Sqrt(expected*(1-share))
}
