package browser

// These detours give one browser a second address: by mistake, or on purpose.

const backTypo = "ana.typo@example.com"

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

// verifyTwoAddresses signs up two further addresses from fresh forms, each in a tab of its own, and then verifies both.
// Each tab must go on showing its own account. These signups don't lead to the app, so they use another browser.
func (p *person) verifyTwoAddresses() bool {
	if len(p.desktop.tabs) > 0 {
		return false
	}
	own := p.tab
	defer func() { p.tab = own }()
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
	return true
}
