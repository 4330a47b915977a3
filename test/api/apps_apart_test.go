package api

// Every route of the API and of the pages is tried by one app with what belongs to another.

import (
	"net/url"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/server"
	. "counterfoil/test/bed"
)

// stranger is the app "other", with all that it could have learnt of the default app's people.
type stranger struct {
	API
	t *testing.T
	// browser has signed up with the same address in the other app, and asks for that app wherever it can.
	browser *Visitor
	// ownSignup is the path of that signup's page.
	ownSignup string

	// receipt and mail are those of a pending verification, and signupMail that of a pending signup with that id.
	receipt    Response
	mail       Mail
	signupID   string
	signupMail Mail
	// provenID has a result that is yet to be redeemed.
	provenID, result string
	cursor           string
}

const (
	theirBrand = "Original"
	otherBrand = "Other"
)

func (x stranger) id() string { return x.receipt.Get("verification_id") }

func (x stranger) get(path string) Page { return x.browser.Open(path + "?app=other") }

func (x stranger) post(path string, pairs ...string) Page {
	form := Keyed()
	form.Set("app", "other")
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return x.browser.Do("POST", path, form)
}

// isTheirs holds that an id or a link leads to its own app's page, whichever app is asked for.
func (x stranger) isTheirs(page Page, status int) {
	x.t.Helper()
	Lacks(x.t, page.Says(status, theirBrand).Text(), otherBrand)
}

func framedByOther(id string) string { return "/embed/" + id + "/https/other.example" }

func holdsNothingOfAnApp(stranger) {}

