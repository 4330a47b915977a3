package browser

import (
	"slices"
	"time"
)

// begin takes the person from the app to the waiting page. One in three mistypes the address.
func (p *person) begin() {
	address := ownAddress
	if p.oneIn(3) {
		address = pick(p.random, wrongDomain, wrongName)
	}
	p.note("Begins")
	p.joinAs(address)
}

func (p *person) joinAs(address string) {
	p.open("the app", p.app.URL)
	p.pressOneOf(p.look(), "Sign up")
	p.maybeDouble()
	p.giveAddress(p.look(), address)
	p.nextGap = 0
}

// maybeDouble makes every other press a double click, or two presses of someone who has lost patience.
func (p *person) maybeDouble() {
	p.nextGap = pick(p.random, 0, 0, 0, doubleClick, doubleClick, 900*time.Millisecond)
}

// detour is one way to leave the straight path.
type detour struct {
	name string
	// weight is how often it is chosen, against the others.
	weight int
	// take reports whether the screen and the mailbox allowed it.
	take func(*person) bool
}

var detours = []detour{
	{"Does the next thing", 4, (*person).takeNextStep},
	{"Goes on while the app is down", 3, (*person).meetOutage},
	{"Opens a link", 3, (*person).openSomeLink},
	{"Goes back", 3, (*person).back},
	{"Reloads", 2, (*person).reload},
	{"Opens the page in a second tab", 1, (*person).duplicateTab},
	{"Turns to another tab", 2, (*person).switchTab},
	{"Begins again on the phone", 1, (*person).beginOnPhone},
	{"Begins again on the phone after the cooldown", 2, (*person).beginOnPhoneLater},
	{"Corrects a typo with Back", 2, (*person).correctWithBack},
	{"Types wrong codes", 2, (*person).typeWrongCodes},
	{"Changes the address", 2, (*person).changeMind},
	{"Presses something", 2, (*person).pressSomething},
	{"Does something else for a while", 3, (*person).leaveForAWhile},
	{"A scanner reads the mail", 4, (*person).getScanned},
	{"A stranger gives the same address", 1, (*person).getImitated},
}

func (p *person) takeDetour() {
	var lots []detour
	for _, d := range detours {
		lots = append(lots, slices.Repeat([]detour{d}, d.weight)...)
	}
	for {
		chosen := pick(p.random, lots...)
		noted := len(p.steps)
		p.note(chosen.name)
		taken := chosen.take(p)
		p.nextGap = 0
		if taken {
			return
		}
		p.steps = p.steps[:noted]
	}
}

func (p *person) takeNextStep() bool {
	p.maybeDouble()
	return p.follow(p.look())
}

func (p *person) meetOutage() bool {
	p.app.down.Store(true)
	defer p.app.down.Store(false)
	step := pick(p.random, p.takeNextStep, p.openSomeLink)
	if !step() {
		return false
	}
	p.pressOneOf(p.look(), "Confirm")
	if p.look().isBrowserError() {
		// A result that nobody has redeemed is the one that another browser could gain.
		p.tryForResultsWithoutProof()
	}
	// A result lasts 5 minutes, and the right to another 30.
	p.wait(pick(p.random, time.Minute, 6*time.Minute, 31*time.Minute))
	return true
}

// openSomeLink opens the link of any mail, old or new, on either device.
func (p *person) openSomeLink() bool {
	mails := p.mailsWithLinks()
	if len(mails) == 0 {
		return false
	}
	if !p.oneIn(3) {
		p.tab = pick(p.random, p.laptop, p.phone).newTab()
	}
	p.open("a mail's link", pick(p.random, mails...).Link)
	if !p.oneIn(3) {
		p.maybeDouble()
		p.pressOneOf(p.look(), "Confirm")
	}
	return true
}

func (p *person) reload() bool {
	p.tab.reload()
	p.did("reloads")
	return true
}

