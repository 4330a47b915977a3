package mail

import (
	"fmt"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestABatchOfEventsSharesItsRoundTripsAndKeepsEachMailsOrder(t *testing.T) {
	t.Parallel()
	const mails = 120
	p, db := sendgrid(t), NewDatabase(t)
	database := db.Distant(t, 0)
	s := Plan(t, db, p.variable, database.Variable())
	s.Start("--role=web")
	createMany(s, "p", mails)

	const bounce = `"bounce","type":"bounce","status":"5.1.1","reason":"550 5.1.1 no such user"`
	var events []string
	for id := range strings.SplitSeq(db.Rows(messageID), ", ") {
		for _, event := range []string{`"processed"`, `"delivered"`, bounce, `"delivered"`} {
			events = append(events, fmt.Sprintf(`{"counterfoil_id":%q,"event":%s}`, id, event))
		}
	}
	roundTrips := database.RoundTrips(func() { p.post(s, p.sign(strings.Join(events, ","))).Want(202, fmt.Sprint("matched=", 3*mails)) })

	db.Expect(fmt.Sprint("bounced ", mails), "SELECT state, count(*) FROM outbox_events GROUP BY state")
	db.Expect(fmt.Sprint(2*mails, " ", mails), "SELECT (SELECT count(*) FROM delivery_reports), (SELECT count(*) FROM blocks)")
	// The limit leaves room for preparing the statements, and for the node's periodic reads.
	if roundTrips > 2*mails {
		t.Errorf("%d events took %d round trips", len(events), roundTrips)
	}
}

func TestABatchOfEventsHoldsNobodyElseWhileItWaitsForABusyPerson(t *testing.T) {
	p := sendgrid(t)
	s := ParallelPlan(t)
	s.Start(p.variable, "--role=web")
	createMany(s, "p", 20)
	var events []string
	for id := range strings.SplitSeq(s.DB.Rows(messageID), ", ") {
		events = append(events, fmt.Sprintf(`{"counterfoil_id":%q,"event":"delivered"}`, id))
	}
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(1, max(uuid_hash(id))) FROM users")

	answered := make(chan Response)
	go func() { answered <- p.post(s, p.sign(strings.Join(events, ","))) }()
	// Only the busy person's lock is held, and one request waits for it.
	s.DB.Await("1 1", `SELECT count(*) FILTER (WHERE granted), count(*) FILTER (WHERE NOT granted) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	release()
	(<-answered).Want(202, "matched=20")
	s.DB.Expect("delivered 20", "SELECT state, count(*) FROM outbox_events GROUP BY state")
}
