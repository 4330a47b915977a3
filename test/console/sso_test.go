package console

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	. "counterfoil/test/bed"
)

// claims are those of an ID token or of UserInfo. Providers disagree on their types.
type claims map[string]any

// identityProvider signs in whoever comes, and says of them what the test has told it to.
type identityProvider struct {
	*httptest.Server
	key *rsa.PrivateKey

	mu       sync.Mutex
	token    claims
	userInfo claims
}

func newIdentityProvider(t *testing.T) *identityProvider {
	t.Helper()
	p := &identityProvider{key: Must(rsa.GenerateKey(rand.Reader, 2048))(t)}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	routes := http.NewServeMux()
	routes.Handle("/keys", keys)
	routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		writeClaims(w, claims{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
			"userinfo_endpoint": p.URL + "/userinfo", "jwks_uri": p.URL + "/keys",
		})
	})
	routes.HandleFunc("/token", p.serveToken)
	routes.HandleFunc("/userinfo", p.serveUserInfo)
	p.Server = httptest.NewServer(routes)
	t.Cleanup(p.Close)
	return p
}

func writeClaims(w http.ResponseWriter, body claims) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

// serveToken takes the nonce as its code, which saves remembering it.
func (p *identityProvider) serveToken(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := claims{"iss": p.URL, "aud": "counterfoil", "sub": "1", "nonce": r.FormValue("code"), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, p.token)
	payload, _ := json.Marshal(all)
	writeClaims(w, claims{"access_token": "access", "token_type": "Bearer", "id_token": oidctest.SignIDToken(p.key, "1", oidc.RS256, string(payload))})
}

func (p *identityProvider) serveUserInfo(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.userInfo == nil {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	writeClaims(w, p.userInfo)
}

func (p *identityProvider) variables(more ...string) []string {
	return append(more, "COUNTERFOIL_OIDC_ISSUER="+p.URL, "COUNTERFOIL_OIDC_CLIENT_ID=counterfoil")
}

// signIn goes from a page, by way of the sign-in page and the provider, to wherever that ends.
func (p *identityProvider) signIn(browser *Visitor, from string, token, userInfo claims) Page {
	p.mu.Lock()
	p.token, p.userInfo = token, userInfo
	p.mu.Unlock()
	asked := browser.Open(browser.Open(from).Link("sso")).URL.Query()
	return browser.Open(asked.Get("redirect_uri") + "?" + url.Values{"state": {asked.Get("state")}, "code": {asked.Get("nonce")}}.Encode())
}

const agentEmail = "support@example.com"

func TestSingleSignOnTakesEachProvidersWordForAVerifiedAddress(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	vouched := claims{"sub": "1", "email": agentEmail, "email_verified": true}
	for name, c := range map[string]struct {
		token, userInfo claims
		status          int
		says            string
	}{
		"a full token":                 {vouched, nil, 200, "Receipts"},
		"true as a string":             {claims{"email": agentEmail, "email_verified": "true"}, nil, 200, "Receipts"},
		"Okta's thin token":            {claims{"email": agentEmail}, vouched, 200, "Receipts"},
		"a token with no address":      {claims{}, claims{"sub": "1", "email": agentEmail, "email_verified": "true"}, 200, "Receipts"},
		"Entra with xms_edov":          {claims{"email": agentEmail, "xms_edov": true}, nil, 200, "Receipts"},
		"Entra without it":             {claims{"email": agentEmail}, claims{"sub": "1", "email": agentEmail}, 401, "xms_edov"},
		"Entra with a foreign domain":  {claims{"email": agentEmail, "xms_edov": false}, vouched, 401, "verified"},
		"false as a string":            {claims{"email": agentEmail, "email_verified": "false"}, vouched, 401, "verified"},
		"UserInfo about someone else":  {claims{"sub": "2", "email": agentEmail}, vouched, 401, "did not confirm"},
		"another address in UserInfo":  {claims{"email": agentEmail}, claims{"sub": "1", "email": ana, "email_verified": true}, 403, "No operator"},
		"UserInfo that fails":          {claims{"email": agentEmail}, nil, 503, "can't be reached"},
		"a user name and nothing else": {claims{"preferred_username": agentEmail}, claims{"sub": "1"}, 401, "verified"},
	} {
		t.Log(name)
		provider.signIn(s.Visitor(), "/admin/receipts", c.token, c.userInfo).Says(c.status, c.says)
	}
	s.DB.Expect("sign_in 5, sign_in_failed 6", "SELECT action, sum(times) FROM audit_log WHERE action ~ 'sign_in' GROUP BY 1 ORDER BY 1")
}

func TestAProviderThatIsAwayHasRefusedNobody(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	vouched := claims{"email": agentEmail, "email_verified": true}
	provider.signIn(s.Visitor(), "/admin/receipts", vouched, nil).Says(200, "Receipts")

	browser := s.Visitor()
	asked := browser.Open(browser.Open(LoginPath).Link("sso")).URL.Query()
	provider.Close()

	browser.Open(asked.Get("redirect_uri")+"?code=c&state="+asked.Get("state")).Says(503, "can't be reached")
	s.DB.Expect("0", "SELECT count(*) FROM audit_log WHERE action = 'sign_in_failed'")
}

func TestWithPasswordsOffSingleSignOnIsTheOnlyWayIn(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t)
	byPassword := s.Operator("owner")
	s.Stop(syscall.SIGTERM)
	Contains(t, Run(t, Binary(t), append(s.Variables, "COUNTERFOIL_PASSWORD_LOGIN=off"), "", "serve").Stderr, "COUNTERFOIL_OIDC_ISSUER")
	s.Variables = append(s.Variables, provider.variables("COUNTERFOIL_PASSWORD_LOGIN=off", "COUNTERFOIL_REQUIRE_SECOND_FACTOR=true")...)
	s.Start()

	Lacks(t, byPassword.Open("/admin").Says(200, "single sign-on").Body, `type="password"`)
	s.Visitor().Do("POST", LoginPath, url.Values{"email": {"owner@example.com"}, "password": {Password}}).Says(403, "turned off")

	s.Command("operators", "add", "new@example.com", "--role", "owner")
	operators := provider.signIn(s.Visitor(), "/admin/operators", claims{"email": "new@example.com", "email_verified": true}, nil)
	Lacks(t, operators.Says(200, "Add an operator").Body, `type="password"`)
	operators.Submit("/admin/operators", "email", "next@example.com").Says(200, "Added")

	// An operator with no password has no empty one.
	again := s.Another("COUNTERFOIL_PASSWORD_LOGIN=on")
	again.Visitor().SignIn("next@example.com", "").Says(401)
}

