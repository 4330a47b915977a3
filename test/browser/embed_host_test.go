package browser

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// hostPage is an app's page, on another site, with one <counterfoil-verify> for each parameter "page". It loads embed.js twice.
const hostPage = `<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Shop</title><script src="/listen.js"></script><script src="%[1]s/embed.js" defer></script><script src="%[1]s/embed.js" defer></script>
<main><h1>Shop</h1><p><label>Name <input id="name"></label></p>%[2]s</main></html>`

// listenScript notes the element's events, every message that the page receives, and every breach of its content policy.
const listenScript = `window.events = []; window.messages = [];
	for (const name of ["verified", "elsewhere", "ended", "correct", "error"]) {
		document.addEventListener("counterfoil-" + name, ({detail}) => {
			events.push(detail?.reason ?? name);
			window.detail = detail;
		});
	}
	addEventListener("message", ({data}) => messages.push(data));
	addEventListener("securitypolicyviolation", (breach) => events.push(breach.violatedDirective));`

// embeddingHost is a site that serves hostPage under the strictest content policy that the manual allows.
type embeddingHost struct {
	t         *testing.T
	site      site
	URL       string
	returnURL string
}

func newEmbeddingHost(t *testing.T, s site, name string) embeddingHost {
	t.Helper()
	ours := Must(url.Parse(s.URL))(t)
	policy := fmt.Sprintf("default-src 'none'; script-src 'self' %[1]s; frame-src %[1]s; require-trusted-types-for 'script'", "http://"+ours.Host)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/listen.js" {
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, listenScript)
			return
		}
		var elements strings.Builder
		for _, pageURL := range r.URL.Query()["page"] {
			fmt.Fprintf(&elements, `<counterfoil-verify page-url="%s"></counterfoil-verify>`, html.EscapeString(pageURL))
		}
		w.Header().Set("Content-Security-Policy", policy)
		fmt.Fprintf(w, hostPage, s.URL, elements.String())
	}))
	t.Cleanup(server.Close)
	origin := urlAt(t, name, server.Listener.Addr().String())
	return embeddingHost{t: t, site: s, URL: origin, returnURL: origin + "/verified"}
}

// newListedHost returns a host whose return URL is the site's only one.
func newListedHost(t *testing.T, s site) embeddingHost {
	t.Helper()
	host := newEmbeddingHost(t, s, "shop.test")
	s.Set("return_urls=" + host.returnURL)
	return host
}

// begin creates a verification that the host may embed.
func (h embeddingHost) begin(email string, more ...string) (Response, Mail) {
	h.t.Helper()
	return h.site.BeginIn(h.site.API, email, email, append([]string{"return_url", h.returnURL}, more...)...)
}

func (h embeddingHost) pageWith(pageURLs ...string) string {
	return h.URL + "/?" + url.Values{"page": pageURLs}.Encode()
}

// newEmbeddingTab returns a tab that blocks all cookies. Its frames run in the page's process, where a test can reach them.
func newEmbeddingTab(t *testing.T) tab {
	t.Helper()
	b := newTabWithoutCookies(t, chromedp.Flag("disable-site-isolation-trials", true))
	Must(chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}))(t) // or nothing in the tab has the focus
	return b
}

// inFrame is eval inside the page's first frame.
func (b tab) inFrame(expression string) string {
	tree, err := chromedp.Call(b.ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil || len(tree.FrameTree.ChildFrames) == 0 {
		return ""
	}
	frame := page.CreateIsolatedWorldParams{FrameID: tree.FrameTree.ChildFrames[0].Frame.ID, WorldName: "test"}
	world, err := chromedp.Call(b.ctx, page.CreateIsolatedWorld, frame)
	if err != nil {
		return ""
	}
	var value string
	params := runtime.EvaluateParams{Expression: expression, ContextID: world.ExecutionContextID, AwaitPromise: new(true)}
	if answer, err := chromedp.Call(b.ctx, runtime.Evaluate, params); err == nil {
		_ = json.Unmarshal(answer.Result.Value, &value) // anything but a string gives ""
	}
	return value
}

const (
	elementRoot  = "document.querySelector('counterfoil-verify').shadowRoot"
	elementFrame = elementRoot + ".querySelector('iframe')"
)

// awaitValue waits until read returns what is wanted.
func (b tab) awaitValue(what, want string, read func() string) {
	b.t.Helper()
	if !holdsWithin(patience/2, func() bool { return read() == want }) {
		b.t.Fatalf("%s: got %q, want %q, with a frame that says: %s", what, read(), want, b.inFrame("document.body.innerText"))
	}
}

// awaitFrame waits until the frame has these words, and is exactly as high as its content.
func (b tab) awaitFrame(says string) {
	b.t.Helper()
	b.awaitValue("the frame shows "+says, "true", func() string {
		return b.inFrame(fmt.Sprintf("String(document.body.innerText.includes(%q) && Math.ceil(document.body.getBoundingClientRect().height) == innerHeight)", says))
	})
}

func (b tab) awaitEvents(want string) {
	b.t.Helper()
	b.awaitValue("the host's events", want, func() string { return b.eval("events.join(' ')") })
}

func (b tab) awaitFocusOnCode() {
	b.t.Helper()
	b.awaitValue("the frame's focus", "code", func() string { return b.inFrame("document.hasFocus() ? document.activeElement.id : 'outside'") })
}

// clickInFrame clicks an element of the frame with the mouse. Two clicks make a double click.
func (b tab) clickInFrame(selector string, clicks int) {
	b.t.Helper()
	var inner, outer struct{ X, Y, Width, Height float64 }
	box := fmt.Sprintf("{ const target = document.querySelector(%q); target.scrollIntoView({block: 'center'}); JSON.stringify(target.getClientRects()[0]) }", selector)
	Check(b.t, json.Unmarshal([]byte(b.inFrame(box)), &inner))
	Check(b.t, json.Unmarshal([]byte(b.eval("JSON.stringify("+elementFrame+".getBoundingClientRect())")), &outer))
	for count := range clicks {
		b.do(chromedp.MouseClickXY(outer.X+inner.X+inner.Width/2, outer.Y+inner.Y+inner.Height/2, chromedp.ClickCount(count+1)))
	}
}

// typeAtFocus types into whatever has the focus.
func (b tab) typeAtFocus(text string) {
	b.t.Helper()
	Must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}))(b.t)
}

// inspectFrame runs axe-core in the frame on a narrow screen, with a light and then a dark host page.
func (b tab) inspectFrame(name string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(320, 900))
	b.inFrame(string(Must(os.ReadFile(Root() + "/tools/node_modules/axe-core/axe.min.js"))(b.t)))
	for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(28, 34, 32)"} {
		b.eval(fmt.Sprintf("document.documentElement.style.colorScheme = %q", scheme))
		b.awaitValue("the frame's background", background, func() string { return b.inFrame("getComputedStyle(document.body).backgroundColor") })
		b.awaitFrame("")
		b.picture(name + "-" + scheme)
		Equal(b.t, name+", "+scheme, b.inFrame(violations), "found 0")
		b.inFrame("document.querySelectorAll('details').forEach(d => d.open = false)")
	}
	b.awaitFrame("")
}
