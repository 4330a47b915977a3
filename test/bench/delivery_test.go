//go:build bench

package bench

import (
	"fmt"
	"slices"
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

func BenchmarkOutage(b *testing.B) {
	const (
		mails   = 20_000
		watched = 30 * time.Second
		// An idle connection reports its counts up to ten seconds late.
		statisticsLag = 11 * time.Second
		// The overview's counts are brought up to date, whatever the relay does.
		rowsWritten = "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) - $1 FROM pg_stat_user_tables WHERE relname NOT IN ('ledger_changes', 'counted_people', 'daily_counts')"
	)
	r := newRig(b, Plan(b, OwnServer(b).Migrated(b)), 0)
	usual := medianCreate(r, "before")
	r.sink.await(b, createsTimed)
	r.sink.goAway()
	drive(mails, func(i int) { r.create(fmt.Sprint("queued", i)) })
	time.Sleep(statisticsLag)

	connectionsBefore, rowsBefore := r.sink.turnedAway.Load(), r.DB.Rows(rowsWritten, 0)
	time.Sleep(watched)
	fmt.Printf("\nwith %d mails queued and the relay away, in %v: %d connections, %s rows written\n",
		mails, watched, r.sink.turnedAway.Load()-connectionsBefore, r.DB.Rows(rowsWritten, rowsBefore))
	fmt.Printf("a create takes %.1f ms, against %.1f ms with nothing queued\n", medianCreate(r, "during"), usual)

	back := time.Now()
	r.sink.isAway.Store(false)
	first := r.sink.await(b, 1)
	last := r.sink.await(b, mails+createsTimed-1)
	fmt.Printf("after its return, the first mail takes %.1f s and the last %.0f s\n", first.Sub(back).Seconds(), last.Sub(back).Seconds())
}

const createsTimed = 200

// medianCreate is in milliseconds.
func medianCreate(r rig, prefix string) float64 {
	var took []float64
	for i := range createsTimed {
		took = append(took, timed(func() { r.create(fmt.Sprint(prefix, i)) }))
	}
	return median(took)
}

func BenchmarkBurst(b *testing.B) {
	const burst = 5000
	site, mails := Plan(b, OwnServer(b).Migrated(b)), newSink(b, 0)
	site.Start("COUNTERFOIL_SMTP_URL=smtp://" + mails.address + "?rate=14")
	r := rigOf(b, site, mails)
	drive(burst, func(i int) { r.create(fmt.Sprint("burst", i)) })

	var waits []float64
	for i := range 10 {
		waits = append(waits, timed(func() {
			id := r.create(fmt.Sprint("new", i))
			r.DB.Await("accepted", "SELECT state FROM outbox_events WHERE verification_id = $1", id)
		}))
		time.Sleep(time.Second)
	}
	fmt.Printf("\nat 14 mails a second, behind %d: a new person waits %.0f ms at the median and %.0f ms at most\n", burst, median(waits), slices.Max(waits))
}
