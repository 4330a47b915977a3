//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func BenchmarkLatency(b *testing.B) {
	r := newRig(b, Plan(b, OwnServer(b).Migrated(b)), 0)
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
	const mails = 5000
	r := newRig(b, Plan(b, OwnServer(b).Migrated(b)), 100*time.Millisecond)
	began := time.Now()
	drive(mails, func(i int) { r.create(fmt.Sprint("slow", i)) })
	rate := mails / r.sink.await(b, mails).Sub(began).Seconds()
	fmt.Printf("\nwith a relay that takes 100 ms a mail, from an empty database: %.0f mails a second\n", rate)
}
