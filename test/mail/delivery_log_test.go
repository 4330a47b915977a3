package mail

import (
	"net"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

func TestLogSaysThatASentMailWentUnrecorded(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("ALTER TABLE delivery_attempts ADD CONSTRAINT nothing_fits CHECK (false)")
	s.Create("1", ana)
	s.AwaitOutput("an attempt went unrecorded")
	Contains(t, s.Output(), `"relay_took_it":true`, "nothing_fits")

	s.DB.Exec("ALTER TABLE delivery_attempts DROP CONSTRAINT nothing_fits")
	s.DB.Await("accepted", "SELECT state FROM outbox_events")
}

func TestLogSaysThatARecordWaitsForTheDatabase(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec(`CREATE FUNCTION disk_full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'`)
	s.DB.Exec("CREATE TRIGGER disk_full BEFORE INSERT ON delivery_attempts EXECUTE FUNCTION disk_full()")
	s.Create("1", ana)
	s.AwaitOutput("an attempt's record waits for the database")

	s.DB.Exec("DROP TRIGGER disk_full ON delivery_attempts")
	s.DB.Await("accepted", "SELECT state FROM outbox_events")
	Equal(t, "mails", s.MailCount(), 1)
}

func TestLogSaysThatAMailIsRetriedAndThenGivenUp(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(451, smtp.EnhancedCode{4, 3, 0}, "Later") }})
	s.Create("1", ana)
	s.DB.Await("queued deferred", Outbox)
	Contains(t, s.Output(), `"will_retry":true`)

	s.DB.Advance(24 * time.Hour)
	s.DB.Await("failed link_expired", Outbox)
	s.AwaitOutput("mail given up")
}

func TestLogDoesNotDenyAMailWhoseLastReplyWasLost(t *testing.T) {
	s := ParallelSite(t)
	s.Relay.Behave(Behaviour{Data: func(_ Mail, conn net.Conn) error { return conn.Close() }})
	s.Create("1", ana)
	s.DB.Await("queued uncertain", Outbox)
	Contains(t, s.Output(), "mail may or may not have been taken")
	Lacks(t, s.Output(), "mail not taken")
}
