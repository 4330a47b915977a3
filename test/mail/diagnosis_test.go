package mail

import (
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

// diagnosisOf returns the API's diagnosis of an address.
func diagnosisOf(s *Site, email string) Response { return s.Read("/v1/diagnosis?q=" + email).Want(200) }

func TestDiagnosisOffersAResendOnlyWhileSomeRelayTakesMail(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.DB.Exec("INSERT INTO relay_faults (relay, trouble, stage, reply, renewed_at) VALUES ('first', 'relay_refused', 'rcpt', '554 5.7.1', now() + '1h')")
	createBulk(s, "old")

	waiting := diagnosisOf(s, "old@example.com").Want(200, "cause=our_relay")
	Contains(t, waiting.Get("summary"), "no relay is taking mail")
	Contains(t, waiting.Get("next_step"), "a resend won't help")
	Contains(t, waiting.Get("reply"), "You don't need to ask again")

	// Another relay takes a mail, while the first one still refuses us.
	worker := s.Another("--role=worker")
	s.DB.Await("accepted", "SELECT state FROM outbox_events")
	worker.Stop(syscall.SIGTERM)
	createBulk(s, "next")
	Contains(t, diagnosisOf(s, "next@example.com").Get("next_step"), "A resend goes ahead")

	s.DB.Exec("UPDATE relay_faults SET relay = (SELECT relay FROM delivery_attempts)")
	Contains(t, diagnosisOf(s, "next@example.com").Get("next_step"), "a resend won't help")
	Contains(t, diagnosisOf(s, "old@example.com").Get("next_step"), "will wait until a relay takes mail again")
}

func TestDiagnosisDoubtsARefusalWhileItsStreakIsOpen(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNoJunk)
	s.Create("1", "junk1@example.com")
	s.DB.Await("failed no_such_mailbox 1", mailsByState)
	Contains(t, diagnosisOf(s, "junk1@example.com").Get("reply"), "doesn't exist")

	s.Create("2", "junk2@example.com")
	s.DB.Await("failed no_such_mailbox 2", mailsByState)
	doubted := diagnosisOf(s, "junk1@example.com").Want(200, "cause=no_such_mailbox")
	Contains(t, doubted.Get("summary"), "may be broken", "another try")
	Contains(t, doubted.Get("next_step"), "may be broken", "another try")
	Contains(t, doubted.Get("reply"), "may be on our side", "try again")
	Lacks(t, doubted.Body, "doesn't exist", "there is no such mailbox")

	// A mail whose link is dead gets no other try, so none is promised.
	Find(s.Operator("support"), "junk2@example.com").Submit("/revoke", "reason", "r").Says(200, "may be broken", "gets no other try")

	s.Begin("real", ana)
	s.DB.Await("0", "SELECT count(*) FROM refusals")
	Contains(t, diagnosisOf(s, "junk1@example.com").Get("reply"), "doesn't exist")
}