func agentWithSubject(subject string) claims {
	return claims{"sub": subject, "email": agentEmail, "email_verified": true}
}

func TestSingleSignOnAdmitsOnlyTheProviderAccountThatSignedInFirst(t *testing.T) {
	provider, otherProvider := newIdentityProvider(t), newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	provider.signIn(s.Visitor(), "/admin", agentWithSubject(""), nil).Says(401, "did not confirm")
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("first"), nil).Says(200, "Overview")
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("First"), nil).Says(403, "another account", "Ask an owner")
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("first"), nil).Says(200, "Overview")

	s.Stop(syscall.SIGTERM)
	s.Start(otherProvider.variables()...)
	otherProvider.signIn(s.Visitor(), "/admin", agentWithSubject("first"), nil).Says(403, "another account")
	s.DB.Expect("2", "SELECT sum(times) FROM audit_log WHERE action = 'sign_in_failed' AND actor = $1", agentEmail)
}

func TestResettingSingleSignOnSignsTheOldAccountOutAndBindsTheNext(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	old := s.Visitor()
	provider.signIn(old, "/admin", agentWithSubject("first"), nil).Says(200, "Overview")

	s.Command("operators", "reset-sso", "Support@example.com")
	Equal(t, "the old account's browser", old.Open("/admin").URL.Path, LoginPath)
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("second"), nil).Says(200, "Overview")
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("first"), nil).Says(403, "another account")

	s.Operator("owner").Open(operatorsPath).Submit("/reset-sso", "reason", "new account").Says(200, "was reset")
	provider.signIn(s.Visitor(), "/admin", agentWithSubject("third"), nil).Says(200, "Overview")
	s.DB.Expect("command line, owner@example.com", "SELECT actor FROM audit_log WHERE action = 'sso_reset' AND subject = $1 ORDER BY created_at", agentEmail)
	Contains(t, s.Try("", "operators", "reset-sso", ana).Stderr, "No operator")
}
