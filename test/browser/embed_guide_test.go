package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

// guideBlock returns the first code block in this language from the guide to the embedded form.
func guideBlock(t *testing.T, language string) string {
	t.Helper()
	guide := Must(os.ReadFile(Root() + "/docs/guides/embedded.md"))(t)
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(guide)
	if block == nil {
		t.Fatalf("the guide has no block of %s", language)
	}
	return string(block[1])
}

// newProject returns a folder with these files, which can import the packages in tools.
func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := Folder(t)
	Check(t, os.Symlink(Root()+"/tools/node_modules", dir+"/node_modules"))
	Check(t, os.WriteFile(dir+"/package.json", []byte(`{"type": "module"}`), 0o600))
	for name, content := range files {
		Check(t, os.WriteFile(dir+"/"+name, []byte(content), 0o600))
	}
	return dir
}

func embeddedTestdata(t *testing.T, name string) string {
	t.Helper()
	return string(Must(os.ReadFile("testdata/embedded/" + name))(t))
}

// enterEmbeddedCode types a code where the element has put the focus, and presses Enter.
func (b tab) enterEmbeddedCode(code string) {
	b.t.Helper()
	Must(chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}))(b.t)
	b.awaitFocusOnCode()
	b.typeAtFocus(code)
	b.do(chromedp.KeyEvent("\r"))
}

func TestEmbeddedGuideVerifiesAnAddressIn25Lines(t *testing.T) {
	t.Parallel()
	server, template := guideBlock(t, "js"), guideBlock(t, "html")
	if lines := strings.Count(server+template, "\n"); lines > 25 {
		t.Errorf("the example has %d lines, blank ones included", lines)
	}
	for line := range strings.Lines(server + template) {
		if len(strings.TrimSuffix(line, "\n")) > 120 {
			t.Errorf("this line is over 120 characters: %s", line)
		}
	}

	s, address := newSite(t), FreeAddress(t)
	home := urlAt(t, "app.test", address)
	ours := strings.NewReplacer("http://localhost:3000", home, "http://127.0.0.1:8080", s.URL)
	s.Command(strings.Fields(ours.Replace(guideBlock(t, "console")))[1:]...)
	dir := newProject(t, map[string]string{
		"app.js":     embeddedTestdata(t, "app.js") + ours.Replace(server),
		"verify.ejs": ours.Replace(template),
	})
	variables := []string{"PORT=" + Must(url.Parse(home))(t).Port(), "COUNTERFOIL_PUBLIC_URL=" + s.URL, "COUNTERFOIL_API_KEY=" + s.Key}
	Spawn(t, "node", variables, dir+"/app.js").AwaitOutput("listening")
	chromium := newEmbeddingTab(t)

	bo := chromium.onAnotherDevice("bo")
	bo.open(home + "/verify")
	s.DB.Await("sent - 1 issued", Receipts)
	s.Settle()
	bo.enterEmbeddedCode(s.Relay.Mails("")[0].Code)
	bo.await("Verified: [bo]")
	s.DB.Expect("verified code", Statuses)

	// Mallory has registered Ana's address, and Ana presses Confirm.
	mallory, laptop := chromium.onAnotherDevice("mallory"), chromium.onAnotherDevice("ana")
	mallory.open(home + "/verify")
	laptop.open(s.Relay.Await(ana, 1).Link)
	laptop.choose("Confirm", "Verified: [bo]")

	// Ana's own link works on a second device.
	s.DB.Advance(2 * time.Minute)
	laptop.open(home + "/verify")
	phone := chromium.onAnotherDevice("ana")
	phone.open(s.Relay.Await(ana, 2).Link)
	phone.choose("Confirm", "Verified: [bo,ana]")
}

// reactPage is the HTML around a React app. It takes Counterfoil's URL.
const reactPage = `<!DOCTYPE html><html lang="en"><title>Shop</title><script src="/listen.js"></script>
<script src="%s/embed.js" defer></script><script src="/main.js" defer></script><div id="root"></div></html>`

// startReactApp serves the guide's component in React's development build, under a strict content policy. It returns the origin.
func startReactApp(t *testing.T, s site) string {
	t.Helper()
	dir := newProject(t, map[string]string{
		"verify.tsx": guideBlock(t, "tsx"),
		"main.tsx":   embeddedTestdata(t, "main.tsx"),
		"listen.js":  listenScript + `; console.error = (message) => events.push("React says: " + message);`,
		"index.html": fmt.Sprintf(reactPage, s.URL),
	})
	bundled := Run(t, dir+"/node_modules/.bin/esbuild", nil, "", dir+"/main.tsx", "--outfile="+dir+"/main.js",
		"--bundle", "--jsx=automatic", "--jsx-dev", `--define:process.env.NODE_ENV="development"`, "--log-level=warning")
	Equal(t, "the bundler", bundled, Ran{})

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self' "+s.URL+"; frame-src "+s.URL)
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return urlAt(t, "react.test", server.Listener.Addr().String())
}

func TestEmbeddedFormWorksInReactWithoutCookies(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newEmbeddingTab(t)
	origin := startReactApp(t, s)
	s.Set("return_urls=" + origin + "/verified")
	first, _ := s.BeginIn(s.API, "41", "anna@example.com", "return_url", origin+"/verified")
	corrected, mail := s.BeginIn(s.API, "42", ana, "return_url", origin+"/verified")
	b.open(origin + "/?" + url.Values{"first": {first.Get("page_url")}, "corrected": {corrected.Get("page_url")}}.Encode())
	b.awaitFrame("anna@example.com")

	b.awaitFocusOnCode()
	b.typeAtFocus("123")
	b.click("#render")
	b.await("Renders: 1")
	Equal(t, "the typed digits after a render", b.inFrame("document.querySelector('#code').value"), "123")

	b.clickInFrame("a[data-correct]", 1)
	b.awaitFrame(ana)
	b.picture("embedded-react")
	b.enterEmbeddedCode(mail.Code)
	b.awaitValue("the element after React has removed it", "null", func() string {
		return b.eval("String(document.querySelector('counterfoil-verify'))")
	})
	s.DB.Expect("code confirmed", Uses)
	s.Post(RedeemPath, "", Fields{"result": b.eval("document.querySelector('output').value")}).Want(200, "user_id=42")
	b.awaitEvents("correct verified")
}

func TestEmbeddedTypesTakeTheGuidesComponentAndRefuseMistakes(t *testing.T) {
	types := ParallelSite(t).Visitor().Open("/embed.d.ts").Want(200).Body
	compile := func(files ...string) Ran {
		options := []string{"--noEmit", "--strict", "--jsx", "react-jsx", "--target", "es2022", "--module", "nodenext"}
		return Run(t, Root()+"/tools/node_modules/.bin/tsc", nil, "", append(options, files...)...)
	}

	dir := newProject(t, map[string]string{
		"embed.d.ts":   types,
		"verify.tsx":   guideBlock(t, "tsx"),
		"main.tsx":     embeddedTestdata(t, "main.tsx"),
		"mistakes.tsx": embeddedTestdata(t, "mistakes.tsx"),
	})
	Equal(t, "the compiler", compile(dir+"/embed.d.ts", dir+"/main.tsx", dir+"/mistakes.tsx"), Ran{})

	plain := WriteFile(t, "plain.ts", embeddedTestdata(t, "plain.ts"))
	Equal(t, "the compiler, in a project without React", compile(WriteFile(t, "embed.d.ts", types), plain), Ran{})
}
