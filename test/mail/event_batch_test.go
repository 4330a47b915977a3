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
