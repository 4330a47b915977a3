//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	. "counterfoil/test/bed"
)

// eachBinary runs a measurement on this working tree, and then on the other binary if one is given.
// Only the working tree is held to a target.
func eachBinary(b *testing.B, measure func(b *testing.B, binary string, isOurs bool)) {
	b.Run("this tree", func(b *testing.B) { measure(b, Binary(b), true) })
	if *againstBinary != "" {
		b.Run(*against, func(b *testing.B) { measure(b, *againstBinary, false) })
	}
}

// behindProxy lets each browser have a network address of its own.
const behindProxy = "COUNTERFOIL_TRUSTED_PROXIES=127.0.0.1/32"

func addressOf(n int) string { return fmt.Sprintf("10.%d.%d.%d", n>>16, n>>8&255, n&255) }

// browser keeps its connection for as long as the node lets it. It is far cheaper than a Visitor, which
// matters when thousands share the cores with what is measured.
type browser struct {
	host, address, cookie string
	conn                  net.Conn
}

func (r rig) browser(n int) *browser {
	return &browser{host: strings.TrimPrefix(r.URL, "http://"), address: addressOf(n)}
}

var readers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// send returns the answer's status and its Location. The status is 0 if there was no answer.
func (br *browser) send(method, path, form string) (status int, location string) {
	response := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseResponse(response)
	request := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nX-Forwarded-For: %s\r\nCookie: %s\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", method, path, br.host, br.address, br.cookie, len(form), form)
	wasOpen := br.conn != nil
	err := br.exchange(request, response)
	if err != nil || response.ConnectionClose() {
		br.close()
	}
	if err != nil && wasOpen {
		return br.send(method, path, form) // as browsers do when a kept connection has been closed
	}
	if err != nil {
		return 0, ""
	}
	if cookie := response.Header.PeekCookie("counterfoil_session"); cookie != nil {
		br.cookie, _, _ = strings.Cut(string(cookie), ";")
	}
	return response.StatusCode(), string(response.Header.Peek("Location"))
}

func (br *browser) exchange(request string, response *fasthttp.Response) (err error) {
	if br.conn == nil {
		if br.conn, err = fasthttp.DialTimeout(br.host, 10*time.Second); err != nil {
			return err
		}
	}
	_ = br.conn.SetDeadline(time.Now().Add(10 * time.Second))
	if _, err := br.conn.Write([]byte(request)); err != nil {
		return err
	}
	reader := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(br.conn)
	return response.Read(reader)
}

func (br *browser) close() {
	if br.conn != nil {
		_ = br.conn.Close()
	}
	br.conn = nil
}

// must fails the benchmark unless the answer has this status, and returns its Location.
func (br *browser) must(b *testing.B, want int, method, path, form string) string {
	status, location := br.send(method, path, form)
	Equal(b, method+" "+path, status, want)
	return location
}

func signupForm(name string) string { return "request_key=k&email=" + name + "%40example.com" }
