package api

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const crowd = 32

// twoNodes also opens their connections, so that a crowd really meets in the database.
func twoNodes(t *testing.T) (*Site, func(i int) *Node) {
	t.Helper()
	s := ParallelSite(t, "PGAPPNAME=node") // tells their connections from the test's own
	nodes := []*Node{s.Node, s.Another()}
	pick := func(i int) *Node { return nodes[i%2] }
	AtOnce(crowd, func(i int) Response { return pick(i).Confirm("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa").Want(400) })
	return s, pick
}

const decisions = "SELECT decision, count(*) FROM verification_resend_receipts GROUP BY 1 ORDER BY 1"

func TestParallelResendsSendOneMail(t *testing.T) {
	s, node := twoNodes(t)
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(time.Minute)
	Equal(t, "statuses", Tally(AtOnce(crowd, func(i int) Response { return node(i).Resend(receipt) })), "map[202:32]")
	s.DB.Expect("sent 2, suppressed 31", decisions)
	s.DB.Await("accepted -, accepted -", Outbox)
	Equal(t, "mails", s.MailCount(), 2)
}

func TestParallelResendsWithOneKeyGetOneAnswer(t *testing.T) {
	s, node := twoNodes(t)
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(time.Minute)
	answers := AtOnce(crowd, func(i int) Response { return node(i).Post(receipt.Path()+"/resend", "one", nil) })
	for _, answer := range answers {
		Equal(t, "the answer", answer.Want(202, "decision=sent").Body, answers[0].Body)
	}
	s.DB.Expect("sent 2", decisions)
	s.DB.Expect("31", "SELECT count(*) FROM command_replays")
	Equal(t, "mails", s.MailCount(), 2)
}

func TestParallelCreatesOfANewUserSendOneMail(t *testing.T) {
	s, node := twoNodes(t)
	Equal(t, "32 keys", Tally(AtOnce(crowd, func(i int) Response { return node(i).Create("1", ana) })), "map[201:1 202:31]")
	Equal(t, "one key", Tally(AtOnce(crowd, func(i int) Response {
		return node(i).Post(CreatePath, "one", Fields{"user_id": "2", "email": "bo@example.com"})
	})), "map[200:31 201:1]")
	Equal(t, "32 users, one address", Tally(AtOnce(crowd, func(i int) Response {
		return node(i).Create(fmt.Sprint("u", i), "cy@example.com")
	})), "map[201:1 202:31]")
	s.DB.Expect("sent 3, suppressed 62", decisions)
	Equal(t, "mails", s.MailCount(), 3)
}

func TestParallelConfirmationsHaveOneWinner(t *testing.T) {
	s, node := twoNodes(t)
	receipt, mail := s.Begin("1", ana)
	Equal(t, "statuses", Tally(AtOnce(crowd, func(i int) Response {
		if i%4 == 3 {
			return node(i).ConfirmCode(receipt, mail.Code)
		}
		return node(i).Confirm(mail.Token())
	})), "map[200:1 410:31]")
	s.DB.Expect("confirmed 1, token_used 31", "SELECT outcome, count(DISTINCT correlation_id) FROM token_uses GROUP BY 1 ORDER BY 1")
	s.DB.Expect("1 consumed", Tokens)
}

func TestResendsRacingConfirmationsNeverDeadlock(t *testing.T) {
	s, node := twoNodes(t)
	s.Set("token_policy=rotate")
	for round := range 8 {
		user := fmt.Sprint("u", round)
		receipt, mail := s.Begin(user, user+"@example.com")
		s.DB.Advance(time.Minute)
		for _, answer := range AtOnce(16, func(i int) Response {
			switch (i/2 + round) % 4 {
			case 0:
				return node(i).Confirm(mail.Token())
			case 1:
				return node(i).ConfirmCode(receipt, mail.Code)
			case 2:
				return node(i).Create(user, user+"@example.com")
			}
			return node(i).Resend(receipt)
		}) {
			Equal(t, "no fault: "+answer.Body, answer.Status < 500, true)
		}
		if tokens := s.DB.Rows(`SELECT version, consumed_at IS NOT NULL, revoked_at IS NOT NULL FROM email_verification_tokens
			WHERE verification_id = $1 ORDER BY 1`, receipt.Get("verification_id")); tokens != "1 t f" {
			Equal(t, "if the resend came first", tokens, "1 f t, 2 f f")
		}
	}
	Equal(t, "deadlocks", stopAndCountDeadlocks(s, node(0), node(1)), "0")
}

// stopAndCountDeadlocks also finds a deadlock that a node hid by trying again. A connection may keep its
// statistics to itself for many seconds, but reports them as it closes. So the nodes must stop first.
func stopAndCountDeadlocks(s *Site, nodes ...*Node) string {
	const connected = `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'node'`
	s.DB.Expect("t", connected)
	for _, node := range nodes {
		node.Stop(syscall.SIGTERM)
	}
	s.DB.Await("f", connected)
	return s.DB.Rows("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
}

func TestThreeWorkersSendEachMailOnce(t *testing.T) {
	s := ParallelPlan(t)
	s.Start("--role=web")
	for range 3 {
		s.Another("--role=worker")
	}
	for batch := range 10 {
		AtOnce(10, func(i int) Response {
			return s.Create(fmt.Sprint(batch, i), fmt.Sprintf("p%d%d@example.com", batch, i)).Want(201)
		})
	}
	s.DB.Await("accepted 100", "SELECT state, count(*) FROM outbox_events GROUP BY 1")
	Equal(t, "mails", s.MailCount(), 100)
	recipients := map[string]bool{}
	for _, mail := range s.Relay.Mails("") {
		recipients[mail.To] = true
	}
	Equal(t, "recipients", len(recipients), 100)
}
