package verification_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

// sweepFixture is a fixture whose background work runs through a proxy that counts round trips.
type sweepFixture struct {
	fixture
	t       *testing.T
	proxy   *DistantDatabase
	proxied *postgres.DB
}

func newSweepFixture(t *testing.T) sweepFixture {
	t.Helper()
	t.Parallel()
	f := newFixture(t)
	f.db.Set("remind_after=2h")
	proxy := f.db.Distant(t, 0)
	proxied := Must(postgres.Open(t.Context(), postgres.Config{URL: proxy.URL}))(t)
	t.Cleanup(proxied.Close)
	return sweepFixture{fixture: f, t: t, proxy: proxy, proxied: proxied}
}

// addApp adds an app that has reminders on.
func (f sweepFixture) addApp(slug string) ledger.AppID {
	app := Must(apps.NewStore(f.db.DB).Add(f.t.Context(), slug, slug, auditlog.CommandLine))(f.t)
	edit := settings.Edit{Values: settings.Values{"remind_after": "2h"}, Owner: true, Act: auditlog.CommandLine}
	Must(settings.NewStore(f.db.DB).Save(f.t.Context(), app.ID, edit))(f.t)
	return app.ID
}

// begin starts a verification for each of some people, and records their mails as accepted. emailFormat takes a person's number.
func (f sweepFixture) begin(app ledger.AppID, people int, emailFormat string) {
	failures := AtOnce(people, func(n int) error {
		email := fmt.Sprintf(emailFormat, n)
		_, err := f.services.For(app).Create(f.t.Context(), newCaller(), email, verification.Form{Email: email})
		return err
	})
	for _, err := range failures {
		Check(f.t, err)
	}
	f.db.Exec("UPDATE outbox_events SET state = 'accepted', settled_at = created_at WHERE state = 'queued'")
}

func (f sweepFixture) remind(ctx context.Context) error {
	services := verification.NewAllApps(f.proxied, f.keys, settings.NewStore(f.proxied), "")
	return services.Remind(ctx, func(verification.Answer) {})
}

func (f sweepFixture) subscribeAllAppsToExpiries() {
	f.db.Exec(`INSERT INTO webhook_endpoints (id, app_id, url, sealed_secret, created_at, events)
		SELECT gen_random_uuid(), id, 'https://app.example/never-called', '', now(), '{verification.expired}' FROM apps`)
}

func (f sweepFixture) announceExpiries() {
	Check(f.t, verification.AnnounceExpiries(f.t.Context(), f.proxied))
}

// atMost fails the test if work takes more round trips than a limit. The count includes connecting and preparing statements.
func (f sweepFixture) atMost(limit int, work func()) {
	f.t.Helper()
	count := f.proxy.RoundTrips(work)
	f.t.Logf("%d round trips", count)
	if count > limit {
		f.t.Errorf("the work took %d round trips; want at most %d", count, limit)
	}
}

const (
	remindersSent = `SELECT count(*), count(DISTINCT verification_id) FROM verification_resend_receipts
		WHERE entry_point = 'reminder' AND decision = 'sent'`
	expiriesAnnounced   = "SELECT count(*), count(DISTINCT user_id) FROM webhook_messages"
	lockDefaultAppsUser = "SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM (SELECT id FROM users WHERE app_id = 1 LIMIT 1) one"
)

func TestRemindersShareTheirRoundTripsAndNoAppWaitsForAnothersBacklog(t *testing.T) {
	f := newSweepFixture(t)
	f.begin(ledger.DefaultApp, 250, "p%d@example.com")
	f.begin(f.addApp("shop"), 1, "shopper%d@example.com")
	f.db.Advance(3 * time.Hour)

	f.atMost(125, func() { Check(t, f.remind(t.Context())) })

	f.db.Expect("251 251", remindersSent)
	f.db.Expect("0", "SELECT count(*) FROM reminders")
	f.db.Expect("t", `SELECT max(created_at) FILTER (WHERE app_id <> 1) < max(created_at) FILTER (WHERE app_id = 1)
		FROM verification_commands WHERE idempotency_key LIKE 'reminder-%'`)
}

func TestRemindersThatAreDueTogetherKeepToTheirMailboxsLimit(t *testing.T) {
	f := newSweepFixture(t)
	f.begin(ledger.DefaultApp, 4, "ana+%d@example.com")
	f.db.Advance(3 * time.Hour)

	Check(t, f.remind(t.Context()))

	f.db.Expect("2 2", remindersSent)
	f.db.Expect("0", "SELECT count(*) FROM reminders")
}

func TestABusyPersonHoldsUpNoOtherReminder(t *testing.T) {
	f := newSweepFixture(t)
	f.begin(ledger.DefaultApp, 10, "p%d@example.com")
	f.db.Advance(3 * time.Hour)
	release := f.db.Hold(lockDefaultAppsUser)

	finished := make(chan error, 1)
	go func() { finished <- f.remind(t.Context()) }()
	f.db.Await("9 9", remindersSent)
	release()

	Check(t, <-finished)
	f.db.Expect("10 10", remindersSent)
}

func TestOneSweepReachesAHundredAppsInAFewRoundTrips(t *testing.T) {
	f := newSweepFixture(t)
	f.db.Exec("INSERT INTO apps (id, slug, name) SELECT n, 'app-' || n, 'App ' || n FROM generate_series(2, 99) n")
	f.begin(f.addApp("last"), 3, "p%d@example.com")
	f.subscribeAllAppsToExpiries()
	f.db.Advance(25 * time.Hour)

	f.atMost(30, f.announceExpiries)

	f.db.Expect("3 3", expiriesAnnounced)
	f.db.Expect("100", "SELECT count(*) FROM apps WHERE expiries_until > statement_timestamp() - interval '10 minutes'")
}

func TestLinksThatExpireAtOneMomentAreAnnouncedInShortTransactions(t *testing.T) {
	f := newSweepFixture(t)
	f.begin(ledger.DefaultApp, 150, "p%d@example.com")
	f.db.Exec("UPDATE email_verification_tokens SET expires_at = (SELECT max(expires_at) FROM email_verification_tokens)")
	f.subscribeAllAppsToExpiries()
	f.db.Advance(25 * time.Hour)

	f.atMost(30, f.announceExpiries)
	f.announceExpiries()

	f.db.Expect("150 150", expiriesAnnounced)
	f.db.Expect("100, 50", "SELECT count(*) FROM webhook_messages GROUP BY xmin::text ORDER BY 1 DESC")
}

func TestABusyPersonHoldsUpNoOtherAppsExpiries(t *testing.T) {
	f := newSweepFixture(t)
	f.begin(ledger.DefaultApp, 1, "p%d@example.com")
	f.begin(f.addApp("shop"), 2, "shopper%d@example.com")
	f.subscribeAllAppsToExpiries()
	f.db.Advance(25 * time.Hour)
	release := f.db.Hold(lockDefaultAppsUser)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	Check(t, verification.AnnounceExpiries(ctx, f.proxied))
	f.db.Expect("2 2", expiriesAnnounced)

	release()
	f.db.Await("0", `SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE l.locktype = 'advisory' AND d.datname = current_database()`)
	f.announceExpiries()
	f.db.Expect("3 3", expiriesAnnounced)
}
