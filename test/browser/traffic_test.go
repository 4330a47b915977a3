package browser

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// traffic follows what a tab loads and sends. The page can't be asked, as Chromium holds such
// questions back until a navigation has ended.
type traffic struct {
	mu        sync.Mutex
	loading   bool
	changedAt time.Time
	// shown counts the pages that the tab has shown.
	shown    int
	postURLs []string
	// methods has the method of each page's last request. A redirect makes that GET.
	methods map[cdp.LoaderID]string
	// failures has the browser's error for each page that could not be loaded.
	failures map[cdp.LoaderID]string
	current  cdp.LoaderID
}

func watchTraffic(ctx context.Context, t *testing.T) *traffic {
	t.Helper()
	tr := &traffic{methods: map[cdp.LoaderID]string{}, failures: map[cdp.LoaderID]string{}}
	Check(t, chromedp.Listen(ctx, tr.record))
	return tr
}

func (tr *traffic) record(event any) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if event.Request.Method == http.MethodPost {
			tr.postURLs = append(tr.postURLs, event.Request.URL)
		}
		if event.Type == network.ResourceTypeDocument {
			tr.methods[event.LoaderID] = event.Request.Method
		}
	case *network.EventLoadingFailed:
		// A page's own request has the id of its loader.
		tr.failures[cdp.LoaderID(event.RequestID)] = event.ErrorText
	case *page.EventFrameStartedLoading:
		tr.loading = true
		tr.changedAt = time.Now()
	case *page.EventFrameStoppedLoading:
		tr.loading = false
		tr.changedAt = time.Now()
	case *page.EventFrameNavigated:
		tr.shown++
		tr.current = event.Frame.LoaderID
		tr.changedAt = time.Now()
	}
}

func (tr *traffic) pagesShown() int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.shown
}

func (tr *traffic) posts() []string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.postURLs)
}

// idle allows a moment after each page, in which its script may move on.
func (tr *traffic) idle() bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return !tr.loading && time.Since(tr.changedAt) > 100*time.Millisecond
}

// showsAnswerToPost reports whether a reload would send a form again.
func (tr *traffic) showsAnswerToPost() bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.methods[tr.current] == http.MethodPost
}

// asksToResubmit reports whether the tab shows the browser's "Confirm Form Resubmission" page.
// That page's words won't tell, as it is blank with script off.
func (tr *traffic) asksToResubmit() bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.failures[tr.current] == "net::ERR_CACHE_MISS"
}
