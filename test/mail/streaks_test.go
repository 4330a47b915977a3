package mail

import (
	"strings"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const blocksAndAttempts = "SELECT (SELECT count(*) FROM blocks), (SELECT count(*) FROM delivery_attempts)"

var (
	knowsNobody = refuseRecipients(550, "5.1.1 User unknown")
	knowsNoJunk = Behaviour{Rcpt: func(to string) error {
		if strings.HasPrefix(to, "junk") {
			return refusal(550, "5.1.1 User unknown")
		}
		return nil
	}}
)

func TestTwoWrongRefusalsInARowAreUndone(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNobody)
	createMany(s, "p", 2)
	s.DB.Await("failed no_such_mailbox 2", mailsByState)

	s.Relay.Behave(Behaviour{})
	s.Create("next", ana)
	s.DB.Await("accepted - 3", mailsByState)
	s.DB.Expect("", blocks)
	Equal(t, "mails", s.MailCount(), 3)
}

func TestRelayThatRefusesEveryoneLosesNoMail(t *testing.T) {
	s, second, metrics := ParallelPlan(t), NewRelay(t), FreeAddress(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address, "COUNTERFOIL_METRICS_LISTEN="+metrics)
	s.Relay.Behave(knowsNobody)
	createMany(s, "p", 25)
	s.DB.Await("failed no_such_mailbox 25", mailsByState)
	s.DB.Expect("25 25", blocksAndAttempts)
	s.Operator("support").Open("/admin/mails?state=failed").Says(200, "refused 25 recipients in a row", "550 5.1.1")
	Contains(t, scrape(s, metrics), "counterfoil_held_mails 25")
	s.Command("audit")

	s.Relay.Behave(Behaviour{})
	s.Create("next", ana)
	s.DB.Await("accepted - 26", mailsByState)
	s.DB.Expect("", blocks)
	s.DB.Expect("25", "SELECT count(*) FROM audit_log WHERE action = 'unblock' AND actor = 'Counterfoil'")
	Equal(t, "mails", s.MailCount(), 26)
	Equal(t, "mails through the second relay", len(second.Mails("")), 0)
	Contains(t, scrape(s, metrics), "counterfoil_held_mails 0")
	s.DB.Await("0", "SELECT count(*) FROM refusals")
}

func TestDeadAddressesInARowGetOneMoreTryAndOneWebhook(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	s.Relay.Behave(knowsNoJunk)
	createMany(s, "junk", 2)
	s.DB.Await("failed no_such_mailbox 2", mailsByState)

	s.Begin("real", ana)
	s.DB.Await("2 5", blocksAndAttempts)
	s.Begin("another", "bo@example.com")
	s.DB.Await("0", "SELECT count(*) FROM refusals")
	s.DB.Expect("accepted - 2, failed no_such_mailbox 2", mailsByState)
	s.DB.Expect("2 6", blocksAndAttempts)
	s.DB.Await("mail.failed delivered, mail.failed delivered", WebhookStates)
}

func TestRefusalBetweenAcceptedMailsIsFinal(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNoJunk)
	for _, name := range []string{"junk1", "ana", "junk2", "bo"} {
		s.Create(name, name+"@example.com").Want(201)
		s.Settle()
	}
	s.DB.Expect("0", "SELECT count(*) FROM refusals")
	s.DB.Expect("2 4", blocksAndAttempts)
}

func TestStreakThatOutlastsItsLinksLeavesNoBlock(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNobody)
	createMany(s, "p", 2)
	s.DB.Await("failed no_such_mailbox 2", mailsByState)
	s.DB.Advance(24 * time.Hour)

	s.Relay.Behave(Behaviour{})
	s.Begin("next", ana)
	s.DB.Await("0 3", blocksAndAttempts)
	s.DB.Expect("accepted - 1, failed no_such_mailbox 2", mailsByState)
}

func TestAddressThatAnOperatorHasBlockedGetsNoSecondTry(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNobody)
	createMany(s, "p", 2)
	s.DB.Await("failed no_such_mailbox 2", mailsByState)
	s.Command("blocks", "add", "p0@example.com", "--reason", "She asked for no more mail")

	s.Relay.Behave(Behaviour{})
	s.Begin("next", ana)
	s.DB.Await("0", "SELECT count(*) FROM refusals WHERE fate = 'failed'")
	s.Settle()
	s.DB.Expect("failed no_such_mailbox, accepted -, accepted -", Outbox)
	s.DB.Expect("1 4", blocksAndAttempts)
}

func TestRefusedMailLeavesThroughANewRelay(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(knowsNobody)
	createMany(s, "p", 15)
	s.DB.Await("failed no_such_mailbox 15", mailsByState)

	s.Stop(syscall.SIGTERM)
	s.Relay = NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address)
	s.Create("next", ana)
	s.DB.Await("accepted - 16", mailsByState)
	s.DB.Expect("", blocks)
}

func TestSecondTryIsNotSpentOnARelayThatIsStillBroken(t *testing.T) {
	s, second := ParallelPlan(t), NewRelay(t)
	s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if to == ana {
			return refusal(550, "Too many requests")
		}
		return refusal(550, "5.1.1 User unknown")
	}})
	createMany(s, "p", 15)
	s.DB.Await("failed no_such_mailbox 15", mailsByState)

	s.Create("through the second", ana)
	s.DB.Await("accepted - 16", mailsByState)
	s.DB.Expect("", blocks)
	Equal(t, "mails through the second relay", len(second.Mails("")), 16)
}

func TestMailThatRelease020HeldLeavesAfterTheUpgrade(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	createMany(s, "p", 2)
	s.DB.Exec("DELETE FROM river_job WHERE kind = 'send_mail'")
	s.DB.Exec("UPDATE outbox_events SET trouble = 'no_such_mailbox'")
	s.DB.Exec("INSERT INTO refusals (outbox_event_id, relay, fate, created_at) SELECT id, 'old', 'held', now() FROM outbox_events")

	s.Another("--role=worker")
	s.DB.Await("accepted - 2", mailsByState)
	s.DB.Expect("0", "SELECT count(*) FROM refusals")
}
