package analytics

import (
	"fmt"
	"testing"

	"counterfoil/internal/analytics"
	"counterfoil/internal/postgres"
	. "counterfoil/test/bed"
)

func TestCountingTaggedPeopleTakesNoRoundTripForEachApp(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	distant := s.DB.Distant(t, 0)
	db := Must(postgres.Open(t.Context(), postgres.Config{URL: distant.URL}))(t)
	defer db.Close()
	update := func() { Check(t, analytics.Update(t.Context(), db)) }
	s.Create("1", ana, "tag", "spring").Want(201)
	update() // prepares the statements
	for n := range 4 {
		s.AddApp(fmt.Sprint("app", n)).Create("1", fmt.Sprint("p", n, "@example.com"), "tag", "spring").Want(201)
	}

	roundTrips := distant.RoundTrips(update)

	s.DB.Expect("5", "SELECT count(*) FROM daily_counts WHERE metric = 'started_by_tag' AND label = 'spring'")
	// A batch takes 12, and the pool may check an idle connection first.
	if roundTrips > 14 {
		t.Errorf("counting took %d round trips", roundTrips)
	}
}
