package captcha

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyAPassOnOurHostCounts(t *testing.T) {
	const ourSecret = "our-secret"
	passedOn := func(hostname string) string { return fmt.Sprintf(`{"success": true, "hostname": %q}`, hostname) }
	refused := func(code string) string { return fmt.Sprintf(`{"success": false, "error-codes": [%q]}`, code) }
	for name, c := range map[string]struct {
		provider, secret, token string
		status                  int
		body                    string
		want                    Outcome
	}{
		"our host":                   {body: passedOn("Verify.Example.org"), want: Passed},
		"another host":               {body: passedOn("other.example.org"), want: WrongHostname},
		"no host":                    {body: `{"success": true}`, want: WrongHostname},
		"a host withheld":            {provider: "hcaptcha", body: passedOn("not-provided"), want: Passed},
		"Turnstile withholds none":   {body: passedOn("not-provided"), want: WrongHostname},
		"a test host, real secret":   {body: passedOn("example.com"), want: WrongHostname},
		"Turnstile's test secret":    {secret: providers[0].testSecrets[0], body: passedOn("example.com"), want: Passed},
		"hCaptcha's test secret":     {provider: "hcaptcha", secret: providers[1].testSecrets[0], body: passedOn("dummy-key-pass"), want: Passed},
		"an invalid token":           {status: 400, body: refused("invalid-input-response"), want: Failed},
		"an overlong token":          {token: strings.Repeat("x", 3000), body: refused("bad-request"), want: Failed},
		"a spent token":              {body: refused("timeout-or-duplicate"), want: Spent},
		"a wrong secret":             {status: 400, body: refused("invalid-input-secret"), want: Unavailable},
		"junk that has our secret":   {body: "<p>" + ourSecret, want: Unavailable},
		"JSON with no verdict":       {body: `{}`, want: Unavailable},
		"a pass with the status 500": {status: 500, body: passedOn("verify.example.org"), want: Unavailable},
		"too many requests":          {status: 429, body: `{"success": false}`, want: Unavailable},
		"a redirect":                 {status: 307, want: Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if request.URL.Path != "/" {
					t.Error("the redirect was followed")
				}
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(cmp.Or(c.status, http.StatusOK))
				fmt.Fprint(w, c.body)
			}))
			defer server.Close()
			provider, _ := ParseProvider(cmp.Or(c.provider, "turnstile"))
			verifier := New(provider, "site", cmp.Or(c.secret, ourSecret), server.URL)

			got, err := verifier.Verify(t.Context(), cmp.Or(c.token, "token"), netip.Addr{}, []string{"verify.example.org"})

			isForOperator := c.want == Unavailable || c.want == WrongHostname
			if got != c.want || (err != nil) != isForOperator || strings.Contains(fmt.Sprint(err), ourSecret) {
				t.Errorf("got %s and the error %v, want %s", got, err, c.want)
			}
		})
	}
}
