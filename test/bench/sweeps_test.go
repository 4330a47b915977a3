//go:build bench

package bench

import (
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	. "counterfoil/test/bed"
)

var (
	dueReminders  = flag.Int("due-reminders", 200_000, "how many reminders fall due at once in BenchmarkReminders")
	remindFor     = flag.Duration("remind-for", 30*time.Second, "how long BenchmarkReminders watches, unless the reminders run out sooner")
	expiringApps  = flag.Int("expiring-apps", 100, "how many apps have a link that expires in BenchmarkExpiryOfManyApps")
	expiringLinks = flag.Int("expiring-links", 400, "how many links expire together in BenchmarkExpiryLocks")
)

const (
	// leastPeopleASecond is the rate that reminders and each bulk action must reach at every distance.
	leastPeopleASecond = 500
	// mostGrowthInMiB is how much a node's peak RSS may grow once reminders are under way.
	mostGrowthInMiB = 20
	// mostLiveMilliseconds bounds the median time of a create request that arrives while reminders are being sent.
	mostLiveMilliseconds = 50
)

// BenchmarkReminders makes one app's reminders fall due at once, while their mail is delivered and live requests arrive. When
// the work is under way, it also makes one reminder of another app due. Run it with -benchtime=1x.
func BenchmarkReminders(b *testing.B) {
	for _, roundTrip := range distances {
		b.Run(roundTrip.String(), func(b *testing.B) {
			r := newReminderRig(b, roundTrip)
			decided := func() int {
				return Must(strconv.Atoi(r.DB.Rows("SELECT count(*) FROM reminded_mailboxes")))(b)
			}
			r.DB.Exec("INSERT INTO reminders (verification_id, app_id, due_at) SELECT id, 1, now() FROM verifications WHERE app_id = 1")
			Within(b, time.Minute, "the first reminder", func() bool { return decided() > 0 })
			began, before := time.Now(), decided()

			Within(b, time.Minute, "the work to be under way", func() bool { return decided() >= min(*dueReminders/10, 5000) })
			earlyRSS := r.PeakRSS()
			otherAppWaited := timed(func() {
				r.DB.Exec("UPDATE reminders SET due_at = now() WHERE app_id = 2")
				r.DB.Await("0", "SELECT count(*) FROM reminders WHERE app_id = 2")
			})
			var live []float64
			for ticks, hasMore := time.Tick(100*time.Millisecond), true; hasMore; <-ticks {
				live = append(live, timed(func() { r.create(fmt.Sprint("live", len(live))) }))
				isDue := r.DB.Rows("SELECT min(due_at) <= now() FROM reminders WHERE app_id = 1") == "t"
				hasMore = isDue && time.Since(began) < *remindFor
			}
			sent := decided()
			rate := float64(sent-before) / time.Since(began).Seconds()

			fmt.Printf("%-4v %d reminders, %.0f a second; peak RSS %.0f, then %.0f MiB; another app waited %.0f ms; live median %.1f ms\n",
				roundTrip, sent, rate, earlyRSS, r.PeakRSS(), otherAppWaited, median(live))
			if rate < leastPeopleASecond || r.PeakRSS() > earlyRSS+mostGrowthInMiB {
				b.Errorf("want %d reminders a second, and at most %d MiB of growth", leastPeopleASecond, mostGrowthInMiB)
			}
			if otherAppWaited > 2000 || median(live) > mostLiveMilliseconds {
				b.Errorf("want the other app's reminder within 2 s, and a live median of at most %d ms", mostLiveMilliseconds)
			}
		})
	}
}

// newReminderRig starts a node whose default app has many open verifications, and whose second app has one with a reminder to come.
func newReminderRig(b *testing.B, roundTrip time.Duration) rig {
	db := OwnServer(b).Migrated(b)
	runSQL(b, db, "-v", fmt.Sprint("people=", *dueReminders), "-v", "open_every=1", "-f", "fill.sql")
	db.Set("remind_after=2h")
	r := newRig(b, Plan(b, db, db.Distant(b, roundTrip).Variable()), 0)
	go func() {
		for {
			select {
			case <-r.sink.arrived:
			case <-b.Context().Done():
				return
			}
		}
	}()
	receipt := r.AddApp("shop", "remind_after=2h").Create("1", "shopper@example.com").Want(201)
	db.Await("accepted", "SELECT state FROM outbox_events WHERE id = $1", receipt.Get("outbox_event_id"))
	return r
}

