//go:build bench

package bench

import (
	"flag"
	"fmt"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var lateMails = flag.Int("late-mails", 10_000, "how many mails BenchmarkLateMail drains in each case")

// lateShare is the least share of the rate of fresh mail at which late mail must drain. It allows for the noise between two runs.
const lateShare = 0.8

// BenchmarkLateMail drains a queue of fresh mail, and a backlog of mail that is over a minute late, whose lifetimes are restarted.
func BenchmarkLateMail(b *testing.B) {
	for _, roundTrip := range distances {
		b.Run(roundTrip.String(), func(b *testing.B) {
			fresh, late := drainRate(b, roundTrip, false), drainRate(b, roundTrip, true)
			fmt.Printf("\n%-4v fresh mail %5.0f a second, late mail %5.0f a second (%.0f%%)\n", roundTrip, fresh, late, 100*late/fresh)
			if roundTrip > 0 && late < lateShare*fresh {
				b.Errorf("late mail must drain at %.0f%% of the rate of fresh mail", 100*lateShare)
			}
		})
	}
}

// drainRate queues mails while no worker runs, starts a worker, and returns the mails a second from the first mail to the last.
func drainRate(b *testing.B, roundTrip time.Duration, isLate bool) float64 {
	db, mails := OwnServer(b).Migrated(b), newSink(b, 0)
	site := Plan(b, db, "COUNTERFOIL_SMTP_URL=smtp://"+mails.address)
	site.Start("--role=web")
	r := rigOf(b, site, mails)
	drive(*lateMails, func(i int) { r.create(fmt.Sprint("queued", i)) })
	site.Stop(syscall.SIGTERM)

	// Both cases rewrite the same rows, so that their tables are alike.
	age, queue := time.Duration(0), "mail"
	if isLate {
		age, queue = 2*time.Minute, "mail_backlog"
	}
	db.Exec("UPDATE outbox_events SET created_at = now() - $1::interval", age)
	db.Exec("UPDATE river_job SET queue = $1 WHERE kind = 'send_mail'", queue)
	db.Exec("VACUUM ANALYZE")

	site.Start("--role=worker", db.Distant(b, roundTrip).Variable())
	first := mails.await(b, 1)
	last := mails.await(b, *lateMails-1)
	site.Settle()
	site.Stop(syscall.SIGTERM)
	db.Expect(fmt.Sprint(isLate), `SELECT bool_and(expires_at > issued_at + interval '24 hours')::text FROM email_verification_tokens`)
	return float64(*lateMails-1) / last.Sub(first).Seconds()
}
