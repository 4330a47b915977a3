package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// scanner is a mail provider's. It opens every link of a mail before the person does, and presses every button, but types nothing.
type scanner struct {
	tab
	// lastLinkFirst makes it press "This wasn't me" before Confirm.
	lastLinkFirst bool
}

var webLink = regexp.MustCompile(`http://\S+`)

func (s scanner) scan(mail Mail) Mail {
	s.t.Helper()
	links := webLink.FindAllString(mail.Text, -1)
	Equal(s.t, "whether the scanner found a link", len(links) > 0, mail.Link != "")
	if s.lastLinkFirst {
		slices.Reverse(links)
	}
	for _, link := range links {
		s.pressAll(link, 2)
	}
	return mail
}

// pressAll presses each button of a page, and those of the pages that follow, to this depth. It ignores a form's own validation.
func (s scanner) pressAll(url string, depth int) {
	s.t.Helper()
	const buttons = `[...document.querySelectorAll('form button:enabled')].filter((button) => button.checkVisibility())`
	for i := 0; depth > 0; i++ {
		s.open(url)
		if count := Must(strconv.Atoi(s.eval("String(" + buttons + ".length)")))(s.t); i >= count {
			return
		}
		s.leave(func() { s.eval(fmt.Sprintf("{ const b = %s[%d]; b.form.noValidate = true; b.click() }", buttons, i)) }, nil)
		seen := s.look()
		Lacks(s.t, seen.Text, "Signed in")
		if seen.URL != url {
			s.pressAll(seen.URL, depth-1)
		}
	}
}

func TestExampleAppCompletesEveryFlowBehindAScanner(t *testing.T) {
	t.Parallel()
	for name, hasPhone := range map[string]bool{"on one device": false, "on two devices": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			laptop := newTab(t)
			j := journey{notesApp: startNotes(t), laptop: laptop, reader: laptop, hasPhone: hasPhone}
			j.scanner = scanner{tab: laptop.onAnotherDevice("scanner"), lastLinkFirst: hasPhone}
			if hasPhone {
				j.reader = laptop.onAnotherDevice("phone")
			}
			j.signUpByCode()
			j.signIn()
			j.invite()
			j.deleteNotes()
			j.changeAddress()
			j.DB.Expect("0", "SELECT count(*) FROM verification_resend_receipts WHERE decision <> 'sent'")
		})
	}
}

// journey is Ana's. She asks for everything on her laptop, and opens her mail's links in reader.
type journey struct {
	notesApp
	laptop, reader tab
	hasPhone       bool
	scanner        scanner
}

// mail returns an address's Nth mail, once the scanner has been through it.
func (j journey) mail(to string, n int) Mail { return j.scanner.scan(j.Relay.Await(to, n)) }

// signUpByCode recovers from a scanner that confirms or cancels the first mail.
func (j journey) signUpByCode() {
	j.start(j.laptop, ana, "Sign up", "Check your inbox")
	j.mail(ana, 1)
	j.DB.Expect(map[bool]string{false: "verified link", true: "cancelled -"}[j.scanner.lastLinkFirst], Statuses)

	j.DB.Advance(time.Minute)
	j.laptop.open(j.home, "mail scanners")
	j.laptop.chooseTwice("Sign up with a code", "Check your inbox")
	j.laptop.enterCode(j.mail(ana, 2).Code, signedInAsAna)
	j.laptop.send("New note", "Buy milk", "Add", "Buy milk")
	j.laptop.choose("Sign out", "Sign in")
}

func (j journey) signIn() {
	j.start(j.laptop, ana, "Sign in", "has an account")
	j.laptop.inspect("notes-sign-in")
	j.reader.follow(j.mail(ana, 3), "Sign in")
	if j.hasPhone {
		j.reader.send(emailField, ana, "Continue")
	}
	j.reader.await(signedInAsAna, "Buy milk")
	j.reader.choose("Sign out", "Sign in")

	j.start(j.laptop, ana, "Sign in", "has an account")
	j.laptop.send("Code", j.mail(ana, 4).Code, "Continue", signedInAsAna)
	j.DB.Expect("verified link, verified code", statusesOf, "sign_in")
}

// invite shares the notes with a guest. On two devices the guest has an account already, and accepts on a device that is signed out.
func (j journey) invite() {
	const bo = "bo@example.com"
	guest := j.laptop.onAnotherDevice("guest")
	accepter, mails := guest, 1
	if j.hasPhone {
		j.signUp(guest, bo)
		accepter, mails = j.laptop.onAnotherDevice("guest's phone"), 2
	}
	j.laptop.send("Address to invite", bo, "Invite", "We sent an invitation")
	accepter.follow(j.mail(bo, mails), "Accept the invitation", otherBrowser, "accept the invitation")
	accepter.send(emailField, bo, "Continue", map[bool]string{false: "Signed in as ", true: "now shared with "}[j.hasPhone]+bo)

	j.DB.Expect("verified link", statusesOf, "invite")
	guest.open(j.home, "Shared by "+ana, "Buy milk")
	guest.inspect("notes-shared")
}

func (j journey) deleteNotes() {
	j.laptop.chooseTwice("Delete all notes", "type the code")
	mail := j.mail(ana, 5)
	Contains(j.laptop.t, mail.Text, "Delete all of your notes")
	j.laptop.send("Code", mail.Code, "Continue", "No notes")
	j.DB.Expect("verified code", statusesOf, "approve")
}

func (j journey) changeAddress() {
	const moved = "ana@www.example.org"
	j.laptop.send("New address", moved, "Change address", "current address")
	approval := j.mail(ana, 6)
	j.DB.Expect("0", "SELECT count(*) FROM verifications WHERE email = $1", moved)
	j.laptop.send("Code", approval.Code, "Continue", "new address")
	j.laptop.send("Code", j.mail(moved, 1).Code, "Continue", "Signed in as "+moved)
	j.DB.Expect("1", "SELECT count(*) FROM users WHERE verified_email = $1", moved)

	j.laptop.choose("Sign out", "Sign in")
	j.start(j.laptop, ana, "Sign in", "has an account")
	j.start(j.laptop, moved, "Sign in", "has an account")
	j.laptop.send("Code", j.mail(moved, 2).Code, "Continue", "Signed in as "+moved)
	Equal(j.laptop.t, "mails to the old address", len(j.Relay.Mails(ana)), 6)
}

const statusesOf = "SELECT status, method FROM verifications WHERE purpose = $1 ORDER BY created_at"
