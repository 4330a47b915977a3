package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// patience is how long a tab may take over anything. It is no measure of speed.
const patience = time.Minute

// tab is one tab of a device. Where a method takes says, it waits until the page has those words.
type tab struct {
	t       *testing.T
	ctx     context.Context
	device  *device
	traffic *traffic
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says: %s", err, b.text())
	}
}

// open goes to a URL as a link in a mail program does. A network error is a page like any other.
func (b tab) open(url string, says ...string) {
	b.t.Helper()
	b.leave(func() { Must(chromedp.Call(b.ctx, page.Navigate, page.NavigateParams{URL: url}))(b.t) }, says)
}

// press clicks what loads another page.
func (b tab) press(selector string, says ...string) {
	b.t.Helper()
	b.leave(func() { b.click(selector) }, says)
}

// enter types keys that end by loading another page.
func (b tab) enter(keys string, says ...string) {
	b.t.Helper()
	b.leave(func() { b.do(chromedp.KeyEvent(keys)) }, says)
}

// back presses the browser's Back button, and reports whether there was a page to go back to.
func (b tab) back(says ...string) bool {
	b.t.Helper()
	var history page.GetNavigationHistoryResult
	b.retry("the history", func() (err error) {
		history, err = chromedp.Call(b.ctx, page.GetNavigationHistory, cdp.Empty{})
		return err
	})
	if history.CurrentIndex == 0 {
		return false
	}
	earlier := page.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID}
	b.leave(func() {
		b.retry("Back", func() error {
			_, err := chromedp.Call(b.ctx, page.NavigateToHistoryEntry, earlier)
			return err
		})
	}, says)
	return true
}

// reload ends the test where a person's browser would ask before it sends a form again. A driven one doesn't ask.
func (b tab) reload(says ...string) {
	b.t.Helper()
	if b.traffic.showsAnswerToPost() {
		b.t.Fatalf("a reload asks to Confirm Form Resubmission, on a page that says: %s", b.text())
	}
	b.leave(func() {
		b.retry("a reload", func() error {
			_, err := chromedp.Call(b.ctx, page.Reload, page.ReloadParams{})
			return err
		})
	}, says)
}

// retry is for commands that Chromium refuses in the moment when one page replaces another.
func (b tab) retry(what string, command func() error) {
	b.t.Helper()
	Eventually(b.t, what, func() bool { return command() == nil })
}

// leave runs an action that loads another page, and waits for that page.
func (b tab) leave(action func(), says []string) {
	b.t.Helper()
	before := b.traffic.pagesShown()
	action()
	if !b.movesOn(before, patience) {
		b.t.Fatalf("no other page came after one that says: %s", b.text())
	}
	b.await(says...)
}

// movesOn waits until the tab has shown more pages than before, and has come to rest.
func (b tab) movesOn(before int, limit time.Duration) bool {
	b.t.Helper()
	moved := holdsWithin(limit, func() bool { return b.traffic.pagesShown() > before })
	Eventually(b.t, "the page to load", b.traffic.idle)
	return moved || b.traffic.pagesShown() > before
}

// holdsWithin is Within for a caller that has something to do or say if the condition never holds.
func holdsWithin(limit time.Duration, holds func() bool) bool {
	deadline := time.Now().Add(limit)
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(25 * time.Millisecond)
	}
	return true
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) fill(selector, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("document.querySelector(%q).value = ''", selector))
	b.do(chromedp.SendKeys(chromedp.CSS(selector), value))
}

// eval gives "" while the tab is between pages. It works with script off too.
func (b tab) eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, _ := chromedp.Run(ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
	return value
}

func (b tab) text() string {
	return b.eval("document.readyState == 'complete' ? document.body.innerText : ''")
}

func (b tab) await(says ...string) {
	b.t.Helper()
	for _, part := range says {
		if !holdsWithin(patience/2, func() bool { return strings.Contains(b.text(), part) }) {
			Contains(b.t, b.text(), part)
		}
	}
}

func (b tab) signUp(s site, email string, says ...string) {
	b.t.Helper()
	b.open(s.URL + "/signup")
	b.fill("#email", email)
	b.press("button.primary", says...)
}

func (b tab) enterCode(code string, says ...string) {
	b.t.Helper()
	b.fill("#code", code)
	b.press("#code-form button", says...)
}

func (b tab) signIn(s site, role string) {
	b.t.Helper()
	b.open(s.URL + "/admin")
	b.enterPassword(role, "Overview")
}

// picture saves a screenshot if SCREENSHOTS names a folder.
func (b tab) picture(name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		Check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t), 0o600))
	}
}
