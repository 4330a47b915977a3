package bed

import (
	"fmt"
	"io"
	"log"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
)

// Mail is a message that the relay got.
type Mail struct {
	inbox.Message
	Raw string
}

// Token is the last part of the link.
func (m Mail) Token() string { return path.Base(m.Link) }

// Feedback returns a mailbox provider's report about the mail. The kind "abuse" is a complaint.
func (m Mail) Feedback(kind string) []byte {
	return []byte("Content-Type: multipart/report; report-type=feedback-report; boundary=b\n\n--b\nContent-Type: message/feedback-report\n\nFeedback-Type: " +
		kind + "\n\n--b\nContent-Type: message/rfc822\n\n" + m.Raw + "\n--b--\n")
}

// Behaviour is how a relay answers. Its zero value takes everything.
type Behaviour struct {
	// Connect may hold or close a connection, and reports whether the conversation goes on.
	Connect func(net.Conn) bool
	Mail    func(from string) error
	Rcpt    func(to string) error
	// Data runs once the mail is kept, before the reply.
	Data func(Mail, net.Conn) error
	// Login makes the relay require AUTH, by Mechanism.
	Login     func(user, password string) error
	Mechanism string
}

// Relay is an SMTP server on loopback.
type Relay struct {
	Address string

	t           testing.TB
	mu          sync.Mutex
	behaviour   Behaviour
	mails       []Mail
	connections []net.Conn
}

// NewRelay starts a relay. A set-up function may change its server, and wrap its listener.
func NewRelay(t testing.TB, setUp ...func(*smtp.Server, net.Listener) net.Listener) *Relay {
	t.Helper()
	socket := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	r := &Relay{Address: socket.Addr().String(), t: t}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{relay: r, conn: c}, nil }))
	server.Domain, server.EnableSMTPUTF8, server.ErrorLog = "relay.test", true, log.New(io.Discard, "", 0)
	var listener net.Listener = gate{socket, r}
	for _, change := range setUp {
		listener = change(server, listener)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close(); r.Drop() })
	return r
}

// Behave changes how the relay answers from now on.
func (r *Relay) Behave(behaviour Behaviour) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.behaviour = behaviour
}

func (r *Relay) current() Behaviour {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behaviour
}

// Drop closes every connection, and returns how many were made since the last Drop.
func (r *Relay) Drop() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	connections := r.connections
	r.connections = nil
	for _, conn := range connections {
		_ = conn.Close()
	}
	return len(connections)
}

// Mails returns those to one address, or all for "".
func (r *Relay) Mails(to string) []Mail {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.mails), func(m Mail) bool { return to != "" && m.To != to })
}

// Await returns an address's Nth mail, once it has come.
func (r *Relay) Await(to string, n int) Mail {
	r.t.Helper()
	Eventually(r.t, fmt.Sprintf("mail %d to %q", n, to), func() bool { return len(r.Mails(to)) >= n })
	return r.Mails(to)[n-1]
}

// Reply is a refusal for a Behaviour to return.
func Reply(code int, status smtp.EnhancedCode, text string) error {
	return &smtp.SMTPError{Code: code, EnhancedCode: status, Message: text}
}

type gate struct {
	net.Listener
	relay *Relay
}

func (g gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		g.relay.mu.Lock()
		g.relay.connections = append(g.relay.connections, conn)
		g.relay.mu.Unlock()
		if connect := g.relay.current().Connect; connect == nil || connect(conn) {
			return conn, nil
		}
	}
}

type session struct {
	relay    *Relay
	conn     *smtp.Conn
	to       string
	loggedIn bool
}

func (*session) Reset()        {}
func (*session) Logout() error { return nil }

func (s *session) AuthMechanisms() []string {
	if behaviour := s.relay.current(); behaviour.Login != nil {
		return []string{behaviour.Mechanism}
	}
	return nil
}

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	login := func(_, user, password string) error {
		err := s.relay.current().Login(user, password)
		s.loggedIn = err == nil
		return err
	}
	if mechanism == sasl.Login {
		return &loginServer{login: login}, nil
	}
	if mechanism == "XOAUTH2" {
		return oauthServer(login), nil
	}
	return sasl.NewPlainServer(login), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if s.relay.current().Login != nil && !s.loggedIn {
		return Reply(530, smtp.EnhancedCode{5, 7, 0}, "Authentication required")
	}
	if mail := s.relay.current().Mail; mail != nil {
		return mail(from)
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = to
	if rcpt := s.relay.current().Rcpt; rcpt != nil {
		return rcpt(to)
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	message, err := inbox.Parse(s.to, raw)
	if err != nil {
		return err
	}
	mail := Mail{message, string(raw)}
	s.relay.mu.Lock()
	s.relay.mails = append(s.relay.mails, mail)
	s.relay.mu.Unlock()
	if data := s.relay.current().Data; data != nil {
		return data(mail, s.conn.Conn())
	}
	return nil
}

// loginServer speaks AUTH LOGIN, of which go-sasl has only the client.
type loginServer struct {
	login func(identity, user, password string) error
	user  []byte
}

func (l *loginServer) Next(response []byte) ([]byte, bool, error) {
	switch {
	case response == nil:
		return []byte("Username:"), false, nil
	case l.user == nil:
		l.user = response
		return []byte("Password:"), false, nil
	}
	return nil, true, l.login("", string(l.user), string(response))
}

// oauthServer speaks AUTH XOAUTH2. The token stands in for the password.
type oauthServer func(identity, user, token string) error

func (login oauthServer) Next(response []byte) ([]byte, bool, error) {
	user, token, _ := strings.Cut(string(response), "\x01auth=Bearer ")
	return nil, true, login("", strings.TrimPrefix(user, "user="), strings.TrimSuffix(token, "\x01\x01"))
}

// OtherThan returns a code that has the right form and is wrong.
func OtherThan(code string) string {
	if code[0] == '0' {
		return "1" + code[1:]
	}
	return "0" + code[1:]
}

// AllowClearLogin is a relay's option that lets a client log in without TLS.
func AllowClearLogin(server *smtp.Server, listener net.Listener) net.Listener {
	server.AllowInsecureAuth = true
	return listener
}

// Accepting returns a login check that accepts only the name "user" with this password.
func Accepting(wanted string) func(string, string) error {
	return func(user, password string) error {
		if user != "user" || password != wanted {
			return Reply(535, smtp.EnhancedCode{5, 7, 8}, "Wrong password")
		}
		return nil
	}
}
