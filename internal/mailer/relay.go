package mailer

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
)

const (
	// defaultConnections is enough for 400 mails a second through a relay that takes 100 ms for each.
	defaultConnections = 40
	// backlogSeconds limits how long a mail waits for the sending rate, because it waits inside a job
	// that has a time limit. At 2 mails a second, 10 mails may wait, so there are 10 connections.
	backlogSeconds = 5
)

// Security is how the connection to the relay is protected.
type Security string

// The kinds of security.
const (
	ImplicitTLS Security = "implicit TLS"
	StartTLS    Security = "STARTTLS"
	NoTLS       Security = "no TLS"
	// LoopbackTLS is for a relay on this machine, where nothing crosses a network. It uses STARTTLS if
	// the relay offers it, and accepts any certificate.
	LoopbackTLS Security = "STARTTLS if offered"
)

// Relay is the SMTP server that takes our mail.
type Relay struct {
	Host string
	// Address is the host and the port.
	Address  string
	Security Security
	User     string
	Password string
	// Connections is the most that one node opens.
	Connections int
	// Rate is the most mails a second that one node sends, or 0 for no limit.
	Rate float64

	tls *tls.Config
}

// Senders is how many mails a node should work on at once. Three for each connection keep it busy:
// one is being sent, while the last is recorded and the next is fetched. With a sending rate, one
// for each connection is enough, as more would only wait.
func (r Relay) Senders() int {
	if r.Rate > 0 {
		return r.Connections
	}
	return 3 * r.Connections
}

var errRelayURL = errors.New("give smtp://user:password@host:587 or smtps://user:password@host:465, " +
	"and percent-encode any of @ : / ? # % in the password")

// ParseRelay reads an smtp:// or smtps:// URL. Its errors never quote the password.
func ParseRelay(raw string) (Relay, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return Relay{}, errRelayURL // err would quote the URL, with its password
	}
	// A path or a fragment usually means that the password has a / or a # that was not encoded.
	if u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
		return Relay{}, errRelayURL
	}

	password, _ := u.User.Password()
	r := Relay{
		Host:        u.Hostname(),
		User:        u.User.Username(),
		Password:    password,
		Connections: defaultConnections,
		tls:         &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12},
	}
	switch u.Scheme {
	case "smtp":
		r.Security = StartTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "587"))
	case "smtps":
		r.Security = ImplicitTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "465"))
	default:
		return Relay{}, errRelayURL
	}

	for name, values := range u.Query() {
		if err := r.setOption(name, values[0]); err != nil {
			return Relay{}, fmt.Errorf("option %s: %w", name, err)
		}
	}
	// Whoever names a CA wants the certificate checked, even on loopback.
	if r.Security == StartTLS && r.tls.RootCAs == nil && isLoopback(r.Host) {
		r.Security = LoopbackTLS
		r.tls.InsecureSkipVerify = true
	}
	if r.Rate > 0 {
		backlog := max(1, int(r.Rate*backlogSeconds))
		r.Connections = min(r.Connections, backlog)
	}
	return r, nil
}

func isLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

// setOption applies one parameter of the URL's query. The caller adds the option's name to an error.
func (r *Relay) setOption(name, value string) error {
	switch name {
	case "tls":
		if value != "off" || r.Security == ImplicitTLS {
			return errors.New("the only value is off, with smtp://")
		}
		r.Security = NoTLS
	case "ca":
		pem, err := os.ReadFile(value)
		if err != nil {
			return err // it names the operation and the file
		}
		r.tls.RootCAs = x509.NewCertPool()
		if !r.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", value)
		}
	case "connections":
		connections, err := strconv.Atoi(value)
		if err != nil || connections < 1 || connections > 1000 {
			return errors.New("give a number from 1 to 1000")
		}
		r.Connections = connections
	case "rate":
		rate, err := strconv.ParseFloat(value, 64)
		inRange := rate >= 0.1 && rate <= 1e6 // false for NaN too
		if err != nil || !inRange {
			return errors.New("give mails a second, at least 0.1")
		}
		r.Rate = rate
	default:
		return errors.New("there is no such option: there are tls, ca, connections and rate")
	}
	return nil
}