// triesThatChangeNothing leave the default app's records as they were. A route that is in neither table fails the test.
var triesThatChangeNothing = map[string]func(stranger){
	"GET /healthz": holdsNothingOfAnApp, "GET /readyz": holdsNothingOfAnApp, "GET /static/:name": holdsNothingOfAnApp,
	"GET /openapi.yaml": holdsNothingOfAnApp, "GET /brand.css": holdsNothingOfAnApp,
	"GET /embed.js": holdsNothingOfAnApp, "GET /embed.d.ts": holdsNothingOfAnApp,
	// Relays are shared, so reports are too. See TestAppsShareBlocksAndAMailboxsWrongCodes.
	"POST /v1/bounces": holdsNothingOfAnApp, "POST /v1/bounces/:provider": holdsNothingOfAnApp,

	"POST /v1/email-verifications": func(x stranger) {
		x.Create("new", "new@example.com", "return_url", "https://original.example/done").Want(422, "code=invalid_return_url")
	},
	"GET /v1/email-verifications": func(x stranger) {
		Lacks(x.t, x.Read(CreatePath).Want(200).Body, x.id(), x.signupID, x.provenID)
		x.Read(CreatePath+"?user_id=1").Want(200, "data=[]")
		x.Read(CreatePath+"?email=bo@example.com").Want(200, "data=[]")
		x.Read(CreatePath+"?cursor="+x.cursor).Want(422, "code=invalid_field")
	},
	"POST /v1/email-verifications/confirm": func(x stranger) {
		x.Confirm(x.mail.Token()).Want(400, "code=invalid_token")
		x.ConfirmCode(x.receipt, x.mail.Code).Want(400, "code=invalid_token")
		x.ConfirmCode(x.receipt, OtherThan(x.mail.Code)).Want(400, "code=invalid_token")
	},
	"POST /v1/email-verifications/:id/resend": func(x stranger) {
		x.Resend(x.receipt).Want(404)
		x.Post(x.receipt.Path()+"/resend", "their key", nil).Want(404)
	},
	"POST /v1/email-verifications/:id/cancel": func(x stranger) { x.Post(x.receipt.Path()+"/cancel", "", nil).Want(404) },
	"GET /v1/email-verifications/:id":         func(x stranger) { x.Read(x.receipt.Path()).Want(404) },
	"GET /v1/commands/:id":                    func(x stranger) { x.Read("/v1/commands/" + x.receipt.Get("command_id")).Want(404) },
	"GET /v1/users/:user_id":                  func(x stranger) { x.Read("/v1/users/1").Want(404) },
	"GET /v1/users/:user_id/export":           func(x stranger) { x.Read("/v1/users/1/export").Want(404) },
	"DELETE /v1/users/:user_id":               func(x stranger) { x.Call("DELETE", "/v1/users/1", "").Want(204) },
	"GET /v1/diagnosis": func(x stranger) {
		for _, query := range []string{"1", "bo@example.com", "bo@example.co", "their key", x.id(), x.id()[:8], x.receipt.Get("command_id")} {
			x.Read("/v1/diagnosis?q="+url.QueryEscape(query)).Want(200, "cause=not_found")
		}
	},
	"POST /v1/addresses/check": func(x stranger) { x.Post(checkPath, "", Fields{"email": ana}).Want(200, "valid=true") },
	"POST /v1/results/redeem": func(x stranger) {
		x.Post("/v1/results/redeem", "k", Fields{"result": x.result}).Want(400, "code=invalid_result")
	},

	"GET /":               func(x stranger) { x.get("/").Says(200, otherBrand) },
	"GET /theme.css":      func(x stranger) { Equal(x.t, "the other app's style sheet", x.get("/theme.css").Want(200).Body, "") },
	"GET /verify/sample":  func(x stranger) { x.get("/verify/sample").Says(200, otherBrand) },
	"GET /decline/sample": func(x stranger) { x.get("/decline/sample").Says(200, otherBrand) },
	"POST /language": func(x stranger) {
		x.post("/language", "language", "en", "page", "/signup?app=other").Says(200, otherBrand)
	},
	"POST /verifications/:id/language": func(x stranger) { x.post("/verifications/"+x.signupID+"/language", "language", "de").Says(404) },
	"POST /verify/:token/language": func(x stranger) {
		link := "/verify/" + x.mail.Token()
		x.isTheirs(x.post(link+"/language", "page", link+"/outcome"), 200)
	},
	"GET /signup": func(x stranger) {
		x.browser.Open("/signup?app=other&return_url=https://original.example/done").Says(422)
	},
	"POST /signup": func(x stranger) {
		x.post("/signup", "email", ana, "return_url", "https://original.example/done").Says(422)
		Equal(x.t, "the signup that goes on", x.post("/signup", "email", ana, "verification_id", x.signupID).URL.Path, x.ownSignup)
	},
	"GET /verifications/:id": func(x stranger) {
		x.isTheirs(x.get("/verifications/"+x.id()), 200)
		x.isTheirs(x.get("/verifications/"+x.signupID), 404)
	},
	"GET /verifications/:id/status":   func(x stranger) { x.get("/verifications/" + x.signupID + "/status").Want(404) },
	"POST /verifications/:id/correct": func(x stranger) { x.post("/verifications/"+x.signupID+"/correct", "email", "x@example.com").Says(404) },
	"GET /verifications/:id/correct":  func(x stranger) { x.get("/verifications/" + x.signupID + "/correct").Says(404) },
	"GET /verifications/:id/continue": func(x stranger) { x.isTheirs(x.get("/verifications/"+x.provenID+"/continue"), 200) },
	"POST /verifications/:id/continue": func(x stranger) {
		Lacks(x.t, x.post("/verifications/"+x.provenID+"/continue").URL.String(), "result=")
	},
	"POST /verifications/:id/code": func(x stranger) {
		x.post(x.ownSignup+"/code", "code", x.signupMail.Code).Says(400, otherBrand)
		x.post("/verifications/"+x.signupID+"/code", "code", x.signupMail.Code).Says(404)
	},
	"POST /verification-email/resend":   func(x stranger) { x.post(ResendPath, "verification_id", x.signupID).Says(404) },
	"GET /verify/:token/waiting":        func(x stranger) { x.isTheirs(x.get("/verify/"+x.mail.Token()+"/waiting"), 200) },
	"GET /verify/:token/waiting/status": func(x stranger) { x.get("/verify/"+x.mail.Token()+"/waiting/status").Want(200, "phase=pending") },
	"GET /verify/:token/outcome":        func(x stranger) { x.isTheirs(x.get("/verify/"+x.mail.Token()+"/outcome"), 200) },
	"GET /decline/*":                    func(x stranger) { x.isTheirs(x.get("/decline/"+x.mail.Token()), 200) },
	"GET /decline/:token/erased":        func(x stranger) { x.isTheirs(x.get("/decline/"+x.mail.Token()+"/erased"), 200) },
	"GET /account":                      func(x stranger) { x.get("/account").Says(200, otherBrand) },
	"POST /account/erase":               func(x stranger) { x.post("/account/erase", "verification_id", x.provenID).Says(403) },
	"GET /account/erase/:id?":           func(x stranger) { x.isTheirs(x.get("/account/erase/"+x.provenID), 403) },

	"GET /embed/:id/:scheme/:host": func(x stranger) {
		page := x.get(framedByOther(x.provenID))
		x.isTheirs(page, 200)
		Lacks(x.t, page.Header.Get("Content-Security-Policy"), "other.example")
	},
	"GET /embed/:id/:scheme/:host/status":    func(x stranger) { x.get(framedByOther(x.signupID) + "/status").Want(404) },
	"POST /embed/:id/:scheme/:host/code":     func(x stranger) { x.post(framedByOther(x.id())+"/code", "code", x.mail.Code).Says(404) },
	"POST /embed/:id/:scheme/:host/resend":   func(x stranger) { x.post(framedByOther(x.id()) + "/resend").Says(404) },
	"POST /embed/:id/:scheme/:host/language": func(x stranger) { x.post(framedByOther(x.id())+"/language", "language", "de").Says(404) },
}

