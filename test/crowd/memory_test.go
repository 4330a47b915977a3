package crowd

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	// memoryCap is the small node of docs/reference/security.md, in MiB.
	memoryCap = 512
	form      = "Content-Type: application/x-www-form-urlencoded\r\n"
)

// cappedSite doesn't run beside other tests, as its sockets and its load would starve them.
func cappedSite(t *testing.T) *Site {
	t.Helper()
	s := Plan(t, NewDatabase(t), "COUNTERFOIL_PUBLIC_RATE=1000000", "COUNTERFOIL_MAILGUN_SIGNING_KEY=k")
	s.CapMemory(memoryCap)
	s.Start()
	return s
}

// head is a request's line and headers. Each of the further headers ends in CRLF.
func head(methodAndPath, headers string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: x\r\n%sContent-Length: %d\r\n\r\n", methodAndPath, headers, length)
}

// begin sends some or all of a request, and leaves the connection open until the test ends.
func begin(t *testing.T, s *Site, raw string) net.Conn {
	conn := Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://")))(t)
	t.Cleanup(func() { _ = conn.Close() })
	Check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, _ = io.WriteString(conn, raw) // the node may refuse before it has read all
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	Check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestRequestsPastEachLimitAreRefusedOnASmallNode(t *testing.T) {
	s := cappedSite(t)
	fields := func(size int) string { return strings.Repeat("a&", size/2) }
	chunked := func(path, body string) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: x\r\n%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", path, form, len(body), body)
	}
	languages := strings.Repeat("x-a,", 15_000)
	for _, refused := range []struct {
		what    string
		request string
		status  int
	}{
		{"a large form", head("POST /signup", form, 1e6) + fields(1e6), 413},
		{"a large sign-in", head("POST /admin/login", form, 1e6) + fields(1e6), 413},
		{"a large form for no route", head("POST /nowhere", form, 1e6) + fields(1e6), 404},
		{"a large form in chunks", chunked("/signup", fields(1e6)), 413},
		{"a form of many fields", head("POST /signup", form, 60_000) + fields(60_000), 413},
		{"a small form of many fields", head("POST /signup", form, 8000) + fields(8000), 413},
		{"a large report", head("POST /v1/bounces/mailgun", "", 1<<20+2) + fields(1<<20+2), 413},
		{"a large report in chunks", chunked("/v1/bounces/mailgun", fields(1<<20+2)), 413},
		{"a report with no key", head("POST /v1/bounces", "", 1e6) + fields(1e6), 401},
		{"a long URL", head("GET /signup?"+strings.Repeat("a", 17<<10), "", 0), 431},
		{"a query of many fields", head("GET /signup?"+fields(15_000), "", 0), 431},
		{"many cookies", head("GET /signup", "Cookie: "+strings.Repeat("a=;", 5000)+"\r\n", 0), 431},
		{"many headers", head("GET /signup", strings.Repeat("a:\r\n", 3500), 0), 431},
		{"many languages", head("POST /signup", form, len(languages)+7) + "locale=" + languages, 303},
	} {
		for _, status := range AtOnce(64, func(int) int { return statusOn(t, begin(t, s, refused.request)) }) {
			// Large bodies that come together may find no room, which is a refusal too.
			if status != http.StatusServiceUnavailable || len(refused.request) < 1e6 {
				Equal(t, refused.what, status, refused.status)
			}
		}
		Equal(t, refused.what+" alone", statusOn(t, begin(t, s, refused.request)), refused.status)
	}
	strangerVerifies(s)
	t.Logf("peak RSS: %.0f MiB", s.PeakRSS())
}

func TestUnfinishedRequestsLeaveRoomOnASmallNode(t *testing.T) {
	padding := "Padding: " + strings.Repeat("a", 15_000) + "\r\n"
	for _, crowd := range []struct {
		name        string
		connections int
		request     string
	}{
		{"reports", 1000, head("POST /v1/bounces/mailgun", "", 1<<20) + strings.Repeat("a", 1<<20-1)},
		{"forms", 3000, head("POST /signup", form+padding, 64<<10) + strings.Repeat("a", 64<<10-1)},
		{"small forms with many headers", 3000, head("POST /signup", strings.Repeat("a:\r\n", 3500), 100)},
		{"headers", 6000, "GET /signup HTTP/1.1\r\n" + padding},
		{"nothing", 6000, ""},
	} {
		t.Run(crowd.name, func(t *testing.T) {
			s := cappedSite(t)
			AtOnce(50, func(int) bool {
				for range crowd.connections / 50 {
					begin(t, s, crowd.request)
				}
				return true
			})

			strangerVerifies(s)
			// A large body needs room too. It may be told to come again, as providers do.
			Eventually(t, "a report to be read", func() bool {
				return s.Call("POST", "/v1/bounces/mailgun", `{"padding":"`+strings.Repeat("a", 500_000)+`"}`).Status == 401
			})
			t.Logf("peak RSS: %.0f MiB", s.PeakRSS())
		})
	}
}

