package crowd

import (
	"testing"

	"counterfoil/internal/experiment"
	. "counterfoil/test/bed"
)

func TestExperimentsAreCountedInTurns(t *testing.T) {
	s := ParallelPlan(t)
	s.Command("apps", "add", "shop")
	s.Command("experiments", "start", "cooldown=10s")
	s.Command("experiments", "start", "cooldown=10s", "--app", "shop")
	fillOld(t, s.DB, 500)
	s.DB.Exec("UPDATE users SET experiment = 1")
	const counted = "SELECT sum(people) FROM experiment_sides"

	// The count stops at the second experiment's first turn.
	release := s.DB.Hold("SELECT FROM experiments WHERE id = 2 FOR UPDATE")
	ended := make(chan error, 1)
	go func() { ended <- experiment.Count(t.Context(), s.DB.DB) }()
	s.DB.Await("1", WaitingForLocks)
	s.DB.Expect("200", counted)

	release()
	Check(t, <-ended)
	s.DB.Expect("500", counted)
}
