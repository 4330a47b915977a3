package mail

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

// manyMails is more than the sweep takes in one set.
const manyMails = 120

// countedRecorder is a mail recorder whose round trips are counted, on a site that has queued mails and runs no worker.
type countedRecorder struct {
	*delivery.Recorder
	t       *testing.T
	site    *Site
	distant *DistantDatabase
}

func newCountedRecorder(t *testing.T) countedRecorder {
	s := ParallelPlan(t)
	s.Command("webhooks", "add", NewReceiver(t).URL)
	s.Start("--role=web")
	AtOnce(4, func(i int) bool {
		createMany(s, fmt.Sprint("p", i, "-"), manyMails/4)
		return true
	})
	distant := s.DB.Distant(t, 0)
	db := Must(postgres.Open(t.Context(), postgres.Config{URL: distant.URL + "&pool_max_conns=1"}))(t)
	t.Cleanup(db.Close)
	return countedRecorder{delivery.NewRecorder(db, settings.NewStore(db)), t, s, distant}
}

// expectFewRoundTrips fails the test if work takes a round trip for each mail. The limit leaves room for preparing the statements.
func (r countedRecorder) expectFewRoundTrips(what string, work func()) {
	r.t.Helper()
	if got := r.distant.RoundTrips(work); got > manyMails/2 {
		r.t.Errorf("%s took %d round trips for %d mails", what, got, manyMails)
	}
}

func (r countedRecorder) sweep() { Check(r.t, r.SweepWorker().Work(r.t.Context(), nil)) }

func TestLateMailsAreRecordedTogether(t *testing.T) {
	r := newCountedRecorder(t)
	r.site.DB.Advance(time.Hour)
	ids := strings.Split(r.site.DB.Rows("SELECT id FROM outbox_events"), ", ")
	mails := AtOnce(manyMails, func(i int) *delivery.Outgoing { return Must(r.Read(t.Context(), uuid.MustParse(ids[i])))(t) })

	r.expectFewRoundTrips("recording", func() {
		AtOnce(manyMails, func(i int) error { return r.RecordAttempt(t.Context(), mails[i], mails[i].Now, mailer.Result{}) })
	})

	r.site.DB.Expect(fmt.Sprint("accepted - ", manyMails), mailsByState)
	r.site.DB.Expect("t", "SELECT bool_and(expires_at >= issued_at + interval '25 hours') FROM email_verification_tokens")
}

func TestTheSweepFailsExpiredMailsInSetsAndPassesABusyUser(t *testing.T) {
	r := newCountedRecorder(t)
	db := r.site.DB
	db.Advance(25 * time.Hour)
	busy := Must(db.Pool.Begin(t.Context()))(t)
	defer func() { _ = busy.Rollback(t.Context()) }()
	Must(busy.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM (SELECT id FROM users LIMIT 1) one"))(t)

	r.expectFewRoundTrips("the sweep", r.sweep)
	db.Expect("1", "SELECT count(*) FROM outbox_events WHERE state = 'queued'")

	Check(t, busy.Rollback(t.Context()))
	r.sweep()
	db.Expect(fmt.Sprint("failed link_expired ", manyMails), mailsByState)
	db.Expect(fmt.Sprint("mail.failed ", manyMails), "SELECT type, count(*) FROM webhook_messages GROUP BY type")
	Equal(t, "round trips of a sweep with nothing to do", r.distant.RoundTrips(r.sweep), 2)
}

func TestTheSweepUndoesRefusalsInSets(t *testing.T) {
	r := newCountedRecorder(t)
	db := r.site.DB
	db.Exec(`DELETE FROM river_job WHERE kind = 'send_mail';
		UPDATE outbox_events SET state = 'failed', trouble = 'no_such_mailbox', settled_at = now();
		UPDATE verification_commands SET status = 'failed';
		INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
		SELECT address_hash, 'hard_bounce', id, now(), now() + interval '1 day' FROM verifications;
		INSERT INTO refusals (outbox_event_id, relay, fate, created_at, run_ended_at)
		SELECT id, 'relay', 'failed', now(), now() FROM outbox_events`)

	r.expectFewRoundTrips("the sweep", r.sweep)

	db.Expect(fmt.Sprint("queued no_such_mailbox ", manyMails), mailsByState)
	db.Expect("", blocks)
	db.Expect(fmt.Sprint(manyMails), "SELECT count(*) FROM audit_log WHERE action = 'unblock'")
	db.Expect(fmt.Sprint(manyMails), "SELECT count(*) FROM river_job WHERE kind = 'send_mail'")
}
