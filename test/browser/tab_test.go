// Package browser runs the product in headless Chromium.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }

// tab is a browser of its own, with no cookies.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("lang", "en"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	limited, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 15*time.Minute)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeTab(); release(); stop() })
	b := tab{t, ctx}
	Check(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	return b
}

// another opens a second tab in the same browser.
func (b tab) another() tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	Check(b.t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	return tab{b.t, ctx}
}

func (b tab) withoutScript() tab {
	Must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))(b.t)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says: %s", err, b.text())
	}
}

// open doesn't wait for the load event, since a page's script may move on before it.
func (b tab) open(url string, says ...string) {
	b.t.Helper()
	b.leave(func() { _, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("location.href = %q", url))) }, says)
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

func (b tab) leave(action func(), says []string) {
	b.t.Helper()
	b.eval("document.documentElement.dataset.left = 'yes'")
	action()
	Eventually(b.t, "the next page", func() bool {
		return b.eval("String(!document.documentElement.dataset.left && document.readyState == 'complete')") == "true"
	})
	b.await(says...)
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

// eval gives "" while the tab is between pages.
func (b tab) eval(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
	return value
}

func (b tab) text() string {
	return b.eval("document.readyState == 'complete' ? document.body.innerText : ''")
}

func (b tab) await(says ...string) {
	b.t.Helper()
	for _, part := range says {
		deadline := time.Now().Add(30 * time.Second)
		for !strings.Contains(b.text(), part) && time.Now().Before(deadline) {
			time.Sleep(50 * time.Millisecond)
		}
		if time.Now().After(deadline) {
			Contains(b.t, b.text(), part)
		}
	}
}

func (b tab) signUp(s *Site, email string, says ...string) {
	b.t.Helper()
	b.open(s.URL + "/signup")
	b.fill("#email", email)
	b.press("button.primary", says...)
}

func (b tab) signIn(s *Site, role string) {
	b.t.Helper()
	b.open(s.URL + "/admin")
	b.fill("#email", role+"@example.com")
	b.fill("#password", Password)
	b.press("button.primary", "Overview")
}

// picture saves a screenshot if SCREENSHOTS names a folder.
func (b tab) picture(name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		Check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t), 0o600))
	}
}