// keepUp has that many clients repeat something until the test ends, or for a minute.
func keepUp(t *testing.T, clients int, repeat func(ctx context.Context)) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	t.Cleanup(func() { stop(); running.Wait() })
	for range clients {
		running.Go(func() {
			for ctx.Err() == nil {
				repeat(ctx)
			}
		})
	}
}

func TestBusyClientsWithNoKeyCannotKeepEveryConnection(t *testing.T) {
	s := cappedSite(t)
	var answers atomic.Int32
	keepUp(t, 2100, func(ctx context.Context) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(s.URL, "http://"))
		if err != nil {
			return
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		for err == nil {
			_, _ = io.WriteString(conn, head("GET /v1/users/1", "", 0))
			if _, err = conn.Read(make([]byte, 2000)); err == nil {
				answers.Add(1)
				time.Sleep(500 * time.Millisecond) // too short to count as slow
			}
		}
	})
	Eventually(t, "the flood to be under way", func() bool { return answers.Load() > 6000 })

	stranger := s.Visitor()
	stranger.Patience = 20 * time.Second
	stranger.SignUp(bo).Says(200, "Check your inbox")
}

func TestBodiesThatNeverComeTakeNothingFromThoseThatDo(t *testing.T) {
	s := cappedSite(t)
	for range 400 {
		begin(t, s, "POST /v1/bounces/mailgun HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n")
	}
	for range 20 {
		s.Call("POST", "/v1/bounces/mailgun", `{"padding":"`+strings.Repeat("a", 500_000)+`"}`).Want(401)
	}
}

func TestAReceiversEndlessHeadersFailOnlyItsEvents(t *testing.T) {
	s := cappedSite(t)
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["A"] = slices.Repeat([]string{"b"}, 1_400_000)
	}))
	t.Cleanup(app.Close)
	s.Command("webhooks", "add", app.URL)

	eraseNew(s, 10)

	s.DB.Await("10", "SELECT count(DISTINCT message_id) FROM webhook_attempts WHERE answer LIKE '%headers exceeded%'")
	s.Read("/healthz").Want(200)
}

func TestALargeBodyIsRefusedFromItsHeadersAfterTheRateLimit(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_PUBLIC_RATE=2")
	for _, path := range []string{"/signup", "/admin/login"} {
		for _, want := range []int{413, 413, 429} {
			Equal(t, path, statusOn(t, begin(t, s, head("POST "+path, form, 65<<10))), want)
		}
	}
}

func TestABodyAtItsLimitIsReadWhole(t *testing.T) {
	s := newSite(t)
	// The address comes last, after all that is read with the headers.
	padded := func(email string, size int) string {
		fields := "&" + url.Values{"request_key": {rand.Text()}, "email": {email}}.Encode()
		return "padding=" + strings.Repeat("a", size-len(fields)-len("padding=")) + fields
	}
	Equal(t, "with a length", statusOn(t, begin(t, s, head("POST /signup", form, 64<<10)+padded(ana, 64<<10))), 303)
	inChunks := "POST /signup HTTP/1.1\r\nHost: x\r\n" + form + "Transfer-Encoding: chunked\r\n\r\n10000\r\n" + padded(bo, 64<<10) + "\r\n0\r\n\r\n"
	Equal(t, "in chunks", statusOn(t, begin(t, s, inChunks)), 303)

	cutShort := begin(t, s, head("POST /signup", form, 20_000)+padded("cy@example.com", 20_000)[:19_999])
	Check(t, cutShort.(*net.TCPConn).CloseWrite())
	Equal(t, "cut short", statusOn(t, cutShort), 400)
	s.DB.Expect(ana+", "+bo, "SELECT email FROM verifications ORDER BY email")
}

func TestARefusedBodyIsNotTakenForTheNextRequest(t *testing.T) {
	s := newSite(t)
	hidden := head("GET /healthz", "", 0)
	for _, size := range []int{20_000, 70_000} {
		conn := begin(t, s, head("POST /v1/email-verifications", "", size)+hidden+strings.Repeat("a", size-len(hidden)))
		Check(t, conn.(*net.TCPConn).CloseWrite())
		answers := string(Must(io.ReadAll(conn))(t))
		Equal(t, "answers in "+answers, strings.Count(answers, "HTTP/1.1 "), 1)
	}
}