// triesWithTheirLink are open to whoever holds the link. They act in the link's app, and leave the other's records as they were.
var triesWithTheirLink = []struct {
	route string
	try   func(stranger)
}{
	{"GET /verify/*", func(x stranger) { x.isTheirs(x.get("/verify/"+x.mail.Token()), 200) }},
	{"POST /verify/:token/resend", func(x stranger) { x.isTheirs(x.post("/verify/"+x.mail.Token()+"/resend"), 200) }},
	{"POST /verify/:token/waiting/code", func(x stranger) {
		x.isTheirs(x.post("/verify/"+x.mail.Token()+"/waiting/code", "code", OtherThan(x.mail.Code)), 400)
	}},
	{"POST /verify/*", func(x stranger) { x.isTheirs(x.post("/verify/"+x.mail.Token()), 200) }},
	{"POST /decline/*", func(x stranger) { x.isTheirs(x.post("/decline/"+x.signupMail.Token()), 200) }},
	{"POST /decline/:token/erase", func(x stranger) {
		x.isTheirs(x.post("/decline/"+x.signupMail.Token()+"/erase", "email", x.signupMail.To), 200)
	}},
	{"POST /account/signout", func(x stranger) { x.post("/account/signout").Says(200, otherBrand) }},
}

// recordsOf is all of an app's rows that a request can change.
const recordsOf = `SELECT (SELECT array_agg(u::text ORDER BY id) FROM users u WHERE app_id = $1),
	(SELECT array_agg(v::text ORDER BY id) FROM verifications v WHERE app_id = $1),
	(SELECT array_agg(t::text ORDER BY id) FROM email_verification_tokens t WHERE app_id = $1),
	(SELECT count(*) FROM verification_commands c LEFT JOIN command_replays p ON p.command_id = c.id WHERE app_id = $1),
	(SELECT count(*) FROM token_uses s JOIN verifications v ON v.id = s.verification_id WHERE app_id = $1),
	(SELECT array_agg(r::text) FROM results r JOIN verifications v ON v.id = r.verification_id WHERE app_id = $1)`

func newStranger(t *testing.T, s *Site) stranger {
	s.Set("product_name="+theirBrand, "return_urls=https://original.example/done")
	x := stranger{API: s.AddApp("other"), t: t, browser: s.Visitor()}
	x.receipt = s.Post(CreatePath, "their key", Fields{"user_id": "1", "email": "bo@example.com"}).Want(201)
	x.mail = s.Relay.Await("bo@example.com", 1)
	x.signupID = strings.TrimPrefix(s.Visitor().SignUp(ana).URL.Path, "/verifications/")
	x.signupMail = s.Relay.Await(ana, 1)
	proven, mail := s.BeginIn(s.API, "2", "cy@example.com", "return_url", "https://original.example/done")
	x.provenID, x.result = proven.Get("verification_id"), s.Visitor().Follow(mail).URL.Query().Get("result")
	x.cursor = s.Read(CreatePath + "?limit=1").Get("next_cursor")
	x.ownSignup = x.browser.SignUpFrom("app=other", ana).URL.Path
	s.Settle()
	return x
}

func TestNoRouteLetsOneAppReachAnothersRecords(t *testing.T) {
	s := ParallelSite(t)
	x := newStranger(t, s)
	theirs := s.DB.Rows(recordsOf, 1)
	tried := map[string]bool{}
	for route, try := range triesThatChangeNothing {
		try(x)
		tried[route] = true
		Equal(t, "the default app's records after "+route, s.DB.Rows(recordsOf, 1), theirs)
	}
	s.Post("/v1/results/redeem", "k", Fields{"result": x.result}).Want(200)

	own := s.DB.Rows(recordsOf, 2)
	for _, c := range triesWithTheirLink {
		c.try(x)
		tried[c.route] = true
		Equal(t, "the other app's records after "+c.route, s.DB.Rows(recordsOf, 2), own)
	}
	for _, route := range publicRoutes(t, s) {
		Equal(t, "whether "+route+" was tried", tried[route], true)
	}
}

func publicRoutes(t *testing.T, s *Site) (routes []string) {
	variables := map[string]string{}
	for _, variable := range s.Variables {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	config := Must(server.ReadConfig(func(name string) string { return variables[name] }, server.WebRole))(t)
	n := Must(server.Open(t.Context(), config))(t)
	defer n.Close()
	for _, route := range n.PublicApp(server.Extras{}).GetRoutes(true) {
		if route.Method != fiber.MethodHead && !strings.HasPrefix(route.Path, "/admin") {
			routes = append(routes, route.Method+" "+route.Path)
		}
	}
	Equal(t, "whether there are routes", len(routes) > 30, true)
	return routes
}
