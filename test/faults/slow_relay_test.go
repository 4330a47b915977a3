package faults

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

// slowGreeter makes each connection wait for its greeting, without holding up the next.
type slowGreeter struct {
	net.Listener
	delay time.Duration
}

func (l slowGreeter) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lateConn{Conn: conn, speaksAt: time.Now().Add(l.delay)}, err
}

type lateConn struct {
	net.Conn
	speaksAt time.Time
}

func (c lateConn) Write(data []byte) (int, error) {
	time.Sleep(time.Until(c.speaksAt))
	return c.Conn.Write(data)
}

func TestRelayThatGreetsAfter20SecondsAndAnswersAfter27GetsOneCopy(t *testing.T) {
	t.Parallel()
	s := Plan(t, NewDatabase(t))
	s.Relay = NewRelay(t, func(_ *smtp.Server, l net.Listener) net.Listener { return slowGreeter{l, 20 * time.Second} })
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error {
		time.Sleep(27 * time.Second) // the delay is the fault
		return nil
	}})
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address)
	s.Create("1", ana)
	Within(t, 2*time.Minute, "the mail's acceptance", func() bool { return s.DB.Rows(Outbox) == "accepted -" })
	s.DB.Expect("greeting relay_unreachable, end of data -", Attempts)
	Equal(t, "copies", s.MailCount(), 1)
}

func TestRelayThatAnswersLongAfterTheFinalDotGetsOneCopy(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error {
		time.Sleep(100 * time.Second) // longer than it takes to retry the job of a crashed worker
		return nil
	}})
	s.Create("1", ana)
	Within(t, 3*time.Minute, "the first attempt's end", func() bool { return s.DB.Rows(Attempts) != "" })
	s.DB.Expect("end of data -", Attempts)
	s.DB.Expect("accepted -", Outbox)
	Equal(t, "copies", s.MailCount(), 1)
	s.DB.Await("0", "SELECT count(*) FROM relay_faults")
}

func TestRelayThatHangsAfterTheFinalDotHoldsUpNoOtherMailAndNoRecovery(t *testing.T) {
	t.Parallel()
	s, second := Plan(t, NewDatabase(t)), NewRelay(t)
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-t.Context().Done(); return nil }})
	s.Start("COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?connections=1", "COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address)
	s.Create("1", ana)
	s.Relay.Await(ana, 1)

	s.Create("2", "bo@example.com")
	Within(t, time.Minute, "the next mail's acceptance", func() bool { return s.DB.Rows(Outbox) == "queued -, accepted -" })
	second.Await("bo@example.com", 1)

	s.Stop(syscall.SIGKILL)
	s.Start("COUNTERFOIL_SMTP_URL=smtp://" + second.Address)
	Within(t, 2*time.Minute, "the crashed worker's mail", func() bool { return s.DB.Rows(Outbox) == "accepted -, accepted -" })
}

func TestNodeStopsWithoutWaitingForALateReply(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { <-t.Context().Done(); return nil }})
	s.Create("1", ana)
	Within(t, time.Minute, "the open breaker", func() bool { return s.DB.Rows("SELECT trouble FROM relay_faults") == "uncertain" })

	s.Stop(syscall.SIGTERM)
	s.DB.Expect("end of data uncertain", Attempts)
	s.DB.Expect("queued uncertain", Outbox)
}
