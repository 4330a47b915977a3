//go:build bench

package bench

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var upgraded = flag.Int("upgraded", 1_000_000, "verifications in the database that is migrated")

// BenchmarkUpgrade migrates an earlier release's database while a node of that release serves. Any request that fails ends it.
func BenchmarkUpgrade(b *testing.B) {
	site := Install(b, *againstBinary, OwnServer(b, "max_wal_size=4GB").Empty(b))
	fill(b, site.DB, *upgraded)
	old := newRig(b, site, 0)
	binary := Binary(b)

	before := old.serveDuring("before", func() { time.Sleep(10 * time.Second) })
	var took time.Duration
	during := old.serveDuring("during", func() {
		began := time.Now()
		Equal(b, "the migration", Run(b, binary, site.Variables, "", "migrate").Status, 0)
		took = time.Since(began)
	})
	// Longer than the minute after which the node folds its counts, by a key that it names.
	after := old.serveDuring("after", func() { time.Sleep(65 * time.Second) })
	site.Settle()
	Equal(b, "the audit", Run(b, binary, site.Variables, "", "audit").Status, 0)
	Lacks(b, old.Output(), `"level":"ERROR"`)
	site.DB.Expect("0", "SELECT count(*) FROM river_job WHERE errors IS NOT NULL AND cardinality(errors) > 0")

	fmt.Printf("\n%d verifications of %s were migrated in %.1f s\n", *upgraded, *against, took.Seconds())
	fmt.Printf("%-8s %9s %8s %8s %11s\n", "", "requests", "p50 ms", "p99 ms", "longest ms")
	for i, latencies := range [][]float64{before, during, after} {
		fmt.Printf("%-8s %9d %8.1f %8.1f %11.1f\n", []string{"before", "during", "after"}[i],
			len(latencies), quantile(latencies, 0.5), quantile(latencies, 0.99), slices.Max(latencies))
	}
}

// serveDuring takes new people through a send, an early resend and a confirmation until work ends. It returns each request's milliseconds.
func (r rig) serveDuring(phase string, work func()) []float64 {
	const clients, pause = 4, 20 * time.Millisecond
	var ended atomic.Bool
	var running sync.WaitGroup
	latencies := make([][]float64, clients)
	for client := range clients {
		running.Go(func() {
			for n := 0; !ended.Load(); n++ {
				var id string
				send := timed(func() { id = r.create(fmt.Sprint(phase, client, "-", n)) })
				resend := timed(func() { r.resendEarly(id) })
				token := r.tokens([]string{id})[0]
				latencies[client] = append(latencies[client], send, resend, timed(func() { r.confirm(token) }))
				time.Sleep(pause)
			}
		})
	}
	work()
	ended.Store(true)
	running.Wait()
	return slices.Concat(latencies...)
}
