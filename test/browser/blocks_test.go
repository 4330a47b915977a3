package browser

import (
	"testing"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

func TestDoubleClickOnABulkLiftSaysWhatWasLifted(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(550, smtp.NoEnhancedCode, "User unknown") }})
	s.Create("1", "ana@example.com")
	s.Create("2", "bo@example.com")
	s.DB.Await("2", "SELECT count(*) FROM blocks")
	s.Relay.Behave(Behaviour{})

	b.signIn(s, "support")
	b.open(s.URL+"/admin/mails", "User unknown")
	b.picture("console-mails")
	b.open(s.URL+"/admin/blocks", "bo@example.com")
	b.picture("console-blocks")
	b.fill("#lift-recent [name=period]", "12h")
	b.fill("#lift-recent-reason", "The relay was broken")
	b.click("#lift-recent [name=resend]")
	b.chooseTwice("Lift the blocks")
	s.DB.Await("0", "SELECT count(*) FROM blocks")
	b.await("Blocks lifted: 2. Mails queued: 2.")
}
