package mailer

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"counterfoil/internal/weburl"
)

const (
	// defaultConnections is enough for 400 mails a second through a relay that takes 100 ms for each.
	defaultConnections = 40
	// defaultMailsPerConnection matches Exim's limit. Exim delays any further mail on a connection until its next queue run,
	// which can be 30 minutes later.
	defaultMailsPerConnection = 10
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

// Relay is the SMTP server, or the provider's HTTPS API, that takes our mail.
type Relay struct {
	// Name identifies the relay in attempts, logs and metrics. ParseRelay sets it to Address, and the caller may change it.
	Name string
	Host string
	// Address is the host and the port.
	Address  string
	Security Security
	User     string
	// Password is the SMTP password, or the key of an API.
	Password string
	// UsesOAuth is true if the login uses an OAuth token instead of Password. The caller must then set Tokens.
	UsesOAuth bool
	Tokens    *Tokens
	// Provider names the mail service that runs the relay, from the URL's provider option or else from its host. It is
	// empty if the service is not known, and "none" if the operator says that there is none.
	Provider           string
	MailsPerConnection int
	// Connections is the most connections that one node opens to the relay.
	Connections int
	// Rate is the most mails a second that one node sends, or 0 for no limit.
	Rate float64

	tls *tls.Config
	// api is nil for an SMTP relay.
	api providerAPI
	// baseURL is the scheme and the host of an API.
	baseURL string
	// sendingDomain is the domain under which Mailgun's API is called, from the URL's domain option.
	sendingDomain string
}

// IsAPI reports whether the relay is a provider's HTTPS API, and not an SMTP server.
func (r Relay) IsAPI() bool { return r.baseURL != "" }

// providerDomains maps each provider to the domains of its SMTP relays and its API.
var providerDomains = map[string][]string{
	"ses":      {".amazonaws.com"},
	"postmark": {".postmarkapp.com"},
	"sendgrid": {".sendgrid.net", ".sendgrid.com"},
	"mailgun":  {".mailgun.org", ".mailgun.net"},
	"resend":   {".resend.com"},
}

// providerAt returns the provider that a host belongs to, or "".
func providerAt(host string) string {
	for provider, domains := range providerDomains {
		for _, domain := range domains {
			if strings.HasSuffix(strings.ToLower(host), domain) {
				return provider
			}
		}
	}
	return ""
}

var errRelayURL = errors.New("give smtp://user:password@host:587, smtps://user:password@host:465 or https://KEY@host, " +
	"and percent-encode any of / ? # % in the user and the password")

// ParseRelay reads an smtp://, smtps:// or https:// URL. Its errors never quote the password or the key.
func ParseRelay(raw string) (Relay, error) {
	u, err := url.Parse(encodeLogin(raw))
	if err != nil {
		return Relay{}, errRelayURL // err would quote the URL, with its password
	}
	// A path or a fragment usually means that the password has a / or a # that was not encoded.
	if u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
		return Relay{}, errRelayURL
	}

	password, _ := u.User.Password()
	r := Relay{
		Host:               u.Hostname(),
		User:               u.User.Username(),
		Password:           password,
		Provider:           providerAt(u.Hostname()),
		Connections:        defaultConnections,
		MailsPerConnection: defaultMailsPerConnection,
		tls:                &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12},
	}
	switch u.Scheme {
	case "smtp":
		r.Security = StartTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "587"))
	case "smtps":
		r.Security = ImplicitTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "465"))
	case "https":
		r.Security = ImplicitTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "443"))
		r.baseURL = "https://" + u.Host
	case "http":
		if !weburl.IsLoopback(r.Host) {
			return Relay{}, errors.New("give an https:// URL, since the key and the mail are sent there")
		}
		r.Security = NoTLS
		r.Address = net.JoinHostPort(r.Host, cmp.Or(u.Port(), "80"))
		r.baseURL = "http://" + u.Host
	default:
		return Relay{}, errRelayURL
	}

	r.Name = r.Address

	for name, values := range u.Query() {
		if err := r.setOption(name, values[0]); err != nil {
			return Relay{}, fmt.Errorf("option %s: %w", name, err)
		}
	}
	if r.sendingDomain != "" && (!r.IsAPI() || r.Provider != "mailgun") {
		return Relay{}, errors.New("option domain: it is only for Mailgun's API")
	}
	if r.IsAPI() {
		// The key is the password, as in https://api:KEY@host, or else it stands alone in the place of the user.
		r.User, r.Password = "", cmp.Or(r.Password, r.User)
		if r.api, err = newProviderAPI(r); err != nil {
			return Relay{}, err
		}
	}
	// A relay on loopback needs no valid certificate. But if the URL names a CA, the operator wants the certificate checked.
	if r.Security == StartTLS && r.tls.RootCAs == nil && weburl.IsLoopback(r.Host) {
		r.Security = LoopbackTLS
		r.tls.InsecureSkipVerify = true
	}
	if r.UsesOAuth && r.User == "" {
		return Relay{}, errors.New("option auth: give the mailbox to log in as, such as smtp://verify@example.com@host:587")
	}
	return r, nil
}

