package stats

import (
	"fmt"
	"testing"
)

// The values are the worked examples of Newcombe's two papers on these intervals.
func TestIntervalsAgreeWithPublishedOnes(t *testing.T) {
	for want, got := range map[string]Interval{
		"0.2553 0.3662":  Share{81, 263}.Interval(),
		"0.0000 0.1611":  Share{0, 20}.Interval(),
		"0.0524 0.3339":  Difference(Share{48, 80}, Share{56, 70}),
		"-0.1611 0.2775": Difference(Share{0, 20}, Share{0, 10}),
	} {
		if ends := fmt.Sprintf("%.4f %.4f", got.Low, got.High); ends != want {
			t.Errorf("the interval is %s; want %s", ends, want)
		}
	}
}

func TestASplitIsOffOnlyBeyondChance(t *testing.T) {
	for split, want := range map[Share]bool{{0, 0}: false, {0, 8}: false, {0, 20}: true, {550, 1000}: false, {555, 1000}: true} {
		if got := split.IsOff(0.5); got != want {
			t.Errorf("whether %+v is off: %t; want %t", split, got, want)
		}
	}
}
