package faults

import (
	"fmt"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestKilledWorkersMailGoesOutAgainWithTheDoubtOnRecord(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	killed := make(chan struct{})
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-killed; return nil }})
	s.Create("1", ana)
	first := s.Relay.Await(ana, 1)
	s.Stop(syscall.SIGKILL)
	close(killed)
	began := time.Now()
	s.Start()

	Within(t, 90*time.Second-time.Since(began), "the second try", func() bool { return s.DB.Rows(Outbox) == "accepted -" })
	t.Log("sent again after", time.Since(began).Round(time.Second))
	s.DB.Expect("worker uncertain, end of data -", Attempts)
	s.DB.Expect("sent - 1 issued", Receipts)
	s.DB.Expect("1 open", Tokens)
	again := s.Relay.Await(ana, 2)
	Equal(t, "the duplicate", again.MessageID+again.Text, first.MessageID+first.Text)
	s.Operator("support").Open("/admin/search?q="+ana).Says(200, "it may have left")
}

// River completes a job even after a crash, so nothing would write a lost record again.
func TestRecordOfAMailOutlivesACrashBeforeItsJobCompletes(t *testing.T) {
	s := planFragile(t, "wal_writer_delay=10s")
	s.Start()
	jobsHeld := make(chan struct{})
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-jobsHeld; return nil }})
	s.Create("1", ana)
	s.Relay.Await(ana, 1)
	hold := Must(s.DB.Pool.Begin(t.Context()))(t)
	Must(hold.Exec(t.Context(), "LOCK river_job IN EXCLUSIVE MODE"))(t)
	close(jobsHeld)
	s.DB.Await("accepted -", Outbox)

	restart := s.crash()
	_ = hold.Rollback(t.Context()) // gives the dead connection back
	restart()

	s.DB.Expect("accepted -", Outbox)
	s.DB.Expect("end of data -", Attempts)
	Equal(t, "mails", len(s.Relay.Mails(ana)), 1)
}

func TestMailAcceptedInAnOutageArrivesSoonAfterIt(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	var down atomic.Bool
	down.Store(true)
	s.Relay.Behave(Behaviour{Connect: func(conn net.Conn) bool { return !down.Load() || conn.Close() != nil }})
	for i := range 6 {
		s.Create(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i)).Want(201)
		time.Sleep(10 * time.Second) // the outage is the fault: it lasts a minute
	}
	s.DB.Expect("queued 6", "SELECT state, count(*) FROM outbox_events GROUP BY 1")
	down.Store(false)
	ended := time.Now()
	Within(t, 20*time.Second, "every mail", func() bool { return s.DB.Rows("SELECT DISTINCT state FROM outbox_events") == "accepted" })
	t.Log("the last mail left after", time.Since(ended).Round(time.Second))
	s.DB.Expect("0", "SELECT count(*) FROM blocks")
	Equal(t, "mails", len(s.Relay.Mails("")), 6)
}

func TestAbsentDatabaseGivesAPrompt503AndTheNodeRecovers(t *testing.T) {
	s := planFragile(t)
	s.Start()
	agent := s.Operator("support")
	silence := func() func() { return s.poison(`"type": "timeout", "attributes": {"timeout": 0}`) }
	for i, fault := range []func() func(){s.crash, silence} {
		request := Fields{"user_id": fmt.Sprint(i), "email": fmt.Sprintf("p%d@example.com", i)}
		calls := []func() Response{
			func() Response { return s.Post("/v1/email-verifications", "k", request) },
			func() Response { return s.Read("/readyz") },
			func() Response { return s.Visitor().Open("/signup").Says(503, "Nothing is lost").Response },
			func() Response { return agent.Open("/admin/receipts").Response },
		}
		cure, began := fault(), time.Now()
		for _, answer := range AtOnce(len(calls), func(i int) Response { return calls[i]() }) {
			Equal(t, "Retry-After", answer.Want(503).Header.Get("Retry-After"), "2")
		}
		Equal(t, fmt.Sprint("within five seconds: ", time.Since(began)), time.Since(began) < 5*time.Second, true)
		s.Read("/healthz").Want(200)

		cure()
		Eventually(t, "recovery", func() bool { return s.Read("/readyz").Status == 200 && calls[0]().Status < 300 })
		s.Relay.Await(request["email"], 1)
	}
	s.DB.Expect("sent - 1 issued, sent - 1 issued", Receipts)
}

func TestANodeStopsByItselfWhenTheDatabaseHangsWithAMailInFlight(t *testing.T) {
	s := planFragile(t)
	isSending, mayAnswer := make(chan struct{}), make(chan struct{})
	s.Relay.Behave(Behaviour{Rcpt: func(string) error {
		close(isSending)
		<-mayAnswer
		return nil
	}})
	s.Start()
	s.Create("1", "ana@example.com").Want(201)
	<-isSending
	cure := s.poison(`"type": "timeout", "attributes": {"timeout": 0}`)
	defer cure()
	close(mayAnswer)
	s.Relay.Await("ana@example.com", 1)

	Equal(t, "the exit status", s.Stop(syscall.SIGTERM), 1)
	Contains(t, s.Output(), "gave up on stopping in good order")
	s.DB.Expect("queued", "SELECT state FROM outbox_events") // so the next node sends the mail again
}
