package pages

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// tripCounter counts the round trips that pages make to the database. Its node has only the web role, so no worker adds to them.
type tripCounter struct {
	*Site
	t        *testing.T
	web      *Node
	database *DistantDatabase
	// fewest has each request's lowest count. A higher count includes a statement being prepared, a ping or the node's housekeeping.
	fewest map[string]int
}

// send makes one request, and counts its round trips under a name. It does not follow a redirect, but returns its target.
func (c tripCounter) send(name string, v *Visitor, status int, method, path string, fields ...string) (location string) {
	c.t.Helper()
	form := url.Values{"request_key": {name}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	if method == http.MethodGet {
		form = nil
	}
	var page Page
	trips := c.database.RoundTrips(func() { page = v.Do(method, path, form) })
	Equal(c.t, "the status of "+name, page.Status, status)
	if earlier, isCounted := c.fewest[name]; !isCounted || trips < earlier {
		c.fewest[name] = trips
	}
	return page.Header.Get("Location")
}

func (c tripCounter) get(name string, v *Visitor, path string) {
	c.t.Helper()
	c.send(name, v, http.StatusOK, http.MethodGet, path)
}

func (c tripCounter) post(name string, v *Visitor, path string, fields ...string) (location string) {
	c.t.Helper()
	return c.send(name, v, http.StatusSeeOther, http.MethodPost, path, fields...)
}

func (c tripCounter) newVisitor(round int) *Visitor {
	return c.web.Visitor("X-Forwarded-For", fmt.Sprint("192.0.2.", round)).WithoutRedirects()
}

const listedReturnURL = "https://app.example.com/verified"

func (c tripCounter) hostedJourney(round int) {
	v, email := c.newVisitor(round), fmt.Sprintf("link%d@example.com", round)
	c.get("form", v, "/signup")
	c.get("waiting page", v, c.post("signup", v, "/signup", "email", email))
	link := "/verify/" + c.Relay.Await(email, 1).Token()
	c.get("link", v, link)
	c.get("account", v, c.post("confirm", v, link))
	c.send("used link", v, http.StatusGone, http.MethodGet, link)
}

func (c tripCounter) journeyWithDetours(round int) {
	v, email := c.newVisitor(round), fmt.Sprintf("code%d@example.com", round)
	mistyped := c.post("signup with a return URL", v, "/signup", "email", "x"+email, "return_url", listedReturnURL)
	waiting := c.post("correction", v, mistyped+"/correct", "email", email)
	c.post("suppressed resend", v, "/verification-email/resend", "verification_id", strings.TrimPrefix(waiting, "/verifications/"))
	c.post("code with a return URL", v, waiting+"/code", "code", c.Relay.Await(email, 1).Code)
	c.get("verified page", v, waiting+"/continue")
	c.post("fresh result", v, waiting+"/continue")
}

func (c tripCounter) journeyFromTheAPI(round int) {
	v, email := c.newVisitor(round), fmt.Sprintf("api%d@example.com", round)
	id := c.web.Create(email, email, "return_url", listedReturnURL).Get("verification_id")
	c.get("embedded page", v, "/embed/"+id+"/https/app.example.com")
	c.post("confirm with a return URL", v, "/verify/"+c.Relay.Await(email, 1).Token())
}

func TestEachPageMakesFewRoundTripsToTheDatabase(t *testing.T) {
	want := map[string]int{
		// The hosted journey takes 12 in all.
		"form": 1, "signup": 4, "waiting page": 1, "link": 1, "confirm": 4, "account": 1,

		"used link":                 2,
		"signup with a return URL":  4,
		"correction":                6,
		"suppressed resend":         4,
		"code with a return URL":    6,
		"verified page":             2,
		"fresh result":              5,
		"embedded page":             1,
		"confirm with a return URL": 3,
	}
	s := ParallelSite(t)
	s.Set("return_urls=" + listedReturnURL)
	c := tripCounter{Site: s, t: t, database: s.DB.Distant(t, 0), fewest: map[string]int{}}
	c.web = s.Another("--role=web", c.database.Variable())

	const mostRounds = 8
	for round := 1; round <= mostRounds && !maps.Equal(c.fewest, want); round++ {
		c.hostedJourney(round)
		c.journeyWithDetours(round)
		c.journeyFromTheAPI(round)
	}
	for name, trips := range want {
		if c.fewest[name] != trips {
			t.Errorf("%s: got %d round trips, want %d", name, c.fewest[name], trips)
		}
	}
}

// A page's first round trip takes the app from the URL. On a URL that apps share, the verification may belong to another app.
func TestAWaitingPageShowsItsOwnAppsProgressOnASharedURL(t *testing.T) {
	s := ParallelSite(t)
	s.AddApp("shop")
	v := s.Visitor()
	v.Open("/signup").Want(200)

	waiting := v.SignUpFrom("app=shop", ana).Says(200, "Shop", ana)

	waiting.Submit("/code", "code", s.Relay.Await(ana, 1).Code).Says(200, "Shop", ana)
	s.DB.Expect("verified", "SELECT status FROM verifications")
}
