package browser

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// doubleClick is the time between the two halves of a double click. It is shorter than a round trip,
// and longer than a request takes to arrive: the server has acted, and the browser doesn't know.
const doubleClick = 140 * time.Millisecond

// The words that a person goes by.
const (
	emailField    = "Email address"
	codeField     = "Six-digit code"
	continueToApp = "Continue to Counterfoil"
	correctInApp  = "Correct it in Counterfoil"
	correctHere   = "Wrong address? Correct it"
	useSuggestion = "Yes, use that address"
	resend        = "Resend the mail"
	sendNewMail   = "Send a new mail"
)

// screen is what a person can see of a tab.
type screen struct {
	URL  string
	Text string
	// Controls are the words on the links and buttons, Buttons those on the buttons alone.
	Controls []string
	Buttons  []string
	// Folds are the headings that unfold when pressed.
	Folds []string
	// Fields are the labels of the fields.
	Fields []string
}

func (s screen) says(words string) bool     { return strings.Contains(s.Text, words) }
func (s screen) offers(control string) bool { return slices.Contains(s.Controls, control) }
func (s screen) folds(heading string) bool  { return slices.Contains(s.Folds, heading) }
func (s screen) asks(field string) bool     { return slices.Contains(s.Fields, field) }
func (s screen) isAt(origin string) bool    { return strings.HasPrefix(s.URL, origin+"/") }
func (s screen) isBrowserError() bool       { return strings.HasPrefix(s.URL, "chrome-error:") }

func (s screen) String() string {
	return fmt.Sprintf("%s\n  says %q\n  offers %q", s.URL, strings.Join(strings.Fields(s.Text), " "), s.Controls)
}

// seeing is the script that the others begin with.
const seeing = `
	const words = (element) => element.innerText.trim();
	const visible = (selector) => [...document.querySelectorAll(selector)]
		.filter((element) => element.checkVisibility() && !element.closest('[aria-hidden=true]'));
	const named = (selector, name) => visible(selector).find((element) => words(element) == name);`

const lookScript = `{` + seeing + `
	document.readyState != 'complete' ? '' : JSON.stringify({
		URL: location.href,
		Text: document.body.innerText,
		Controls: visible('button, a[href]:not([href^=mailto])').map(words),
		Buttons: visible('button').map(words),
		Folds: visible('details:not([open]) > summary').map(words),
		Fields: visible('label').map(words),
	});
}`

const locateScript = `{` + seeing + `
	const control = %s;
	control.scrollIntoView({block: 'center'});
	const box = control.getClientRects()[0];
	JSON.stringify({X: box.x + box.width / 2, Y: box.y + box.height / 2});
}`

const selectScript = `{` + seeing + `
	const field = named('label', %q).control;
	field.focus();
	field.select();
	'selected';
}`

// look waits until the tab is at rest, and returns what it shows.
func (b tab) look() screen {
	b.t.Helper()
	var seen screen
	Eventually(b.t, "a page to look at", func() bool {
		return b.traffic.idle() && json.Unmarshal([]byte(b.eval(lookScript)), &seen) == nil
	})
	return seen
}

// typeInto replaces what is in the field with this label, and reports whether the page has one.
func (b tab) typeInto(label, value string) bool {
	if b.eval(fmt.Sprintf(selectScript, label)) != "selected" {
		return false
	}
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: value})
	return err == nil
}

// tap clicks the control with these words, and reports whether the page has one. With a gap, it clicks
// there again after that time, unless the next page has come.
func (b tab) tap(control string, gap time.Duration) bool {
	b.t.Helper()
	return b.tapAt(fmt.Sprintf("named('button, a, summary', %q)", control), gap)
}

// tapAt is tap for the control that an expression finds.
func (b tab) tapAt(control string, gap time.Duration) bool {
	b.t.Helper()
	before := b.traffic.pagesShown()
	var spot struct{ X, Y float64 }
	if json.Unmarshal([]byte(b.eval(fmt.Sprintf(locateScript, control))), &spot) != nil {
		return false
	}
	again := time.After(gap)
	b.do(chromedp.MouseClickXY(spot.X, spot.Y))
	if gap == 0 {
		return true
	}
	<-again
	if b.traffic.pagesShown() > before {
		return true
	}
	// Only a quick second click tells the page that it is the second.
	count := 1
	if gap <= doubleClick {
		count = 2
	}
	b.do(chromedp.MouseClickXY(spot.X, spot.Y, chromedp.ClickCount(count)))
	return true
}

// choose clicks the control with these words, which loads another page.
func (b tab) choose(control string, says ...string) {
	b.t.Helper()
	b.leave(func() { b.mustTap(control, 0) }, says)
}

// chooseTwice is choose with a double click.
func (b tab) chooseTwice(control string, says ...string) {
	b.t.Helper()
	b.leave(func() { b.mustTap(control, doubleClick) }, says)
}

func (b tab) mustTap(control string, gap time.Duration) {
	b.t.Helper()
	if !b.tap(control, gap) {
		b.t.Fatalf("there is no %q at %v", control, b.look())
	}
}
