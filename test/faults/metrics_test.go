package faults

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// A silent database is the worst case, since each read then waits until its deadline. The scrape must still be answered.
func TestAScrapeReportsADatabaseOutageWithNoTraffic(t *testing.T) {
	s, address := planFragile(t), FreeAddress(t)
	s.Start("--role=web", "COUNTERFOIL_METRICS_LISTEN="+address)
	scrape := func() string { return NewAPI(t, "http://"+address, "").Read("/metrics").Body }
	isUp := func() bool { return strings.Contains(scrape(), "counterfoil_database_up 1") }
	Eventually(t, "the database is up", isUp)

	cure := s.poison(`"type": "timeout", "attributes": {"timeout": 0}`)
	Contains(t, scrape(),
		"counterfoil_database_up 0",
		"counterfoil_queued_mails NaN",
		`counterfoil_signup_surge{app="default"} NaN`,
		`counterfoil_deliveries_total{app="default",purpose="verify",result="accepted"} 0`)

	cure()
	Eventually(t, "the database is up again", isUp)
}
