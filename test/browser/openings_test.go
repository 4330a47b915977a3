package browser

// These openings of a walk put two things in its history: two addresses in one browser, or two mails on two devices.

const backTypo = "ana.typo@example.com"

func (p *person) beginWithTypoAndBack() {
	p.note("Begins with a typo, and corrects it with Back")
	if !p.correctWithBack() {
		p.begin()
	}
}

// correctWithBack mistypes the address in our signup form, and goes Back to correct it. Only the script can tell the
// server that a form which the browser has loaded again is the same form.
func (p *person) correctWithBack() bool {
	if p.app.flow != hosted || !p.laptop.script {
		return false
	}
	p.tab = p.laptop.newTab()
	p.joinAs(backTypo)
	if !p.look().says(backTypo) {
		return true // the app has already signed this browser in
	}
	p.back()
	p.maybeDouble()
	p.giveAddress(p.look(), ownAddress)
	p.site.DB.Expect("cancelled correction", "SELECT DISTINCT status, cancel_cause FROM verifications WHERE address = $1", backTypo)
	return true
}

// beginTwiceAndTypeFirstCode signs up on the laptop, and again on the phone after the cooldown. The phone must take the code
// of the laptop's mail.
func (p *person) beginTwiceAndTypeFirstCode() {
	p.note("Begins on both devices")
	p.joinAs(ownAddress)
	first, _ := p.newestMail()
	p.beginOnPhoneLater()
	if p.app.flow == hosted {
		p.typeCode(first)
		p.site.DB.Expect("verified", "SELECT DISTINCT status FROM verifications")
	}
}

// beginBesideTwoAccounts first signs up two further addresses from fresh forms, each in a tab of its own, and verifies both.
// Each tab must go on showing its own account. These signups don't lead to the app, so they use another browser.
func (p *person) beginBesideTwoAccounts() {
	p.note("Verifies two other addresses")
	own := p.tab
	addresses := []string{"ana.work@example.com", "ana.work@example.org"}
	for _, address := range addresses {
		p.tab = p.desktop.newTab()
		p.open("the signup form", p.site.URL+"/signup")
		p.giveAddress(p.look(), address)
	}
	for i, address := range addresses {
		p.turnTo(p.desktop.tabs[i])
		p.send(codeField, p.site.Relay.Await(address, 1).Code, "Verify")
	}
	p.turnTo(p.desktop.tabs[0])
	p.reload()
	if seen := p.look(); !seen.says(addresses[0]) || !seen.offers("Sign out") {
		p.t.Fatalf("the tab of %s does not show that account: %v", addresses[0], seen)
	}
	p.tab = own
	p.begin()
}