func (p *person) duplicateTab() bool {
	seen := p.look()
	if !seen.isAt(p.site.URL) {
		return false
	}
	p.tab = p.tab.device.newTab()
	p.open("the same page", seen.URL)
	return true
}

func (p *person) switchTab() bool {
	others := slices.DeleteFunc(p.ownTabs(), func(b tab) bool { return b == p.tab })
	if len(others) == 0 {
		return false
	}
	p.turnTo(pick(p.random, others...))
	return true
}

func (p *person) beginOnPhone() bool {
	p.tab = p.phone.newTab()
	p.joinAs(ownAddress)
	return true
}

// beginOnPhoneLater gets a second mail, since the cooldown is over.
func (p *person) beginOnPhoneLater() bool {
	p.wait(pick(p.random, 61*time.Second, 3*time.Minute))
	return p.beginOnPhone()
}

// typeWrongCodes types one, or the five that lock the code.
func (p *person) typeWrongCodes() bool {
	if !p.look().asks(codeField) {
		return false
	}
	for range pick(p.random, 1, 1, 5) {
		mail, _ := p.newestMail()
		p.maybeDouble()
		p.send(codeField, otherCodeThan(mail.Code), "Verify")
	}
	return true
}

func (p *person) changeMind() bool {
	p.maybeDouble()
	return p.changeAddress(p.look(), pick(p.random, ownAddress, wrongDomain, wrongName))
}

func (p *person) pressSomething() bool {
	seen := p.look()
	// With no code typed, the browser doesn't send that form.
	controls := slices.DeleteFunc(slices.Clone(seen.Controls), func(control string) bool { return control == "Verify" })
	if !seen.isAt(p.site.URL) || len(controls) == 0 {
		return false
	}
	p.maybeDouble()
	p.press(pick(p.random, controls...))
	return true
}

// leaveForAWhile outlasts the cooldown, a result, a code or a link.
func (p *person) leaveForAWhile() bool {
	p.wait(pick(p.random, 61*time.Second, 6*time.Minute, 31*time.Minute, 25*time.Hour))
	return true
}

// getScanned has the scanner open one of the newest mail's two links, and press up to two buttons.
func (p *person) getScanned() bool {
	mail, found := p.newestMail()
	if !found || mail.Link == "" {
		return false
	}
	defer p.borrow(p.scanner)()
	if p.oneIn(2) {
		p.open("the newest link", mail.Link)
	} else {
		p.open("“This wasn’t me”", declineLink(mail))
	}
	for range pick(p.random, 0, 1, 2, 2) {
		if seen := p.look(); seen.isAt(p.site.URL) {
			p.pressOneOf(seen, seen.Buttons...)
		}
	}
	return true
}

// getImitated leaves a stranger on a waiting page for the person's address.
func (p *person) getImitated() bool {
	defer p.borrow(p.stranger)()
	p.joinAs(ownAddress)
	return true
}

// borrow acts in someone else's only tab, until the returned function is called.
func (p *person) borrow(d *device) (giveBack func()) {
	own := p.tab
	if len(d.tabs) == 0 {
		d.newTab()
	}
	p.tab = d.tabs[0]
	return func() { p.tab = own }
}

// pressEverything tries each of our links and buttons that a tab leads to, without a look at the mail.
func (p *person) pressEverything(b tab) {
	p.note("Presses everything where nothing was presented")
	p.turnTo(b)
	// Confirm would present the link, and Verify needs a code.
	pressed := []string{"Confirm", "Verify"}
	for {
		seen := p.look()
		fresh := slices.DeleteFunc(slices.Clone(seen.Controls), func(control string) bool { return slices.Contains(pressed, control) })
		if !seen.isAt(p.site.URL) || len(fresh) == 0 {
			return
		}
		pressed = append(pressed, fresh[0])
		p.press(fresh[0])
		if !p.look().isAt(p.site.URL) {
			p.back()
		}
	}
}
