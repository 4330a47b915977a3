package browser

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"html/template"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// flow is how an app has an address verified.
type flow string

const (
	// hosted sends people to Counterfoil's signup form.
	hosted flow = "hosted"
	// viaAPI has a form of its own, and creates the verification.
	viaAPI flow = "API"
)

// appUser is the only user that the app creates verifications for, so joining with another address changes it.
const appUser = "42"

// appCookie names a browser to the app.
const appCookie = "app_browser"

// app stands for a customer's app. It is on another site than Counterfoil, and answers slowly.
type app struct {
	URL string

	t    *testing.T
	site site
	flow flow
	// slug is empty for the default app.
	slug string
	// api is zero for the default app, which has the site's.
	api API
	// delay is how long the return URL takes to answer, after it has redeemed the result.
	delay time.Duration
	// down makes the app drop every connection.
	down atomic.Bool

	mu sync.Mutex
	// signedIn has the address of each browser, by its cookie.
	signedIn map[string]string
	arrivals []arrival
}

// arrival is a browser's request for the return URL.
type arrival struct {
	device string
	state  string
}

func newApp(t *testing.T, s site, flow flow, delay time.Duration) *app {
	t.Helper()
	a := &app{t: t, site: s, flow: flow, delay: delay}
	a.serve("app.test")
	s.Set("return_urls=" + a.returnURL())
	return a
}

func (a *app) serve(host string) {
	a.signedIn = map[string]string{}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", a.home)
	routes.HandleFunc("POST /join", a.join)
	routes.HandleFunc("GET /verified", a.verified)
	routes.HandleFunc("GET /sorry", a.sorry)

	server := httptest.NewUnstartedServer(a.front(routes))
	a.URL = urlAt(a.t, host, server.Listener.Addr().String())
	server.Start()
	a.t.Cleanup(server.Close)
}

func (a *app) returnURL() string { return a.URL + "/verified" }

// front notes who brings a result, also while the app is down.
func (a *app) front(routes http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Has("result") {
			a.mu.Lock()
			a.arrivals = append(a.arrivals, arrival{device: r.UserAgent(), state: query.Get("state")})
			a.mu.Unlock()
		}
		if a.down.Load() {
			panic(http.ErrAbortHandler)
		}
		time.Sleep(roundTrip)
		w.Header().Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	}
}

// arrivalsOf returns the requests in which a device brought a result.
func (a *app) arrivalsOf(d *device) []arrival {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.arrivals), func(other arrival) bool { return other.device != d.name })
}

// appPage is what the app shows: the first of these that is set.
type appPage struct {
	Problem   string
	SignedIn  string
	SignupURL string
	FormKey   string
}

// The page for a problem has no link, so that the way on must come from Counterfoil's pages.
var appTemplate = template.Must(template.New("").Parse(`<!DOCTYPE html>
<html lang="en">
<title>The app</title>
<link rel="icon" href="data:,">
{{if .Problem}}
	<p>The app has a problem: {{.Problem}}</p>
{{else if .SignedIn}}
	<p>Signed in as {{.SignedIn}}</p>
{{else if .SignupURL}}
	<a href="{{.SignupURL}}">Sign up</a>
{{else}}
	<form method="post" action="/join">
		<input type="hidden" name="key" value="{{.FormKey}}">
		<label>Email address <input name="email"></label>
		<button>Join</button>
	</form>
{{end}}`))

func (a *app) home(w http.ResponseWriter, r *http.Request) {
	shown := appPage{FormKey: rand.Text()}
	if cookie, err := r.Cookie(appCookie); err == nil {
		a.mu.Lock()
		shown.SignedIn = a.signedIn[cookie.Value]
		a.mu.Unlock()
	}
	if a.flow == hosted {
		// The state is the device's name, which shows if it ever reaches another device.
		query := url.Values{"return_url": {a.returnURL()}, "state": {r.UserAgent()}}
		if a.slug != "" {
			query.Set("app", a.slug)
		}
		shown.SignupURL = a.site.URL + "/signup?" + query.Encode()
	}
	_ = appTemplate.Execute(w, shown)
}

func (a *app) sorry(w http.ResponseWriter, r *http.Request) {
	_ = appTemplate.Execute(w, appPage{Problem: r.FormValue("problem")})
}

type createRequest struct {
	UserID    string `json:"user_id"`
	Email     string `json:"email"`
	ReturnURL string `json:"return_url"`
	Reverify  bool   `json:"reverify,omitempty"`
}

func (a *app) join(w http.ResponseWriter, r *http.Request) {
	request := createRequest{UserID: appUser, Email: r.FormValue("email"), ReturnURL: a.returnURL()}
	// After Back, the same form may come with another address, which is another request.
	key := r.FormValue("key") + "/" + request.Email
	answer := a.call("/v1/email-verifications", key, Must(json.Marshal(request))(a.t))
	if answer.Reason == "already_verified" {
		// That proves nothing about this browser.
		request.Reverify = true
		answer = a.call("/v1/email-verifications", key+"/again", Must(json.Marshal(request))(a.t))
	}
	if answer.Problem != "" {
		http.Redirect(w, r, "/sorry?problem="+answer.Problem, http.StatusSeeOther)
		return
	}
	http.Redirect(w, r, answer.PageURL, http.StatusSeeOther)
}

// verified redeems under a key that only this browser has, so the browser may come twice with one result.
func (a *app) verified(w http.ResponseWriter, r *http.Request) {
	cookie, err := r.Cookie(appCookie)
	if err != nil {
		// The browser must hold its cookie before the result is spent, as it may never get the slow answer.
		http.SetCookie(w, &http.Cookie{Name: appCookie, Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, r.URL.String(), http.StatusSeeOther)
		return
	}
	body := Fields{"result": r.FormValue("result")}.String()
	answer := a.call("/v1/results/redeem", cookie.Value, []byte(body))
	select {
	case <-time.After(a.delay):
	case <-r.Context().Done():
		// A browser that left misses its sign-in, as it would miss a session cookie.
		return
	}
	if answer.Problem != "" {
		_ = appTemplate.Execute(w, appPage{Problem: answer.Problem})
		return
	}
	a.mu.Lock()
	a.signedIn[cookie.Value] = answer.Email
	a.mu.Unlock()
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// apiAnswer has the fields that the app reads, of a receipt, a verification and a problem.
type apiAnswer struct {
	PageURL string `json:"page_url"`
	Reason  string `json:"reason"`
	Email   string `json:"email"`
	Problem string `json:"code"`
}

func (a *app) call(path, key string, body []byte) apiAnswer {
	response, err := cmp.Or(a.api, a.site.API).Attempt(http.MethodPost, path, string(body), "Idempotency-Key", key)
	if err != nil {
		return apiAnswer{Problem: "unreachable"}
	}
	var answer apiAnswer
	if err := json.Unmarshal([]byte(response.Body), &answer); err != nil {
		return apiAnswer{Problem: "unreadable"}
	}
	return answer
}

// begin takes Ana from the app's first page to the waiting page.
func (a *app) begin(b tab) {
	a.t.Helper()
	b.open(a.URL)
	if a.flow == hosted {
		b.choose("Sign up")
		b.fill("#email", ana)
		b.choose("Send the mail", ana)
		return
	}
	b.fill("[name=email]", ana)
	b.choose("Join", ana)
}
