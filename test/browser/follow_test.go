package browser

import (
	"regexp"
	"strconv"
	"time"

	. "counterfoil/test/bed"
)

// waysOn are the links and buttons that promise to lead on, from a page that has nothing to fill in.
var waysOn = []string{
	"Confirm",
	continueToApp,
	"Verify on this device",
	"Start again",
	"Try again",
	"Go on with the corrected address",
	"It was me after all",
}

// maxTurns is how many things a person tries before they give up. The longest way takes about twelve.
const maxTurns = 20

// reachApp does what the screen says, until the app says that the person is signed in.
func (p *person) reachApp() {
	clear(p.triedCodes)
	clear(p.triedLinks)
	for range maxTurns {
		before := p.tab.traffic.pagesShown()
		seen := p.look()
		if p.isSignedIn(seen) {
			p.site.DB.Expect("t", "SELECT count(*) > 0 FROM verifications WHERE status = 'verified' AND email = $1", ownAddress)
			p.checkResults()
			return
		}
		p.maybeDouble()
		if !p.follow(seen) && !p.tab.movesOn(before, reaction) {
			p.t.Fatalf("stranded: there is no way on from %v", seen)
		}
		p.checkResults()
	}
	p.t.Fatalf("stranded: going in circles after %d turns, now at %v", maxTurns, p.look())
}

func (p *person) isSignedIn(seen screen) bool {
	return seen.isAt(p.app.URL) && seen.says("Signed in as "+ownAddress)
}

// follow does one thing that the screen says, and reports whether it says any.
func (p *person) follow(seen screen) bool {
	switch {
	case seen.isAt(p.site.URL):
		return p.followOurPage(seen)
	case seen.isBrowserError() || seen.says("The app has a problem"):
		return p.back()
	case seen.isAt(p.app.URL):
		return p.giveAddress(seen, ownAddress)
	}
	// Back has led to the empty tab, so the person returns to where they came from.
	if mails := p.mailsWithLinks(); len(mails) > 0 {
		p.open("the newest link", mails[len(mails)-1].Link)
	} else {
		p.open("the app", p.app.URL)
	}
	return true
}

func (p *person) followOurPage(seen screen) bool {
	isWaiting := seen.offers(resend) || seen.asks(codeField)
	switch {
	case isWaiting && (seen.says(wrongDomain) || seen.says(wrongName)):
		return p.correctAddress(seen)
	case isWaiting:
		return p.useNewestMail(seen) || p.askForMail(seen, resend)
	case seen.offers("Send the mail"):
		return p.giveAddress(seen, ownAddress)
	case seen.offers(sendNewMail):
		return p.askForMail(seen, sendNewMail)
	}
	return p.pressOneOf(seen, waysOn...)
}

// pressOneOf chooses at random among those that are offered, as each must lead on.
func (p *person) pressOneOf(seen screen, controls ...string) bool {
	var offered []string
	for _, control := range controls {
		if seen.offers(control) {
			offered = append(offered, control)
		}
	}
	if len(offered) == 0 {
		return false
	}
	p.press(pick(p.random, offered...))
	return true
}

// giveAddress takes one step through the app's first page or the signup form.
func (p *person) giveAddress(seen screen, address string) bool {
	switch {
	case seen.offers("Sign up"):
		p.press("Sign up")
	case seen.offers("Join"):
		p.send(emailField, address, "Join")
	case seen.offers("Send the mail"):
		p.send(emailField, address, "Send the mail")
	default:
		return false
	}
	return true
}

func (p *person) correctAddress(seen screen) bool {
	if seen.says("Did you mean "+ownAddress) && seen.offers(useSuggestion) {
		p.press(useSuggestion)
		return true
	}
	return p.changeAddress(seen, ownAddress)
}

// changeAddress uses the waiting page's form, or its link to the app.
func (p *person) changeAddress(seen screen, address string) bool {
	switch {
	case seen.folds(correctHere):
		p.tab.tap(correctHere, 0)
		p.send(emailField, address, "Send to this address")
	case seen.offers("Send to this address"):
		p.send(emailField, address, "Send to this address")
	case seen.offers(correctInApp):
		p.press(correctInApp)
		p.giveAddress(p.look(), address)
	default:
		return false
	}
	return true
}

// useNewestMail tries its code or its link, each once, and each only if the page asks for it.
func (p *person) useNewestMail(seen screen) bool {
	mail, found := p.newestMail()
	if !found {
		return false
	}
	canType := seen.asks(codeField) && mail.Code != "" && !p.triedCodes[mail.MessageID]
	canOpen := seen.says("link") && mail.Link != "" && !p.triedLinks[mail.MessageID]
	switch {
	case canType && (!canOpen || p.oneIn(2)):
		p.typeCode(mail)
	case canOpen:
		p.triedLinks[mail.MessageID] = true
		p.open("the newest link", mail.Link)
	default:
		return false
	}
	return true
}

func (p *person) newestMail() (mail Mail, found bool) {
	mails := p.mails()
	if len(mails) == 0 {
		return Mail{}, false
	}
	return mails[len(mails)-1], true
}

var (
	countdown = regexp.MustCompile(`can be sent in (\d+) (second|minute|hour|day)`)
	units     = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
)

// askForMail waits as long as the page says, and presses the button.
func (p *person) askForMail(seen screen, button string) bool {
	if match := countdown.FindStringSubmatch(seen.Text); match != nil {
		count := Must(strconv.Atoi(match[1]))(p.t)
		p.wait(time.Duration(count) * units[match[2]])
	}
	return p.pressOneOf(seen, button)
}
