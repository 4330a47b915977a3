//go:build bench

package bench

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var (
	rounds   = flag.Int("rounds", 7, "rounds of the speed benchmark")
	perRound = flag.Int("people", 8000, "people in each round")
)

// newFloor returns a function that runs a script of bare SQL, and gives its transactions a second.
// The first resend sends, and the second is suppressed.
func newFloor(b *testing.B, server *Server) func(script string) float64 {
	db := server.Empty(b)
	Must(Tool(b, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", "floor/schema.sql", db.URL).Output())(b)
	return func(script string) float64 {
		output := Must(Tool(b, "pgbench", "-n", "-M", "prepared", "-c", "16", "-j", "1", "-t", "1000",
			"-D", "i=0", "-D", "stride=16", "-D", "own=1", "-f", "floor/"+script+".sql", db.URL).Output())(b)
		return Must(strconv.ParseFloat(string(regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output)[1]), 64))(b)
	}
}

type series struct{ rates, floors, shares, latencies []float64 }

func BenchmarkSpeed(b *testing.B) {
	server := OwnServer(b)
	db := server.Migrated(b)
	fill(b, db, 100_000)
	r, n := newRig(b, db, 0), *perRound
	var results [3]series
	for round := range *rounds {
		floor, ids := newFloor(b, server), make([]string, n)
		// Each call directly follows its floor, so that both meet the machine in the same mood.
		measure := func(kind int, script string, call func(i int), finish func()) {
			bare := floor(script)
			began, s := time.Now(), &results[kind]
			s.latencies = append(s.latencies, drive(n, call)...)
			finish()
			rate := float64(n) / time.Since(began).Seconds()
			s.rates, s.floors, s.shares = append(s.rates, rate), append(s.floors, bare), append(s.shares, rate/bare)
		}
		measure(0, "resend", func(i int) { ids[i] = r.create(fmt.Sprintf("r%d-%d", round, i)) }, func() { r.sink.await(b, n) })
		r.Settle()
		measure(1, "resend", func(i int) { r.resendEarly(ids[i]) }, func() {})
		links := r.tokens(ids)
		measure(2, "confirm", func(i int) { r.confirm(links[i]) }, func() {})
	}
	fmt.Printf("\n%-12s %10s %10s %7s %8s %8s   shares by round\n", "", "per second", "floor", "share", "p50 ms", "p99 ms")
	for kind, name := range []string{"send", "suppressed", "confirm"} {
		s := results[kind]
		fmt.Printf("%-12s %10.0f %10.0f %7.2f %8.1f %8.1f   %.2f\n", name,
			quantile(s.rates, 0.5), quantile(s.floors, 0.5), quantile(s.shares, 0.5), quantile(s.latencies, 0.5), quantile(s.latencies, 0.99), s.shares)
	}
	fmt.Printf("peak RSS %.1f MiB\n", r.peakRSS())
}

func BenchmarkLatency(b *testing.B) {
	r := newRig(b, OwnServer(b).Migrated(b), 0)
	var took []float64
	for i := range 100 {
		time.Sleep(time.Duration(100+i) * time.Millisecond) // idle, and out of step with any poll
		began := time.Now()
		r.create(fmt.Sprint("idle", i))
		took = append(took, r.sink.await(b, 1).Sub(began).Seconds()*1000)
	}
	fmt.Printf("\nrequest to mail on an idle node: p50 %.1f ms, p99 %.1f ms\n", quantile(took, 0.5), quantile(took, 0.99))
}

func BenchmarkSlowRelay(b *testing.B) {
	const n = 5000
	r, began := newRig(b, OwnServer(b).Migrated(b), 100*time.Millisecond), time.Now()
	drive(n, func(i int) { r.create(fmt.Sprint("slow", i)) })
	fmt.Printf("\nwith a relay that takes 100 ms a mail, from an empty database: %.0f mails a second\n", n/r.sink.await(b, n).Sub(began).Seconds())
}
