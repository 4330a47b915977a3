//go:build bench

package bench

import "fmt"

func printSpeed(c *contender) {
	fmt.Printf("\n%-12s %10s %10s %7s %8s %8s   shares by round\n", c.name, "per second", "floor", "share", "p50 ms", "p99 ms")
	for _, call := range calls {
		s := c.results[call.name]
		fmt.Printf("%-12s %10.0f %10.0f %7.2f %8.1f %8.1f   %.2f\n",
			call.name, median(s.rates), median(s.floors), median(s.shares),
			quantile(s.latencies, 0.5), quantile(s.latencies, 0.99), s.shares)
	}
	fmt.Printf("peak RSS %.1f MiB\n", c.PeakRSS())
}

// printRatios divides the rates of the same round, since only those met the machine at the same speed.
func printRatios(ours, theirs *contender) {
	fmt.Printf("\nThe rate of %s over that of %s. Above 1, %s is faster.\n", ours.name, theirs.name, ours.name)
	fmt.Printf("%-12s %7s %12s   ratios by round\n", "", "median", "middle half")
	for _, call := range calls {
		var ratios []float64
		for round, rate := range ours.results[call.name].rates {
			ratios = append(ratios, rate/theirs.results[call.name].rates[round])
		}
		fmt.Printf("%-12s %7.3f %4.2f to %4.2f   %.2f\n",
			call.name, median(ratios), quantile(ratios, 0.25), quantile(ratios, 0.75), ratios)
	}
}
