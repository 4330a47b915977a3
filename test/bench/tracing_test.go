//go:build bench

package bench

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var tracedSends = flag.Int("traced-sends", 5000, "mails that each node of the tracing benchmark sends")

// tracingCost is what a node spends, with tracing either on or off.
type tracingCost struct {
	// perRequest counts a web node's allocations for one create request. The requests come one at a time, so the count is steady.
	perRequest float64
	// perMail counts the allocations from the request to the relay, under load. It varies by 2% with the sizes of the batches.
	perMail float64
	// idleRSS and peakRSS are in MiB.
	idleRSS, peakRSS float64
}

// BenchmarkTracing counts what a mail costs with tracing off, and with every request traced. It counts allocations, because
// a difference of 2% in time is within a machine's drift. Given a binary from before tracing, it fails if a request allocates
// 2% more in this tree with tracing off.
func BenchmarkTracing(b *testing.B) {
	server := OwnServer(b)
	fmt.Printf("%-9s %-12s %15s %12s %9s %9s\n", "distance", "node", "allocs/request", "allocs/mail", "idle MiB", "peak MiB")
	for _, distance := range distances {
		measure := func(name, binary string, variables ...string) tracingCost {
			cost := measureTracing(b, server, binary, distance, variables)
			fmt.Printf("%-9v %-12s %15.1f %12.1f %9.1f %9.1f\n", distance, name, cost.perRequest, cost.perMail, cost.idleRSS, cost.peakRSS)
			return cost
		}
		off := measure("tracing off", Binary(b))
		measure("tracing on", Binary(b), "OTEL_EXPORTER_OTLP_ENDPOINT="+NewCollector(b).URL)
		if *againstBinary != "" && off.perRequest >= 1.02*measure(*against, *againstBinary).perRequest {
			b.Errorf("at %v, a request with tracing off allocates at least 2%% more than in %s", distance, *against)
		}
	}
}

func measureTracing(b *testing.B, server *Server, binary string, distance time.Duration, variables []string) (cost tracingCost) {
	db, metricsAddress := server.Empty(b), FreeAddress(b)
	site := Install(b, binary, db, variables...)
	site.Variables = append(site.Variables, db.Distant(b, distance).Variable(), "COUNTERFOIL_METRICS_LISTEN="+metricsAddress)
	metrics := NewAPI(b, "http://"+metricsAddress, "")

	r := newRig(b, site, 0)
	r.AwaitFirstPruning()
	cost.idleRSS = r.PeakRSS()
	cost.perMail = allocationsForEach(b, metrics, *tracedSends, func(prefix string, n int) {
		drive(n, func(i int) { r.create(fmt.Sprint("crowd-", prefix, i)) })
		r.sink.await(b, n)
		r.Settle()
	})
	cost.peakRSS = r.PeakRSS()

	site.Stop(syscall.SIGTERM)
	site.Start("--role=web")
	defer site.Stop(syscall.SIGTERM)
	r = rigOf(b, site, r.sink)
	cost.perRequest = allocationsForEach(b, metrics, *tracedSends/5, func(prefix string, n int) {
		for i := range n {
			r.create(fmt.Sprint("alone-", prefix, i))
		}
	})
	return cost
}

var allocationsLine = regexp.MustCompile(`(?m)^go_memstats_mallocs_total (\S+)$`)

// allocationsForEach has a node do some work n times, after a warm-up, and returns its mean number of allocations.
func allocationsForEach(b *testing.B, metrics API, n int, work func(prefix string, n int)) float64 {
	allocations := func() float64 {
		return Must(strconv.ParseFloat(allocationsLine.FindStringSubmatch(metrics.Read("/metrics").Body)[1], 64))(b)
	}
	work("warm-up", 50)
	allocations() // the first scrape prepares its statements
	before := allocations()
	work("measured", n)
	return (allocations() - before) / float64(n)
}
