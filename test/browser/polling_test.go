package browser

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// pageClock gives a page a clock that only pass moves, and notes the second of each poll. Requests are real,
// and take no time on that clock. It also stands in for hiding the tab, which headless Chromium never does.
const pageClock = `
let now = 0, timers = [], lastTimer = 0, underWay = 0, hidden = false;
const realTimeout = setTimeout, realFetch = fetch, polls = [];
Date.now = () => 1.8e12 + now;
window.setTimeout = (run, ms) => { timers.push({ id: ++lastTimer, at: now + Math.max(ms, 0), run }); return lastTimer; };
window.clearTimeout = (id) => { timers = timers.filter((timer) => timer.id !== id); };
window.fetch = async (url, options) => {
  if (url.endsWith("/status")) polls.push(now / 1000);
  underWay++;
  const response = await realFetch(url, options);
  const text = await response.text();
  underWay--;
  return Object.assign(response, { text: async () => text, json: async () => JSON.parse(text) });
};
Object.defineProperty(document, "hidden", { get: () => hidden });
window.setHidden = (value) => { hidden = value; document.dispatchEvent(new Event("visibilitychange")); };
window.pass = async (seconds) => {
  const end = now + seconds * 1000;
  for (;;) {
    do await new Promise((resolve) => { const c = new MessageChannel(); c.port1.onmessage = resolve; c.port2.postMessage(0); });
    while (underWay > 0 && await new Promise((resolve) => realTimeout(resolve, 2, true)));
    timers.sort((a, b) => a.at - b.at);
    if (!(timers[0]?.at <= end)) break;
    const timer = timers.shift();
    now = timer.at;
    timer.run();
  }
  now = end;
  return polls.splice(0).join(" ");
};`

// clockedTab is a waiting page on pageClock.
type clockedTab struct{ tab }

func waitOnPageClock(t *testing.T, url string) clockedTab {
	t.Helper()
	b := newTab(t)
	Must(chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: "{" + pageClock + "}"}))(t)
	b.open(url, resend)
	return clockedTab{b}
}

// pass returns the second of each poll in that time, counted from when the page opened.
func (b clockedTab) pass(d time.Duration) (polls []float64) {
	for second := range strings.FieldsSeq(b.eval(fmt.Sprintf("pass(%f)", d.Seconds()))) {
		polls = append(polls, Must(strconv.ParseFloat(second, 64))(b.t))
	}
	return polls
}

func waitingPage(url string, receipt Response) string {
	return url + "/verifications/" + receipt.Get("verification_id")
}

func TestAWaitingPageAsksOftenAtFirstAndThenLessAndLess(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	receipt, _ := s.Begin("1", ana)
	b := waitOnPageClock(t, waitingPage(s.URL, receipt))

	for i, second := range b.pass(2 * time.Minute) {
		Equal(t, "the second of an early poll", second, float64(2*(i+1)))
	}
	later := b.pass(28 * time.Minute)
	Equal(t, fmt.Sprint("40 to 70 polls in the rest of half an hour: ", later), len(later) >= 40 && len(later) <= 70, true)
	Equal(t, "polls in the next ten minutes", len(b.pass(10*time.Minute)), 10)
}

func TestAHiddenPageRestsAndAsksAtOnceWhenSeenAgain(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	receipt, mail := s.Begin("1", ana)
	b := waitOnPageClock(t, waitingPage(s.URL, receipt))
	Equal(t, "polls while seen", fmt.Sprint(b.pass(5*time.Second)), "[2 4]")

	b.eval("setHidden(true)")
	Equal(t, "polls while hidden", len(b.pass(time.Hour)), 0)
	s.Confirm(mail.Token()).Want(200)

	// No time passes on the page's clock.
	b.eval("setHidden(false)")
	b.await("is verified")
	Equal(t, "polls of a finished page", len(b.pass(time.Hour)), 0)
}

func TestAPageWithNoLiveLinkStopsAskingUntilItIsSeenAgain(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(25 * time.Hour)
	b := waitOnPageClock(t, waitingPage(s.URL, receipt))

	Equal(t, "polls in an hour, all in its first two minutes", len(b.pass(time.Hour)), 60)

	s.Resend(receipt).Want(202, "decision=sent")
	b.eval("dispatchEvent(new Event('focus'))")
	b.await("Check your inbox")
}

func TestAWaitingPageObeysRetryAfter(t *testing.T) {
	t.Parallel()
	var refusals atomic.Int32
	refusals.Store(2)
	s := newSiteBehindProxy(t, "127.0.0.1", func(response *http.Response) {
		if strings.HasSuffix(response.Request.URL.Path, "/status") && refusals.Add(-1) >= 0 {
			response.StatusCode = http.StatusTooManyRequests
			response.Header = http.Header{"Retry-After": {"30"}}
			response.Body, response.ContentLength = io.NopCloser(strings.NewReader("")), 0
		}
	})
	receipt, _ := s.Begin("1", ana)
	b := waitOnPageClock(t, waitingPage(s.URL, receipt))
	Equal(t, "polls until the first refusal", fmt.Sprint(b.pass(10*time.Second)), "[2]")

	b.eval("setHidden(true); setHidden(false)")

	Equal(t, "polls after it", fmt.Sprint(b.pass(55*time.Second)), "[32 62 64]")
}

func TestAProxysOwn404IsAnOutageThatThePageOutlasts(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	s := newSiteBehindProxy(t, "127.0.0.1", func(response *http.Response) {
		if isDown.Load() {
			response.StatusCode, response.Header = http.StatusNotFound, http.Header{"Content-Type": {"text/plain"}}
		}
	})
	receipt, mail := s.Begin("1", ana)
	b := waitOnPageClock(t, waitingPage(s.URL, receipt))
	b.eval("setHidden(true)")
	b.pass(time.Hour)
	s.Confirm(mail.Token()).Want(200)
	isDown.Store(true)

	b.eval("setHidden(false)")

	Equal(t, "polls", fmt.Sprint(b.pass(10*time.Second)), "[3600 3602 3606]")
	isDown.Store(false)
	b.pass(5 * time.Second)
	b.await("is verified")
}
