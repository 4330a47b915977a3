package test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestLimitsRefuseByName(t *testing.T) {
	s := newSite(t)
	big := strings.Repeat("a", 70<<10)
	s.Create("1", big).Want(413, "code=body_too_large")
	s.Visitor().SignUp(big).Says(413, "too long", "64 KiB")
	s.Call("POST", createPath, "{}", "Content-Encoding", "gzip").Want(415, "code=unsupported_encoding")
	s.Create(big[:256], ana).Want(422, "code=invalid_user_id")
	s.Create("1", ana, "state", big[:1025]).Want(422, "code=invalid_field")
	s.Visitor("Cookie", "neighbour="+big[:8000]).Open("/signup").Says(200)
	manyCookies := strings.Repeat("a=b; ", 400)
	for _, refused := range []Page{
		s.Visitor("Cookie", "neighbour="+big[:16<<10]).Open("/signup"),
		s.Visitor().Open("/signup?x=" + big[:17<<10]),
		s.Visitor("Cookie", "neighbour="+big[:16<<10]).Do("POST", "/verifications/1/code", nil),
		s.Visitor("Cookie", manyCookies).Do("POST", "/verifications/1/code", nil),
		s.Visitor("Cookie", manyCookies).Open("/admin/login"),
	} {
		Equal(t, "the status", refused.Status, 431)
		Contains(t, refused.Body, `"code":"headers_too_large"`, "The URL and the headers have at most 16 KiB", "delete this site's cookies")
	}
	s.Call("GET", "/v1/users/1", "", "Cookie", manyCookies).Want(431, "code=headers_too_large")
	s.Call("GET", "/v1/users/1", "", "Cookie", "neighbour="+big[:16<<10]).Want(431, "code=headers_too_large")

	socket := Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://")))(t)
	defer socket.Close()
	Must(fmt.Fprint(socket, "POST /v1/bounces HTTP/1.1\r\nHost: x\r\nContent-Length: 999999999\r\n\r\n"))(t)
	Contains(t, string(Must(io.ReadAll(socket))(t)), "413", "body_too_large")
}

func TestBodiesAreReadAsProgramsWriteThem(t *testing.T) {
	s := newSite(t)
	s.Loose = true
	post := func(body string, headers ...string) Response {
		return s.Call("POST", createPath, body, append(headers, "Idempotency-Key", "k")...)
	}
	first := post(`{"user_id":12345678901234567890,"email":"ana@example.com"}`).Want(201)
	fromNotepad := "\ufeff{\r\n\"user_id\":\"12345678901234567890\",\"email\":\"ana@example.com\",\"locale\":null}\r\n"
	Equal(t, "a mark and line ends", post(fromNotepad, "Content-Type", "text/plain").Body, first.Body)
	for body, cause := range map[string]string{
		`{"user_id":1,"email":5}`: "email must be a string", `{"user_id":1,"returnUrl":"x"}`: "returnUrl", `[]`: "JSON object",
		`{"user_id":1} {}`: "more follows", `{"user_id":1`: "EOF", `user_id=1`: "JSON", strings.Repeat("[", 20000): "depth",
	} {
		Contains(t, post(body).Want(400, "code=invalid_body").Get("detail"), cause)
	}
	for _, id := range []string{"1.5", "1e3", "true", "null", `""`, `"a\u0000"`, "{}"} {
		post(`{"email":"ana@example.com","user_id":`+id+`}`).Want(422, "code=invalid_user_id")
	}
}

func TestNoInputGivesAServerError(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_PUBLIC_RATE=100000", "COUNTERFOIL_MAILGUN_SIGNING_KEY=k")
	s.Loose = true
	receipt, mail := s.Begin("1", ana)
	owner, id := s.Operator("owner"), receipt.Get("verification_id")
	fields := strings.Fields(`email request_key return_url state locale code verification_id q before from to address reason verification days done next
		version base note name scope role operator url endpoint person language product_name cooldown accent
		token result continue_url refused verified client_ip user_id password current zone page stamp form outcome actor action
		wording wording_file wording_loaded message.help stylesheet mail_layout_file sample_page sample_mail`)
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
			createPath: {"user_id": bad, "email": ana, "locale": bad, "state": bad}, createPath + "/confirm": {"verification_id": bad, "code": mail.Code},
			redeemPath: {"result": bad}, "/v1/bounces": nil, "/v1/bounces/mailgun": nil, createPath + "/" + url.PathEscape(bad) + "/resend": nil,
		} {
			for _, raw := range []string{body.String(), bad, `{"token":"` + bad + `"}`} {
				Equal(t, "no fault at "+path, s.Call("POST", path, raw, "Idempotency-Key", rand.Text(), "Content-Type", "multipart/form-data").Status < 500, true)
			}
		}
		for _, path := range []string{"/v1/users/", "/v1/commands/", "/v1/diagnosis?q=", "/v1/diagnosis?q=1&zone=", createPath + "/"} {
			Equal(t, "no fault at "+path, s.Read(path+url.PathEscape(bad)).Status < 500, true)
		}
	}
}
