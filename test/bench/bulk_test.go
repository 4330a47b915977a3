//go:build bench

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var bulkPeople = flag.Int("bulk-people", 10_000, "how many people each action of BenchmarkBulk takes")

// BenchmarkBulk times each bulk action, with the database on this machine and 5 ms away. Run it with -benchtime=1x.
// The relay is away, so the times are those of the actions alone.
func BenchmarkBulk(b *testing.B) {
	people := *bulkPeople
	for _, roundTrip := range distances {
		b.Run(roundTrip.String(), func(b *testing.B) {
			db := OwnServer(b).Migrated(b)
			fill(b, db, 5*people) // one in five is still to verify
			db.Exec("UPDATE verifications SET tag = 'open' WHERE status = 'pending'; ANALYZE verifications")
			s := Plan(b, db, db.Distant(b, roundTrip).Variable(), "COUNTERFOIL_SMTP_URL=smtp://"+FreeAddress(b))
			timed := func(name string, action func()) {
				began := time.Now()
				action()
				Within(b, 5*time.Minute, "the task to finish", func() bool { return db.Rows("SELECT count(*) FROM tasks WHERE finished_at IS NULL") == "0" })
				took := time.Since(began).Seconds()
				rate := float64(people) / took
				counts := db.Rows("SELECT counts::text FROM tasks ORDER BY created_at DESC LIMIT 1")
				fmt.Printf("%-4v %-7s %6.1f s %6.0f a second   %s\n", roundTrip, name, took, rate, counts)
				if rate < leastPeopleASecond {
					b.Errorf("%s: want %d people a second", name, leastPeopleASecond)
				}
			}

			db.Exec(`INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
				SELECT address_hash, 'hard_bounce', id, now() - random() * interval '1 hour', now() + interval '30 days' FROM verifications WHERE tag = 'open'`)
			timed("lift", func() { s.Command("blocks", "lift", "--since", "12h") })
			s.Start()
			owner := s.Operator("owner")
			for _, action := range []string{"/mails/resend", "/mails/cancel"} {
				confirmation := owner.Open("/admin" + action + "?tag=open")
				timed(action[len("/mails/"):], func() { confirmation.Submit(action, "reason", "a benchmark").Says(200) })
			}
			fmt.Printf("%-4v peak RSS %.1f MiB\n", roundTrip, s.PeakRSS())
		})
	}
}
