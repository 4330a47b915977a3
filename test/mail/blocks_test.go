package mail

import (
	"slices"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const blockedAddresses = "SELECT coalesce(v.email, b.address) FROM blocks b LEFT JOIN verifications v ON v.id = verification_id ORDER BY 1"

func bounceHard(s *Site, user string) Response {
	receipt, mail := s.Begin(user, user+"@example.com")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown")).Want(202, "matched=1")
	return receipt
}

func TestBlocksAreAddedListedAndLiftedFromTheCommandLine(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", " Ana <ANA@example.com> ", "--reason", "she asked")
	receipt := s.Create("1", ana).Want(202, "reason=blocked")
	bounceHard(s, "bo")
	Contains(t, s.Command("blocks", "list"), "ana@example.com\tmanual\t", "\tno end", "bo@example.com\thard_bounce\t")

	Contains(t, s.Try("", "blocks", "add", ana).Stderr, "already blocked")
	Contains(t, s.Try("", "blocks", "lift").Stderr, "give an address, or --since")
	Contains(t, s.Try("", "blocks", "lift", "--since", "12").Stderr, "its unit")
	Contains(t, s.Try("", "blocks", "lift", "cy@example.com").Stderr, "not blocked")
	s.DB.Expect("ana@example.com, bo@example.com", blockedAddresses)

	Contains(t, s.Command("blocks", "lift", ana, "--resend"), "lifted: 1", "queued: 1")
	s.DB.Expect("bo@example.com", blockedAddresses)
	s.DB.Expect("block, unblock, resend_override", "SELECT action FROM audit_log WHERE action ~ 'block|resend' ORDER BY created_at")
	s.ConfirmCode(receipt, s.Relay.Await(ana, 1).Code).Want(200)
}

func TestBlockedPersonIsNotToldToAskForAMail(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", ana)
	page := s.Visitor().SignUp(ana)
	s.DB.Expect("blocked", "SELECT reason FROM verification_resend_receipts")
	Lacks(t, page.Says(200, "Use another address.").Text(), "ask for a mail")
}

func TestErasureTakesTheAddressOutOfAnOperatorsBlock(t *testing.T) {
	s := ParallelSite(t)
	s.Command("blocks", "add", ana)
	s.Create("1", ana).Want(202, "reason=blocked")
	s.Call("DELETE", "/v1/users/1", "").Want(204)
	Lacks(t, s.DB.Dump(), ana)
	s.Create("2", ana).Want(202, "reason=blocked")
}

func TestBulkLiftTakesOnlyThePeriodsBouncesAndResendsOnce(t *testing.T) {
	s := ParallelSite(t)
	bounceHard(s, "old")
	s.DB.Advance(2 * time.Hour)
	bounceHard(s, "open")
	s.Post(bounceHard(s, "cancelled").Path()+"/cancel", "", nil).Want(200)
	agent := s.Operator("support")
	page := agent.Open("/admin/blocks").Submit("/admin/blocks", "email", "manual@example.com", "reason", "r").Says(200, "manual@example.com")

	refused := page.Submit("/recent", "period", "an hour", "reason", "the relay was broken").Says(422, "Nothing was lifted")
	Contains(t, refused.Body, `value="the relay was broken"`)
	lift := func(int) Page { return page.Submit("/recent", "period", "1 hour", "resend", "true", "reason", "r") }
	AtOnce(2, lift)
	s.DB.Expect("manual@example.com, old@example.com", blockedAddresses)
	s.DB.Expect("2 1", "SELECT count(*) FILTER (WHERE action = 'unblock'), count(*) FILTER (WHERE action = 'resend_override') FROM audit_log")
	s.DB.Expect("bulk", "SELECT class FROM outbox_events ORDER BY created_at DESC LIMIT 1")
	s.Relay.Await("open@example.com", 2)

	bounceHard(s, "later")
	lift(0).Says(200, "Blocks lifted: 2. Mails queued: 1.")
	tooLate := page.Submit("/recent", "period", "1 hour", "reason", "another reason").Says(200, "No block after a bounce is left")
	agent.Open(tooLate.LinkNamed("See whether a colleague has lifted them")).Says(200, "Blocks lifted: 2.")
	s.DB.Expect("later@example.com, manual@example.com, old@example.com", blockedAddresses)
	Contains(t, s.Command("blocks", "lift", "--since", "1d"), "lifted: 2", "queued: 0")
}

func TestMailsAreFoundByStateCauseRelayDomainAndDate(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		return map[string]error{
			"full@example.com":  refusal(552, "5.2.2 Mailbox full"),
			"later@example.org": refusal(451, "<script>Greylisted"),
		}[to]
	}})
	everyone := []string{"full@example.com", "later@example.org", "taken@example.org"}
	for _, email := range everyone {
		s.Create(email, email)
	}
	s.DB.Await("failed rejected, queued deferred, accepted -", Outbox)
	agent := s.Operator("support")
	for query, want := range map[string][]string{
		"":                              everyone,
		"state=queued":                  {"later@example.org"},
		"state=failed":                  {"full@example.com"},
		"cause=mailbox_full":            {"full@example.com"},
		"cause=deferred":                {"later@example.org"},
		"cause=unexplained":             nil,
		"domain=+%40Example.ORG":        {"later@example.org", "taken@example.org"},
		"relay=" + s.Relay.Address:      everyone,
		"relay=fallback":                nil,
		"from=2001-01-01&to=2001-01-02": nil,
	} {
		page := agent.Open("/admin/mails?" + query).Says(200)
		Lacks(t, page.Body, "<script>Greylisted")
		for _, email := range everyone {
			Equal(t, email+" under "+query, strings.Contains(page.Text(), email), slices.Contains(want, email))
		}
	}
	agent.Open("/admin/mails?cause=weather").Says(422, "no cause")
}
