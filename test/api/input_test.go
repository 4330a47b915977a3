package api

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestLimitsRefuseByName(t *testing.T) {
	s := ParallelSite(t)
	big := strings.Repeat("a", 70<<10)
	s.Create("1", big).Want(413, "code=body_too_large")
	s.Visitor().SignUp(big).Says(413, "too long", "64 KiB")
	s.Call("POST", CreatePath, "{}", "Content-Encoding", "gzip").Want(415, "code=unsupported_encoding")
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
	s := ParallelSite(t)
	s.Loose = true
	post := func(body string, headers ...string) Response {
		return s.Call("POST", CreatePath, body, append(headers, "Idempotency-Key", "k")...)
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
