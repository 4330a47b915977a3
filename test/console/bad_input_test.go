package console

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestNoInputGivesAServerError(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_RATE=100000", "COUNTERFOIL_MAILGUN_SIGNING_KEY=k")
	s.Loose = true
	receipt, mail := s.Begin("1", ana)
	owner, id := s.Operator("owner"), receipt.Get("verification_id")
	fields := strings.Fields(`email request_key return_url state locale code verification_id q before from to address reason verification days done next
		version base note name scope role operator url endpoint person language product_name cooldown accent
		token result continue_url refused verified client_ip user_id password current zone page stamp form outcome actor action
		wording wording_file wording_loaded message.help stylesheet mail_layout_file sample_page sample_mail
		sample_purpose sample_methods sample_description`)
	paths := strings.Fields(`/signup /verifications/:id /verifications/:id/status /verifications/:id/code /verifications/:id/correct /verification-email/resend
		/verify/:token /verify/:token/resend /decline/:token /brand.css /static/:name /verifications/:id/continue /verify/:token/outcome
		/verify/:token/waiting /verify/:token/waiting/status /verify/:token/waiting/code /decline/:token/erase /decline/:token/erased
		/language /verifications/:id/language /verify/:token/language /theme.css /verify/sample
		/account /account/erase /account/erase/:id /admin/login /admin/login/code /admin/login/sso/callback`)
	for _, route := range consoleRoutes() {
		if route.Path != "/admin/logout" && !slices.Contains(paths, route.Path) {
			paths = append(paths, route.Path)
		}
	}
	for _, bad := range []string{"\x00", "\xff\xfe", "a\r\nBcc: b", "-99999999999999999999", "9999999999", "%", "0000-01-01", strings.Repeat("é", 60)} {
		for _, path := range paths {
			// With a real id and a real key, so that the bad fields get past the first check.
			for _, real := range []bool{false, true} {
				form, parameter := url.Values{}, url.PathEscape(bad)
				for _, name := range fields {
					form.Set(name, bad)
				}
				if real {
					parameter = id
					form.Set("reason", "r")
					form.Set("request_key", rand.Text())
					form.Del("before")
				}
				target := routeParameter.ReplaceAllString(path, parameter)
				for _, page := range []Page{owner.Open(target + "?" + form.Encode()), owner.Do("POST", target, form)} {
					Equal(t, fmt.Sprintf("no fault at %s with %q", path, bad), page.Status < 500, true)
				}
			}
		}
		for path, body := range map[string]Fields{
			CreatePath: {"user_id": bad, "email": ana, "locale": bad, "state": bad}, CreatePath + "/confirm": {"verification_id": bad, "code": mail.Code},
			RedeemPath: {"result": bad}, "/v1/bounces": nil, "/v1/bounces/mailgun": nil, CreatePath + "/" + url.PathEscape(bad) + "/resend": nil,
		} {
			for _, raw := range []string{body.String(), bad, `{"token":"` + bad + `"}`} {
				Equal(t, "no fault at "+path, s.Call("POST", path, raw, "Idempotency-Key", rand.Text(), "Content-Type", "multipart/form-data").Status < 500, true)
			}
		}
		for _, path := range []string{"/v1/users/", "/v1/commands/", "/v1/diagnosis?q=", "/v1/diagnosis?q=1&zone=", CreatePath + "/"} {
			Equal(t, "no fault at "+path, s.Read(path+url.PathEscape(bad)).Status < 500, true)
		}
	}
}
