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
	// defaultConnections sends 400 mails a second through a relay that takes 100 ms for each.
	defaultConnections = 40
	// backlogSeconds of mail may wait for the rate limit inside a job, whose time is bounded.
	backlogSeconds = 5
)

// Security is how the connection to the relay is protected.
type Security string

// The kinds. A relay on loopback needs no TLS, as nothing leaves the machine.
const (
	ImplicitTLS Security = "implicit TLS"
	StartTLS    Security = "STARTTLS"
	NoTLS       Security = "no TLS"
	// LoopbackTLS uses STARTTLS if the relay offers it, with whatever certificate.
	LoopbackTLS Security = "STARTTLS if offered"
)

// Relay is the SMTP server that takes our mail.
type Relay struct {
	Host, Address  string
	Security       Security
	User, Password string
	// Connections is the most that a node opens. Rate is mails a second, or 0 for no limit.
	Connections int
	Rate        float64

	tls *tls.Config
}

// Senders is how many mails to work on at once. Three to a connection keep it busy while the last
// mail is recorded and the next is fetched. Under a rate, more would only wait.
func (r Relay) Senders() int {
	if r.Rate > 0 {
		return r.Connections
	}
	return 3 * r.Connections
}

// ParseRelay reads an smtp:// or smtps:// URL. Its errors never quote the password.
func ParseRelay(raw string) (Relay, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || u.Fragment != "" || len(u.Path) > 1 {
		return Relay{}, errors.New("give smtp://user:password@host:587 or smtps://user:password@host:465, and percent-encode any of @ : / ? # % in the password")
	}
	r := Relay{Host: u.Hostname(), User: u.User.Username(), Security: StartTLS, Connections: defaultConnections}
	r.Password, _ = u.User.Password()
	r.tls = &tls.Config{ServerName: r.Host, MinVersion: tls.VersionTLS12}
	port := "587"
	if u.Scheme == "smtps" {
		r.Security, port = ImplicitTLS, "465"
	}
	r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), port))
	for name, values := range u.Query() {
		if err := r.setOption(name, values[0]); err != nil {
			return Relay{}, fmt.Errorf("option %s: %w", name, err)
		}
	}
	if addr, _ := netip.ParseAddr(r.Host); r.Security == StartTLS && r.tls.RootCAs == nil && (addr.IsLoopback() || r.Host == "localhost") {
		r.Security, r.tls.InsecureSkipVerify = LoopbackTLS, true
	}
	if r.Rate > 0 {
		r.Connections = min(r.Connections, max(1, int(r.Rate*backlogSeconds)))
	}
	return r, nil
}

func (r *Relay) setOption(name, value string) (err error) {
	switch name {
	case "tls":
		if value != "off" || r.Security == ImplicitTLS {
			return errors.New("the only value is off, with smtp://")
		}
		r.Security = NoTLS
	case "ca":
		pem, err := os.ReadFile(value)
		if err != nil {
			return err
		}
		if r.tls.RootCAs = x509.NewCertPool(); !r.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", value)
		}
	case "connections":
		if r.Connections, err = strconv.Atoi(value); err != nil || r.Connections < 1 || r.Connections > 1000 {
			return errors.New("give a number from 1 to 1000")
		}
	case "rate":
		if r.Rate, err = strconv.ParseFloat(value, 64); err != nil || !(r.Rate >= 0.1 && r.Rate <= 1e6) {
			return errors.New("give mails a second, at least 0.1")
		}
	default:
		return errors.New("there is no such option: there are tls, ca, connections and rate")
	}
	return nil
}