// BenchmarkExpiryOfManyApps lets one link of each app expire, and times how long the last app waits for its webhook.
func BenchmarkExpiryOfManyApps(b *testing.B) {
	for _, roundTrip := range append([]time.Duration{20 * time.Millisecond}, distances...) {
		b.Run(roundTrip.String(), func(b *testing.B) {
			s := planExpiries(b, *expiringApps, 1)
			s.Start(s.DB.Distant(b, roundTrip).Variable())
			Within(b, time.Minute, "the mail to leave", func() bool {
				return s.DB.Rows("SELECT count(*) FROM outbox_events WHERE state = 'queued'") == "0"
			})

			s.DB.Exec("UPDATE email_verification_tokens SET expires_at = now(), code_expires_at = now()")
			took := timed(func() {
				Within(b, time.Minute, "every app's webhook", func() bool {
					return s.DB.Rows("SELECT count(*) FROM webhook_messages WHERE state = 'delivered'") == strconv.Itoa(*expiringApps)
				})
			})
			fmt.Printf("%-4v all %d apps had verification.expired after %.1f s\n", roundTrip, *expiringApps, took/1000)
		})
	}
}

// BenchmarkExpiryLocks lets many links expire at one moment, and reports the age of the oldest transaction that it saw holding
// a person's lock. A transaction begins before it takes such a lock, so the lock was held for less.
func BenchmarkExpiryLocks(b *testing.B) {
	const mostMilliseconds = 200
	const oldestHolder = `SELECT coalesce(max(extract(epoch FROM clock_timestamp() - xact_start)), 0) * 1000 FROM pg_stat_activity
		WHERE pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = 1 AND granted)`
	for _, roundTrip := range distances {
		b.Run(roundTrip.String(), func(b *testing.B) {
			db := planExpiries(b, 1, *expiringLinks).DB
			db.Exec(`UPDATE apps SET expiries_until = now() - interval '1 hour', expiry_events_from = now() - interval '1 hour';
				UPDATE email_verification_tokens
				SET expires_at = now() - interval '1 minute', code_expires_at = now() - interval '1 minute'`)
			distant := Must(postgres.Open(b.Context(), postgres.Config{URL: db.Distant(b, roundTrip).URL}))(b)
			defer distant.Close()

			swept := make(chan error, 1)
			go func() { swept <- verification.AnnounceExpiries(b.Context(), distant) }()
			var longest float64
			for ticks := time.Tick(2 * time.Millisecond); len(swept) == 0; <-ticks {
				longest = max(longest, Must(strconv.ParseFloat(db.Rows(oldestHolder), 64))(b))
			}
			Check(b, <-swept)

			db.Expect(strconv.Itoa(*expiringLinks), "SELECT count(*) FROM webhook_messages")
			fmt.Printf("%-4v %d links expired; a person's lock was held for at most %.0f ms\n", roundTrip, *expiringLinks, longest)
			if longest >= mostMilliseconds {
				b.Errorf("want under %d ms", mostMilliseconds)
			}
		})
	}
}

// planExpiries returns an installation with no node yet. Each of its apps has open verifications, and subscribes to their expiry.
func planExpiries(b *testing.B, appCount, linksEach int) *Site {
	ctx, db, receiver := b.Context(), OwnServer(b).Migrated(b), NewReceiver(b)
	s := Plan(b, db)
	keys := Must(secret.ParseServerKeys(s.SecretKey))(b)
	services := verification.NewAllApps(db.DB, Must(secret.Load(ctx, db.Queries, keys))(b), settings.NewStore(db.DB), "")
	store := apps.NewStore(db.DB)
	for n := 1; n < appCount; n++ {
		slug := fmt.Sprint("app-", n)
		Must(store.Add(ctx, slug, slug, auditlog.CommandLine))(b)
	}
	for _, app := range Must(store.List(ctx))(b) {
		Must(webhook.NewEndpoints(db.DB, keys).Add(ctx, app.ID, receiver.URL, []webhook.Type{webhook.Expired}, auditlog.CommandLine))(b)
		for n := range linksEach {
			user, caller := fmt.Sprint(app.Slug, "-", n), verification.Caller{Key: "create", RequestID: uuid.New()}
			Must(services.For(app.ID).Create(ctx, caller, user, verification.Form{Email: user + "@example.com"}))(b)
		}
	}
	return s
}
