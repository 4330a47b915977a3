package mailer

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"
	"time"
)

// serveInLowerCase plays a relay whose EHLO keywords are not in capitals. It returns the commands that it got.
func serveInLowerCase(listener net.Listener, config *tls.Config) (commands []string) {
	socket, err := listener.Accept()
	if err != nil {
		return nil
	}
	defer socket.Close()
	text := textproto.NewConn(socket)
	say := func(line string) { _ = text.PrintfLine("%s", line) }
	keywords := "250 starttls"
	say("220 relay.test")
	for {
		line, err := text.ReadLine()
		if err != nil {
			return commands
		}
		commands = append(commands, line)
		switch verb, _, _ := strings.Cut(line, " "); verb {
		case "EHLO":
			say("250-relay.test\r\n" + keywords)
		case "STARTTLS":
			say("220 Go ahead")
			text = textproto.NewConn(tls.Server(socket, config))
			keywords = "250-Auth plain\r\n250 SmtpUtf8"
		case "AUTH":
			say("235 Welcome")
		case "DATA":
			say("354 Go ahead")
			_, _ = text.ReadDotBytes()
			say("250 Queued")
		default:
			say("250 OK")
		}
	}
}

func TestEHLOKeywordsMatchInAnyLetterCase(t *testing.T) {
	server := httptest.NewTLSServer(nil) // only its certificate is used
	server.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(server.Certificate())
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	commands := make(chan []string, 1)
	go func() { commands <- serveInLowerCase(listener, server.TLS) }()

	relay := Relay{
		Address: listener.Addr().String(), Host: "127.0.0.1", Security: StartTLS, User: "user", Password: "password",
		tls: &tls.Config{RootCAs: trusted, ServerName: "127.0.0.1", MinVersion: tls.VersionTLS12},
	}
	deadline := time.Now().Add(time.Minute)
	c, result := relay.dial(t.Context(), "example.com", deadline)
	if !result.OK() {
		t.Fatalf("the connection failed: %s", result.Reply)
	}
	result = c.deliver(t.Context(), delivery{from: "us@example.com", to: "josé@example.com", content: []byte("Hello"), end: deadline})
	c.close()
	if !result.OK() {
		t.Fatalf("the mail failed: %s", result.Reply)
	}
	got := strings.Join(<-commands, "\n")
	if !strings.Contains(got, "AUTH PLAIN") || !strings.Contains(got, "MAIL FROM:<us@example.com> SMTPUTF8\n") {
		t.Errorf("the relay got:\n%s", got)
	}
}
