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
	rounds   = flag.Int("rounds", 5, "rounds of the speed benchmark")
	perRound = flag.Int("people", 8000, "people in each round")
)

// floor returns the transactions a second of the bare SQL: send, suppressed and confirm.
func floor(b *testing.B, server *Server) (rates []float64) {
	db := server.Empty(b)
	Must(Tool(b, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", "floor/schema.sql", db.URL).Output())(b)
	for _, script := range []string{"resend", "resend", "confirm"} {
		output := Must(Tool(b, "pgbench", "-n", "-M", "prepared", "-c", "16", "-j", "1", "-t", "1000",
			"-D", "i=0", "-D", "stride=16", "-D", "own=1", "-f", "floor/"+script+".sql", db.URL).Output())(b)
		rates = append(rates, Must(strconv.ParseFloat(string(regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output)[1]), 64))(b))
	}
	return rates
}

type series struct{ rates, floors, shares, latencies []float64 }

func BenchmarkSpeed(b *testing.B) {
	server := OwnServer(b)
	db := server.Migrated(b)
	fill(b, db, 100_000)
	r, n := newRig(b, db, 0), *perRound
	var results [3]series
	for round := range *rounds {
		floors, ids := floor(b, server), make([]string, n)
		measure := func(kind int, call func(i int), finish func()) {
			began, s := time.Now(), &results[kind]
			s.latencies = append(s.latencies, drive(n, call)...)
			finish()
			rate := float64(n) / time.Since(began).Seconds()
			s.rates, s.floors, s.shares = append(s.rates, rate), append(s.floors, floors[kind]), append(s.shares, rate/floors[kind])
		}
		measure(0, func(i int) { ids[i] = r.create(fmt.Sprintf("r%d-%d", round, i)) }, func() { r.sink.await(b, n) })
		r.Settle()
		measure(1, func(i int) { r.resendEarly(ids[i]) }, func() {})
		links := r.tokens(ids)
		measure(2, func(i int) { r.confirm(links[i]) }, func() {})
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
