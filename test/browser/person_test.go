package browser

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// reaction is how long a person gives a page to move on, before they look at it again.
const reaction = 5 * time.Second

// person is someone whom the walk plays. This file has what they can do, follow_test.go what they
// do when they go by the screen, and detours_test.go how they stray.
type person struct {
	t      *testing.T
	random *rand.Rand
	site   site
	app    *app

	laptop, phone *device
	// desktop is where the person verifies addresses that have nothing to do with the app.
	desktop *device
	// scanner is the mail provider's, and reads the mail. stranger knows only the address.
	scanner, stranger *device
	// tab is the one being looked at.
	tab tab
	// nextGap makes the next press a double one.
	nextGap time.Duration

	// typedCode has the devices on which a mail's code was typed.
	typedCode map[*device]bool
	// triedCodes and triedLinks have the mails, by Message-ID, that the person won't try again.
	triedCodes, triedLinks map[string]bool
	steps                  []string
}

func newPerson(chromium context.Context, t *testing.T, flow flow, script bool, random *rand.Rand) *person {
	t.Helper()
	s := newSite(t)
	// The longer delay outlasts the waiting page's poll, which comes every two seconds.
	delay := pick(random, 500*time.Millisecond, 2500*time.Millisecond)
	p := &person{
		t:          t,
		random:     random,
		site:       s,
		app:        newApp(t, s, flow, delay),
		laptop:     newDevice(chromium, t, "laptop", script),
		phone:      newDevice(chromium, t, "phone", script),
		desktop:    newDevice(chromium, t, "desktop", script),
		scanner:    newDevice(chromium, t, "scanner", true),
		stranger:   newDevice(chromium, t, "stranger", script),
		typedCode:  map[*device]bool{},
		triedCodes: map[string]bool{},
		triedLinks: map[string]bool{},
	}
	policy := pick(random, "token_policy=reuse", "token_policy=rotate")
	s.Set(policy)
	p.tab = p.laptop.newTab()
	p.note(fmt.Sprintf("The app takes %v, and the site has %s", delay, policy))
	return p
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// oneIn is true once in n times.
func (p *person) oneIn(n int) bool { return p.random.IntN(n) == 0 }

func (p *person) devices() []*device { return []*device{p.laptop, p.phone, p.scanner, p.stranger} }

func (p *person) ownTabs() []tab { return slices.Concat(p.laptop.tabs, p.phone.tabs) }

// mails returns the person's mailbox, the newest last, once all that was sent has come.
func (p *person) mails() []Mail {
	p.site.Settle()
	return p.site.Relay.Mails(ownAddress)
}

// mailsWithLinks leaves out the mails of "Verify on this device", which have only a code.
func (p *person) mailsWithLinks() []Mail {
	return slices.DeleteFunc(slices.Clone(p.mails()), func(mail Mail) bool { return mail.Link == "" })
}

// hasPresented reports whether a device has sent a mail's code, or confirmed its link. To open a link is not enough.
func (p *person) hasPresented(d *device) bool {
	posts := d.posts()
	confirmed := slices.ContainsFunc(p.mails(), func(mail Mail) bool { return slices.Contains(posts, mail.Link) })
	return confirmed || p.typedCode[d]
}

// note adds a line to the steps that a failure prints.
func (p *person) note(line string) { p.steps = append(p.steps, line) }

// did notes an action with the page that it led to.
func (p *person) did(action string) {
	seen := p.look()
	number := slices.Index(p.tab.device.tabs, p.tab) + 1
	words := strings.Join(strings.Fields(seen.Text), " ")
	p.note(fmt.Sprintf("  %s, tab %d: %s → %.110q", p.tab.device.name, number, action, words))
}

func (p *person) look() screen {
	seen := p.tab.look()
	if p.tab.traffic.asksToResubmit() {
		p.t.Fatal("stranded: the browser asks to Confirm Form Resubmission")
	}
	return seen
}

func (p *person) turnTo(b tab) {
	p.tab = b
	p.did("turns to this tab")
}

func (p *person) open(what, url string) {
	p.tab.open(url)
	p.did("opens " + what)
}

// press does nothing if the page has moved on by itself since the person looked.
func (p *person) press(control string) {
	action := fmt.Sprintf("presses %q", control)
	gap := p.nextGap
	p.nextGap = 0
	if gap > 0 {
		action += fmt.Sprintf(", and again after %v", gap)
	}
	before := p.tab.traffic.pagesShown()
	if p.tab.tap(control, gap) {
		p.tab.movesOn(before, reaction)
		p.did(action)
	}
}

// send fills in a field, and presses a button.
func (p *person) send(field, value, button string) {
	if p.tab.typeInto(field, value) {
		p.note(fmt.Sprintf("  types %s", value))
		p.press(button)
	}
}

func (p *person) typeCode(mail Mail) {
	p.typedCode[p.tab.device] = true
	p.triedCodes[mail.MessageID] = true
	p.send(codeField, mail.Code, "Verify")
}

// back reports whether there was a page to go back to.
func (p *person) back() bool {
	p.note("  presses Back")
	if !p.tab.back() {
		return false
	}
	p.did("is back")
	return true
}

func (p *person) wait(d time.Duration) {
	p.site.Settle()
	p.site.DB.Advance(d)
	p.note(fmt.Sprintf("  %v pass", d))
}