var (
	login = regexp.MustCompile(`://[^/?#]*@`)
	// unfitForLogin matches the characters that must be percent-encoded in a URL's user and password. It leaves @ alone,
	// because url.Parse ends the login at the last @.
	unfitForLogin = regexp.MustCompile(`[^\w.~!$&'()*+,;=:%@/-]`)
)

// encodeLogin percent-encodes characters such as a space or ^ in the URL's user and password, so that an operator can paste
// a password as it is. Characters that have a meaning in a URL, such as / and %, must still be encoded by hand.
func encodeLogin(raw string) string {
	typed := login.FindString(raw)
	return strings.Replace(raw, typed, unfitForLogin.ReplaceAllStringFunc(typed, url.PathEscape), 1)
}

// setOption applies one parameter of the URL's query. The caller adds the option's name to an error.
func (r *Relay) setOption(name, value string) error {
	if r.IsAPI() && slices.Contains([]string{"tls", "auth", "mails_per_connection"}, name) {
		return errors.New("it is only for an SMTP relay")
	}
	switch name {
	case "tls":
		if value != "off" || r.Security == ImplicitTLS {
			return errors.New("the only value is off, with smtp://")
		}
		r.Security = NoTLS
	case "ca":
		return r.trustFile(value)
	case "servername":
		r.tls.ServerName = value
	case "auth":
		if !strings.EqualFold(value, "xoauth2") {
			return errors.New("the only value is xoauth2")
		}
		r.UsesOAuth = true
	case "provider":
		r.Provider = cmp.Or(strings.ToLower(value), r.Provider)
		if _, known := providerDomains[r.Provider]; !known && r.Provider != "" && r.Provider != "none" {
			return errors.New("give ses, postmark, sendgrid, mailgun, resend or none")
		}
	case "domain":
		r.sendingDomain = value
	case "connections":
		return setCount(&r.Connections, value)
	case "mails_per_connection":
		return setCount(&r.MailsPerConnection, value)
	case "rate":
		rate, err := strconv.ParseFloat(value, 64)
		inRange := rate >= 0.1 && rate <= 1e6 // false for NaN too
		if err != nil || !inRange {
			return errors.New("give mails a second, at least 0.1")
		}
		r.Rate = rate
	default:
		return errors.New("there is no such option: " +
			"there are tls, ca, servername, auth, provider, domain, connections, mails_per_connection and rate")
	}
	return nil
}

func setCount(count *int, value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > 1000 {
		return errors.New("give a number from 1 to 1000")
	}
	*count = n
	return nil
}

// trustFile makes TLS trust only the certificates in a PEM file, instead of the system's roots. The file holds either the CA
// that signed the relay's certificate, or that certificate itself.
func (r *Relay) trustFile(path string) error {
	pem, err := os.ReadFile(path)
	if err != nil {
		return err // the error already names the operation and the file
	}
	config := r.tls
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	config.InsecureSkipVerify = true // VerifyConnection makes the checks instead
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := verify(state.PeerCertificates, config); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return nil
}

// verify checks the relay's certificate chain and host name, as TLS normally does. It skips the host name check if the
// relay's own certificate is among the trusted roots, because the operator has then pinned this exact server.
func verify(certificates []*x509.Certificate, config *tls.Config) error {
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, intermediate := range certificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	chains, err := certificates[0].Verify(options)
	if err != nil {
		return err
	}
	if isInFile := len(chains[0]) == 1; isInFile {
		return nil
	}
	return certificates[0].VerifyHostname(config.ServerName)
}

// tlsFailure returns the result for a failed TLS handshake. For the errors that an operator can fix, it adds advice.
func (r Relay) tlsFailure(err error) Result {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	_, unknownSigner := errors.AsType[x509.UnknownAuthorityError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case notTLS && r.IsAPI():
		return misconfigured(TLS, "this port doesn't begin with TLS", "check the port in the URL")
	case notTLS:
		return misconfigured(TLS, "this port doesn't begin with TLS", "use smtp:// in the URL, for STARTTLS")
	case otherName:
		return misconfigured(TLS, err.Error(), "add ?servername=NAME to the URL, or give the relay's own certificate as ?ca=FILE")
	case unknownSigner && r.tls.RootCAs == nil:
		return misconfigured(TLS, err.Error(), "for a private CA, add ?ca=FILE to the URL")
	case unknownSigner:
		return misconfigured(TLS, err.Error(), "the file in ?ca= has neither this certificate nor the CA that signed it")
	case untrusted:
		return misconfigured(TLS, err.Error(), "renew the relay's certificate")
	}
	return failure(TLS, err)
}
