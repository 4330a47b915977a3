// Package stats has the few statistics of the overview and of experiments. docs/experiments.md gives the method.
package stats

import "math"

// The normal distribution's points for a two-sided 95% interval, for 80% power, and for a two-sided chance of 1 in 1,000.
const (
	zInterval = 1.959964
	zPower    = 0.841621
	zRare     = 3.290527
)

// Share is a part of a whole, such as those who verified of those who started.
type Share struct{ Part, Whole int }

// Rate is from 0 to 1. It is 0 for a whole of none.
func (s Share) Rate() float64 { return min(max(float64(s.Part)/float64(max(s.Whole, 1)), 0), 1) }

// Interval is an estimate with its 95% interval.
type Interval struct{ Estimate, Low, High float64 }

// Interval is Wilson's, which holds for few people and for rates near 0 or 1 too.
func (s Share) Interval() Interval {
	if s.Whole <= 0 {
		return Interval{High: 1}
	}
	n, p := float64(s.Whole), s.Rate()
	const zSquared = zInterval * zInterval
	centre := (p + zSquared/(2*n)) / (1 + zSquared/n)
	reach := zInterval * math.Sqrt(p*(1-p)/n+zSquared/(4*n*n)) / (1 + zSquared/n)
	return Interval{Estimate: p, Low: max(centre-reach, 0), High: min(centre+reach, 1)}
}

// Difference is the second rate less the first, with Newcombe's interval, which combines the two of Wilson.
func Difference(first, second Share) Interval {
	a, b := first.Interval(), second.Interval()
	difference := b.Estimate - a.Estimate
	return Interval{
		Estimate: difference,
		Low:      difference - math.Hypot(b.Estimate-b.Low, a.High-a.Estimate),
		High:     difference + math.Hypot(b.High-b.Estimate, a.Estimate-a.Low),
	}
}

// PeopleNeeded is how many, on both sides together, find a rise from a rate by a difference four times in five.
// If the rate can't rise that far, it plans for a fall. The share is the second side's, between 0 and 1.
func PeopleNeeded(rate, difference, share float64) int {
	other := rate + difference
	if other > 1 {
		other = rate - difference
	}
	pooled := (1-share)*rate + share*other
	ifNoDifference := math.Sqrt(pooled * (1 - pooled) / (share * (1 - share)))
	ifDifference := math.Sqrt(rate*(1-rate)/(1-share) + other*(1-other)/share)
	root := (zInterval*ifNoDifference + zPower*ifDifference) / difference
	return int(math.Ceil(root * root))
}

// IsOff reports whether a fair split would be this far from its share less than once in a thousand times.
func (s Share) IsOff(share float64) bool {
	expected := share * float64(s.Whole)
	// The half person keeps the normal curve from raising false alarms over a handful of people.
	return math.Abs(float64(s.Part)-expected)-0.5 > zRare*math.Sqrt(expected*(1-share))
}
