package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

// nginxHost is in the certificate that httptest has.
const nginxHost = "example.com"

// nginx runs deploy/nginx.conf, with only its names, ports and paths changed.
type nginx struct {
	t      *testing.T
	dir    string
	client *http.Client
}

func startNginx(t *testing.T, nodeURL string) nginx {
	dir, secure, plain := Folder(t), FreeAddress(t), FreeAddress(t)
	roots := writeCertificate(t, dir)
	site := strings.NewReplacer(
		"/etc/ssl/verify.example.com", dir,
		"/var/log/nginx", dir,
		"verify.example.com", nginxHost,
		"127.0.0.1:8080", strings.TrimPrefix(nodeURL, "http://"),
		"listen 443", "listen "+secure,
		"listen 80", "listen "+plain,
	).Replace(string(Must(os.ReadFile(Root() + "/deploy/nginx.conf"))(t)))
	// The logs that a stock nginx has for all that a site leaves out.
	main := "daemon off; master_process off; pid nginx.pid; error_log stock-error.log; events {}\nhttp { access_log stock.log;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		main += kind + "_temp_path temp;\n"
	}
	Check(t, os.WriteFile(dir+"/nginx.conf", []byte(main+site+"}"), 0o600))

	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx"
	}
	process := Spawn(t, program, nil, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, map[string]string{nginxHost + ":443": secure, nginxHost + ":80": plain}[address])
	}
	Eventually(t, "nginx to listen", func() bool {
		Lacks(t, process.Output(), "[emerg]", "[warn]")
		conn, err := dial(t.Context(), "tcp", nginxHost+":443")
		return err == nil && conn.Close() == nil
	})
	transport := &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	return nginx{t: t, dir: dir, client: &http.Client{Transport: transport, Jar: Must(cookiejar.New(nil))(t)}}
}

func writeCertificate(t *testing.T, dir string) *x509.CertPool {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key := Must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))(t)
	Check(t, os.WriteFile(dir+"/key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	Check(t, os.WriteFile(dir+"/fullchain.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return roots
}

// request holds that the last answer has a status, and returns its body.
func (n nginx) request(method, target string, form url.Values, status int) string {
	n.t.Helper()
	request := Must(http.NewRequestWithContext(n.t.Context(), method, target, strings.NewReader(form.Encode())))(n.t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Origin", "https://"+nginxHost)
	request.Header.Set("Referer", target)
	response, err := n.client.Do(request)
	Check(n.t, err)
	defer response.Body.Close()
	Equal(n.t, "the status of "+method+" "+target[:min(len(target), 100)], response.StatusCode, status)
	return string(Must(io.ReadAll(response.Body))(n.t))
}

func (n nginx) logs() (all string) {
	for _, name := range []string{"counterfoil.log", "counterfoil-error.log", "stock.log", "stock-error.log"} {
		all += string(Must(os.ReadFile(n.dir + "/" + name))(n.t))
	}
	return all
}

func TestNginxServesAJourneyOverTLSAndLogsNoSecret(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"", "/email"} {
		t.Run("under "+path, func(t *testing.T) {
			base := "https://" + nginxHost + path
			s := ParallelSite(t, "COUNTERFOIL_PUBLIC_URL="+base)
			proxy := startNginx(t, s.URL)
			Contains(t, proxy.request("POST", base+"/signup", url.Values{"email": {ana}, "request_key": {"k"}}, 200), ana)
			mail := s.Relay.Await(ana, 1)
			token := mail.Token()

			proxy.request("GET", strings.Replace(mail.Link, "https", "http", 1), nil, 200)
			proxy.request("GET", base+"/decline/"+token, nil, 200)
			proxy.request("GET", base+"/VERIFY/"+token+"?utm="+ana, nil, 200)
			proxy.request("GET", base+"/bent/"+token, nil, 404)
			proxy.request("GET", mail.Link+"?"+strings.Repeat("x", 30<<10), nil, 414)
			proxy.request("POST", mail.Link, url.Values{"x": {strings.Repeat("x", 100<<10)}}, 413)
			Contains(t, proxy.request("POST", mail.Link, Keyed(), 200), "all set")
			s.DB.Expect("verified link", Statuses)
			s.Stop(syscall.SIGTERM)
			proxy.request("GET", mail.Link, nil, 502)

			Eventually(t, "the last line of the log", func() bool { return strings.Contains(proxy.logs(), "GET verify 502") })
			Contains(t, proxy.logs(), "POST signup 303", "GET verify 308", "GET decline 200", "GET other 404")
			Lacks(t, proxy.logs(), token, ana, s.DB.Rows("SELECT id FROM verifications"))
		})
	}
}
