package dispatch

import (
	"fmt"
	"net/mail"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
)

// These tests run on synctest's clock, and open no connection.

var (
	taken    = mailer.Result{Stage: mailer.EndOfData}
	away     = mailer.Result{Stage: mailer.Connect, FailureReason: ledger.FailureRelayUnreachable}
	refusing = mailer.Result{Stage: mailer.Recipient, FailureReason: ledger.FailureRelayRefused}
	noUser   = mailer.Result{Stage: mailer.Recipient, FailureReason: ledger.FailureNoSuchMailbox}
	greylist = mailer.Result{Stage: mailer.Recipient, FailureReason: ledger.FailureDeferred, Reply: "451 4.7.1 Greylisted"}
	noReply  = mailer.Result{Stage: mailer.EndOfData, FailureReason: ledger.FailureUncertain, TimedOut: true}
)

func failedLookup(domain string) mailer.Result {
	return mailer.Result{Stage: mailer.Recipient, Domain: domain, FailureReason: ledger.FailureDeferred, Reply: "451 4.3.0 Lookup failure"}
}

func slowLookup(domain string) mailer.Result {
	return mailer.Result{Stage: mailer.Recipient, Domain: domain, FailureReason: ledger.FailureRelayUnreachable, TimedOut: true}
}

func relay(name string, rate float64) *mailer.Mailer {
	return mailer.New(mailer.Relay{Name: name, Connections: 1, Rate: rate}, mail.Address{})
}

// send takes a slot and ends it with a result. It returns the relay's name, or "" if there was no slot.
func send(t *testing.T, d *Dispatcher, result mailer.Result) string {
	slot := d.Wait(t.Context(), Ticket{})
	if slot == nil {
		return ""
	}
	slot.End(&result)
	return slot.Mailer.Relay.Name
}

// orderServed lets all the tickets wait at a busy relay, and returns their numbers as they get their slots.
func orderServed(t *testing.T, tickets []Ticket) (order []int64) {
	d := New(relay("first", 0))
	busy := d.Wait(t.Context(), Ticket{})
	served := make(chan int64, len(tickets))
	for _, ticket := range tickets {
		go func() {
			slot := d.Wait(t.Context(), ticket)
			served <- ticket.Number
			slot.End(&taken)
		}()
	}
	synctest.Wait()
	busy.End(&taken)
	for range tickets {
		order = append(order, <-served)
	}
	return order
}

func TestNewestGoesFirstAndEveryFourthSlotToTheOldest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tickets []Ticket
		for _, number := range []int64{2, 1, 3, 12, 11, 13, 16, 14, 15} {
			tickets = append(tickets, Ticket{Number: number, InBacklog: number < 10})
		}
		order := orderServed(t, tickets)
		if want := []int64{16, 15, 14, 1, 13, 12, 11, 2, 3}; !slices.Equal(order, want) {
			t.Errorf("served %v; want %v", order, want)
		}
	})
}

func TestClassesShareTheSlots(t *testing.T) {
	classes := map[rune]ledger.MailClass{'h': ledger.MailClassHosted, 'a': ledger.MailClassAwaited, 'n': ledger.MailClassNormal, 'b': ledger.MailClassBulk}
	// Each letter is a mail, and is the first letter of its class.
	for name, c := range map[string]struct{ waiting, want string }{
		"bulk mail waits for all other mail":          {"bbnnaahhhhhh", "hahahnhnhhbb"},
		"hosted signups take half beside awaited":     {"hhhhhhaaaaa", "hahahahahah"},
		"hosted signups take half beside normal":      {"hhhhnn", "hnhnhh"},
		"hosted signups take all beside bulk":         {"hhhb", "hhhb"},
		"awaited mail goes first, and normal drains":  {"nnnaaaaaaa", "aaanaaanan"},
		"hosted signups take half beside all the API": {"hhhhhhaaaann", "hahahahnhahn"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var tickets []Ticket
			for i, letter := range c.waiting {
				tickets = append(tickets, Ticket{Class: classes[letter], Number: int64(i)})
			}
			var served []byte
			for _, number := range orderServed(t, tickets) {
				served = append(served, c.waiting[number])
			}
			if string(served) != c.want {
				t.Errorf("%s: served %s; want %s", name, served, c.want)
			}
		})
	}
}

func TestOnlyTheNewestMailsMayWaitLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New(relay("first", 0))
		d.Wait(t.Context(), Ticket{})
		began := time.Now()
		left := make(chan string)
		for number := range int64(Room + 1) {
			go func() {
				d.Wait(t.Context(), Ticket{Number: number})
				left <- fmt.Sprint(number == 0, time.Since(began))
			}()
		}
		if got := <-left; got != "true 1s" {
			t.Errorf("the first to leave: %s", got)
		}
		for range Room {
			if got := <-left; got != "false 19s" {
				t.Errorf("a newer one left: %s", got)
			}
		}
	})
}

func TestRateCountsOnlySlotsThatWereUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New(relay("first", 2))
		began := time.Now()
		for range 5 {
			d.Wait(t.Context(), Ticket{}).End(nil)
			send(t, d, taken)
		}
		if took := time.Since(began); took != 2*time.Second {
			t.Errorf("five mails at two a second took %v", took)
		}
	})
}

func TestOnlyTheRelaysOwnFaultsMoveMailToTheSecond(t *testing.T) {
	for name, c := range map[string]struct {
		results []mailer.Result
		want    string
	}{
		"away once":                   {[]mailer.Result{away}, "second"},
		"refusing us twice":           {[]mailer.Result{refusing, refusing}, "first"},
		"refusing us three times":     {[]mailer.Result{refusing, refusing, refusing}, "second"},
		"refusing us, with a success": {[]mailer.Result{refusing, refusing, taken, refusing}, "first"},
		"refusing every recipient":    {slices.Repeat([]mailer.Result{noUser}, 50), "first"},
		"greylisting":                 {slices.Repeat([]mailer.Result{greylist}, 50), "first"},
		"stuck on two domains":        {slices.Repeat([]mailer.Result{failedLookup("a"), slowLookup("b")}, 50), "first"},
		"stuck on three domains":      {[]mailer.Result{failedLookup("a"), slowLookup("b"), failedLookup("c")}, "second"},
	} {
		d := New(relay("first", 0), relay("second", 0))
		for _, result := range c.results {
			send(t, d, result)
		}
		if got := send(t, d, taken); got != c.want {
			t.Errorf("after the first was %s, mail went to the %s", name, got)
		}
	}
}

func TestProbeLetsOneMailThroughAndOnlyItsSuccessTheRest(t *testing.T) {
	d := New(relay("first", 0), relay("second", 0))
	probed := func() { d.relays[0].breaker.recordProbe(mailer.Result{}, time.Now()) }
	var used []string
	try := func(result mailer.Result) { used = append(used, send(t, d, result)) }

	try(away)
	probed()
	try(refusing)
	try(taken)
	probed()
	d.Wait(t.Context(), Ticket{}).End(nil)
	try(taken)
	try(taken)
	if want := []string{"first", "first", "second", "first", "first"}; !slices.Equal(used, want) {
		t.Errorf("used %v; want %v", used, want)
	}
}

func TestRelayThatLeavesMailInDoubtRestsWhileAnotherWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New(relay("first", 0), relay("second", 0))
		send(t, d, noReply)
		d.relays[0].breaker.recordProbe(mailer.Result{}, time.Now())
		if got := send(t, d, taken); got != "second" {
			t.Errorf("the next mail went to the %s", got)
		}
		time.Sleep(avoidTime)
		if got := send(t, d, taken); got != "first" {
			t.Errorf("after the rest, mail went to the %s", got)
		}
	})
}

func TestOnlyRelayGetsNoRest(t *testing.T) {
	d := New(relay("first", 0))
	send(t, d, noReply)
	d.relays[0].breaker.recordProbe(mailer.Result{}, time.Now())
	if got := send(t, d, taken); got != "first" {
		t.Errorf("the next mail went to %q", got)
	}
}
