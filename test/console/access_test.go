package console

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"github.com/oauth2-proxy/mockoidc"

	"counterfoil/internal/auth/session"
	. "counterfoil/test/bed"
	"counterfoil/web/admin"
)

// mayUse names the roles besides owner. A route that is missing here fails the test.
var mayUse = map[string]string{
	"GET /": "support product", "GET /password": "support product", "POST /password": "support product", "POST /logout": "support product",
	"GET /second-factor": "support product", "GET /second-factor/qr.png": "support product", "POST /second-factor": "support product",
	"POST /second-factor/recovery-codes": "support product", "POST /second-factor/remove": "support product",

	"GET /search": "support", "GET /people/:id": "support", "GET /people/:id/export": "support",
	"GET /mails/:id": "support", "GET /receipts": "support", "GET /receipts.csv": "support",
	"GET /commands": "support", "GET /tokens": "support", "GET /blocks": "support", "POST /blocks/:hash/lift": "support",
	"GET /mails/:id/html": "support", "GET /mails": "support", "POST /blocks": "support", "POST /blocks/recent": "support",
	"POST /verifications/:id/resend": "support", "POST /verifications/:id/revoke": "support",
	"GET /mails/resend": "support", "POST /mails/resend": "support", "GET /tasks": "support", "GET /tasks/:id": "support",

	"GET /settings": "product", "POST /settings": "product", "GET /settings/branding": "product", "POST /settings/branding": "product",
	"GET /settings/wording": "product", "POST /settings/wording": "product", "GET /settings/export": "product",
	"GET /settings/sample-page": "product", "GET /settings/sample-mail": "product",
	"GET /settings/history": "product", "POST /settings/rollback": "product", "POST /settings/undo": "product",
	"GET /settings/experiments": "product", "POST /settings/experiments/stop": "product", "GET /counts.csv": "support product",

	"POST /verifications/:id/verify": "", "POST /people/:id/erase": "", "GET /audit": "", "GET /audit.csv": "",
	"GET /mails/cancel": "", "POST /mails/cancel": "",
	"POST /operators/role": "", "POST /operators/reset-second-factor": "", "POST /operators/reset-sso": "",
	"GET /operators": "", "POST /operators": "", "POST /operators/password": "", "POST /operators/remove": "",
	"GET /api-keys": "", "POST /api-keys": "", "POST /api-keys/:id/revoke": "",
	"GET /webhooks": "", "POST /webhooks": "", "POST /webhooks/enable": "", "POST /webhooks/remove": "",
	"GET /apps": "", "POST /apps": "", "POST /apps/rename": "", "POST /apps/close": "", "POST /apps/reopen": "",
	"POST /webhooks/rotate": "", "POST /webhooks/move": "",
	"POST /webhooks/events": "", "POST /webhooks/replay": "", "POST /webhooks/messages/:id/replay": "",
}

func consoleRoutes() (routes []fiber.Route) {
	app := fiber.New()
	admin.New(admin.Config{Origin: "http://localhost", Sessions: session.NewStore(nil, "")}).Register(app)
	for _, route := range app.GetRoutes(true) {
		if route.Method != fiber.MethodHead && !strings.HasPrefix(route.Path, LoginPath) {
			routes = append(routes, route)
		}
	}
	return routes
}

var routeParameter = regexp.MustCompile(`:\w+`)

func TestEveryConsoleRouteChecksTheRole(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	Equal(t, "routes", len(consoleRoutes()), len(mayUse))
	for _, role := range []string{"nobody", "support", "product", "owner"} {
		operator := s.Visitor()
		for _, route := range consoleRoutes() {
			name := route.Method + " " + strings.TrimPrefix(route.Path, "/admin")
			roles, listed := mayUse[name]
			Equal(t, "listed: "+name, listed, true)
			if role != "nobody" && operator.Cookie("counterfoil_admin") == "" {
				operator = s.Operator(role)
			}
			page := operator.Do(route.Method, routeParameter.ReplaceAllString(route.Path, uuid.NewString()), url.Values{})
			got := fmt.Sprintf("refused=%t to sign-in=%t fault=%t", page.Status == 403, page.URL.Path == LoginPath, page.Status >= 500)
			allowed := role == "owner" || strings.Contains(roles, role)
			Equal(t, role+" "+name, got, fmt.Sprintf("refused=%t to sign-in=%t fault=false", role != "nobody" && !allowed, role == "nobody" || name == "POST /logout"))
			if role == "product" || role == "nobody" {
				Lacks(t, page.Body, ana)
			}
		}
	}
}

