package mail

import (
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

const resentTo = `SELECT v.email FROM verification_resend_receipts r JOIN verifications v ON v.id = r.verification_id
	WHERE r.entry_point = 'console' AND r.decision = 'sent' ORDER BY 1`

// killALift blocks three people, stops the node, and kills a lift between its first unblocking and its first mail.
func killALift(t *testing.T, args ...string) *Site {
	s := ParallelSite(t)
	for _, user := range []string{"a", "b", "c"} {
		bounceHard(s, user)
	}
	s.Stop(syscall.SIGTERM)
	release := s.DB.Hold("LOCK sends IN SHARE MODE")
	lift := Spawn(t, Binary(t), s.Variables, args...)
	s.DB.Await("t", "SELECT ("+WaitingForLocks+") > 0 AND (SELECT count(*) FROM blocks) < 3")
	lift.Stop(syscall.SIGKILL)
	s.DB.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
	s.DB.Await("0", WaitingForLocks)
	release()
	return s
}

var liftAndResend = []string{"blocks", "lift", "--since", "12h", "--resend"}

func TestInterruptedLiftThatIsRunAgainMailsEveryoneOnce(t *testing.T) {
	s := killALift(t, liftAndResend...)

	output := s.Command(liftAndResend...)

	s.DB.Expect("", blockedAddresses)
	s.DB.Expect("a@example.com, b@example.com, c@example.com", resentTo)
	Contains(t, output, "Blocks lifted: 3. Mails queued: 3.")
	Contains(t, s.Command(liftAndResend...), "Blocks lifted: 0. Mails queued: 0.")
}

func TestInterruptedLiftOfOneAddressCanBeRunAgain(t *testing.T) {
	args := []string{"blocks", "lift", "b@example.com", "--resend"}
	s := killALift(t, args...)

	output := s.Command(args...)

	s.DB.Expect("b@example.com", resentTo)
	Contains(t, output, "Blocks lifted: 1. Mails queued: 1.")
}

func TestANodeFinishesAnInterruptedLift(t *testing.T) {
	s := killALift(t, liftAndResend...)

	s.Start()

	s.DB.Await("a@example.com, b@example.com, c@example.com", resentTo)
	s.Relay.Await("c@example.com", 2)
}

func TestALongLiftPrintsItsProgress(t *testing.T) {
	s := ParallelSite(t)
	bounceHard(s, "a")
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users")

	lift := Spawn(t, Binary(t), s.Variables, "blocks", "lift", "--since", "12h")
	lift.AwaitOutput("So far, 0 blocks are lifted")
	release()

	Equal(t, "the exit status", lift.Wait(), 0)
	Contains(t, lift.Output(), "Blocks lifted: 1.")
	s.DB.Expect("", blockedAddresses)
}