func TestRemovalAndANewPasswordEndSessionsAtOnce(t *testing.T) {
	s := ParallelSite(t)
	owner, support, product, elsewhere := s.Operator("owner"), s.Operator("support"), s.Operator("product"), s.Operator("product")
	operators := owner.Open("/admin/operators")
	operators.Submit("/remove", "operator", "support@example.com").Says(200, "Removed")
	Equal(t, "the removed operator", support.Open("/admin/receipts").URL.Path, LoginPath)
	operators.Submit("/remove", "operator", "owner@example.com").Says(409, "last owner")

	form := product.Open("/admin/password")
	form.Submit("/password", "current", "wrong", "password", "a new password").Says(422, "current password is wrong")
	form.Submit("/password", "current", Password, "password", "short").Says(422, "10 to 256")
	form.Submit("/password", "current", Password, "password", "a new password").Says(200, "was changed")
	Equal(t, "the other browser", elsewhere.Open("/admin").URL.Path, LoginPath)

	operators.Submit("/admin/operators", "email", "New@Example.com", "role", "owner", "password", Password).Says(200, "new@example.com")
	removals := AtOnce(2, func(i int) Ran { return s.Try("", "operators", "remove", []string{"new", "owner"}[i]+"@example.com") })
	Equal(t, "refused removals", removals[0].Status+removals[1].Status, 1)
	s.DB.Expect("1", "SELECT count(*) FROM operators WHERE role = 'owner' AND password_hash LIKE '$argon2id$%'")
}

func TestSignInIsThrottledAcrossNodes(t *testing.T) {
	s := ParallelSite(t)
	nodes := []*Node{s.Node, s.Another()}
	for i := range 10 {
		nodes[i%2].Visitor().SignIn("owner@example.com", "wrong").Says(401, "address or the password is wrong")
	}
	Equal(t, "Retry-After", s.Visitor().SignIn("Owner@example.com", Password).Says(429).Header.Get("Retry-After"), "900")
	s.Operator("support")
	Equal(t, "a new password", s.Try("\ufeffanother password\r\n", "operators", "password", "owner@example.com").Status, 0)

	visitor := s.Visitor()
	arrived := visitor.Open("/admin/receipts?state=sent").Submit(LoginPath, "email", " OWNER@example.com", "password", "another password")
	Equal(t, "the page after sign-in", arrived.URL.RequestURI(), "/admin/receipts?state=sent")
	arrived = visitor.Open(LoginPath+"?next=//other.example/").Submit(LoginPath, "email", "support@example.com", "password", Password)
	Equal(t, "the page after a foreign next", arrived.URL.String(), s.URL+"/admin")
}

func TestConsoleCanHaveAListenerOfItsOwn(t *testing.T) {
	address := FreeAddress(t)
	s := ParallelSite(t, "COUNTERFOIL_ADMIN_LISTEN="+address)
	s.Visitor().Open(LoginPath).Says(404)
	private := NewAPI(t, "http://"+address, s.Key)
	private.Operator("owner").Open("/signup").Want(404)
	private.Visitor().Open("/static/site.css").Want(200)
}

func TestAPIKeyMadeInTheConsoleWorksAndIsNotInTheList(t *testing.T) {
	s := ParallelSite(t)
	page := s.Operator("owner").Open("/admin/api-keys").Submit("/admin/api-keys", "name", "shop")
	client := NewAPI(t, s.URL, regexp.MustCompile(`cfk_\w+`).FindString(page.Body))
	client.Create("1", ana).Want(201)
	Lacks(t, s.Operator("owner").Open("/admin/api-keys").Body, client.Key)
	page.Submit("/revoke", "reason", "leaked").Says(200, "Revoked")
	client.Read("/v1/users/1").Want(401)
}

func TestSingleSignOnAdmitsOnlyExistingOperators(t *testing.T) {
	provider := Must(mockoidc.Run())(t)
	t.Cleanup(func() { _ = provider.Shutdown() })
	s := ParallelSite(t,
		"COUNTERFOIL_OIDC_ISSUER="+provider.Issuer(),
		"COUNTERFOIL_OIDC_CLIENT_ID="+provider.ClientID,
		"COUNTERFOIL_OIDC_CLIENT_SECRET="+provider.ClientSecret)
	callbackFor := func(browser *Visitor, email string, verified bool) string {
		provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: email, EmailVerified: verified})
		authorize := browser.Open(browser.Open(LoginPath).Link("sso")).URL
		Equal(t, "PKCE", authorize.Query().Get("code_challenge_method"), "S256")
		return browser.Open(authorize.String()).URL.String()
	}
	browser := s.Visitor()
	browser.Open(callbackFor(browser, "stranger@example.com", true)).Says(403, "No operator has your address")
	browser.Open(callbackFor(browser, "support@example.com", false)).Says(401, "verified")
	callback := callbackFor(browser, "Support@example.com", true)
	s.Visitor().Open(callback).Says(401, "another browser")
	browser.Open(callback).Says(200, "Overview", "support@example.com")
	s.DB.Expect("3", "SELECT count(*) FROM operators")
}
