package mailer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wneessen/go-mail/smtp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"counterfoil/internal/ledger"
)

// quitTimeout limits the wait for the reply to QUIT, on which nothing depends.
const quitTimeout = time.Second

// connection is an SMTP session that has said hello and logged in. It uses go-mail's low-level smtp
// package, because go-mail's own client doesn't say at which stage a connection failed.
type connection struct {
	socket   net.Conn
	client   *smtp.Client
	lastUsed time.Time
	// mails counts the mails that the relay has accepted on this connection.
	mails int
	// helloName is our name in EHLO.
	helloName string
}

// dial connects to the relay and logs in. It returns a nil connection unless the result is OK. The deadline stays set on the
// returned connection.
func (r Relay) dial(ctx context.Context, helloName string, deadline time.Time) (*connection, Result) {
	dialer := net.Dialer{Deadline: deadline}
	socket, err := dialer.DialContext(ctx, "tcp", r.Address)
	if err != nil {
		return nil, failure(Connect, err)
	}
	c := &connection{socket: socket, helloName: helloName}
	c.setDeadline(deadline)

	// The SMTP client takes no context, so closing the socket is the only way to interrupt it.
	stopWatching := context.AfterFunc(ctx, c.close)
	defer stopWatching()

	opening, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if result := c.open(opening, r); !result.OK() {
		c.close()
		return nil, result
	}
	return c, Result{Stage: Auth}
}

// open takes a new socket through the greeting, TLS and the login.
func (c *connection) open(ctx context.Context, relay Relay) Result {
	stream := c.socket
	if relay.Security == ImplicitTLS {
		encrypted := tls.Client(c.socket, relay.tls)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return relay.tlsFailure(err)
		}
		stream = encrypted
	}

	client, err := smtp.NewClient(stream, relay.Host) // reads the greeting
	if err != nil {
		return greetingFailure(relay, err)
	}
	c.client = client
	if err := c.client.Hello(c.helloName); err != nil {
		return failure(Greeting, err)
	}

	if result := c.startTLS(relay); !result.OK() {
		return result
	}
	return c.login(ctx, relay)
}

// extension reports whether the relay offers an SMTP extension, and returns the extension's parameters.
//
// EHLO keywords may be in any letter case (RFC 5321, section 2.4), but the client finds only those in capitals, and doesn't
// expose the others. So if the client finds nothing, extension repeats EHLO and reads the reply itself.
func (c *connection) extension(keyword string) (offered bool, parameters string, err error) {
	if offered, parameters := c.client.Extension(keyword); offered {
		return true, parameters, nil
	}
	if err := c.client.Text.PrintfLine("EHLO %s", c.helloName); err != nil {
		return false, "", err
	}
	_, offer, err := c.client.Text.ReadResponse(250)
	if said, ok := errors.AsType[*textproto.Error](err); ok && said.Code >= 500 {
		return false, "", nil // the relay knows only HELO, or takes only one EHLO
	}
	if err != nil {
		return false, "", err
	}
	for _, line := range strings.Split(offer, "\n")[1:] { // the first line is the relay's name
		if name, parameters, _ := strings.Cut(line, " "); strings.EqualFold(name, keyword) {
			return true, parameters, nil
		}
	}
	return false, "", nil
}

// startTLS upgrades the connection, if the relay's Security asks for that.
func (c *connection) startTLS(relay Relay) Result {
	if relay.Security != StartTLS && relay.Security != LoopbackTLS {
		return Result{}
	}
	offered, _, err := c.extension("STARTTLS")
	if err != nil {
		return failure(Greeting, err)
	}
	if !offered {
		if relay.Security == LoopbackTLS {
			return Result{}
		}
		return misconfigured(TLS, "the relay doesn't offer STARTTLS", "use another port, or add ?tls=off to send in the clear")
	}
	if err := c.client.StartTLS(relay.tls); err != nil {
		return relay.tlsFailure(err)
	}
	return Result{}
}

// setDeadline sets the socket's deadline. It ignores the error, which occurs only on a closed socket: the next read or write
// reports that anyway.
func (c *connection) setDeadline(deadline time.Time) {
	_ = c.socket.SetDeadline(deadline)
}

// close drops the connection without telling the relay.
func (c *connection) close() { _ = c.socket.Close() }

// quit sends QUIT, and then closes the connection.
func (c *connection) quit() {
	c.setDeadline(time.Now().Add(quitTimeout))
	_ = c.client.Quit()
	c.close()
}

// greetingFailure returns the result for a failure to read the relay's greeting. If the relay was silent or hung up, it adds
// the advice to use smtps://, because that is how a port with implicit TLS treats a client that does not start TLS.
func greetingFailure(relay Relay, err error) Result {
	result := failure(Greeting, err)
	_, isNetworkError := errors.AsType[net.Error](err)
	silent := isNetworkError || errors.Is(err, io.EOF)
	if silent && relay.Security != ImplicitTLS {
		result.Reply += "; a port with implicit TLS, such as 465, needs smtps:// in the URL"
	}
	return result
}

func (c *connection) login(ctx context.Context, relay Relay) Result {
	if relay.User == "" {
		return Result{}
	}
	_, offer, err := c.extension("AUTH")
	if err != nil {
		return failure(Auth, err)
	}
	mechanisms := strings.Fields(strings.ToUpper(offer))
	if relay.UsesOAuth {
		return c.loginWithToken(ctx, relay, mechanisms)
	}

	// The relay's URL has already decided whether this connection may be unencrypted.
	const allowUnencrypted = true
	var auth smtp.Auth
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.PlainAuth("", relay.User, relay.Password, relay.Host, allowUnencrypted)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = smtp.LoginAuth(relay.User, relay.Password, relay.Host, allowUnencrypted)
	case slices.Contains(mechanisms, "XOAUTH2"):
		return misconfigured(Auth, "the relay takes no password", "add ?auth=xoauth2 to the URL")
	default:
		return misconfigured(Auth,
			"the relay offers neither AUTH PLAIN nor AUTH LOGIN",
			"use a port with TLS, or leave the user out of the URL")
	}
	if err := c.client.Auth(auth); err != nil {
		return failure(Auth, err)
	}
	return Result{}
}

func (c *connection) loginWithToken(ctx context.Context, relay Relay, mechanisms []string) Result {
	if !slices.Contains(mechanisms, "XOAUTH2") {
		return misconfigured(Auth, "the relay doesn't offer AUTH XOAUTH2", "use a port with TLS, or leave ?auth= out of the URL")
	}
	token, err := relay.Tokens.get(ctx)
	if err != nil {
		return tokenFailure(err)
	}
	if err := c.client.Auth(smtp.XOAuth2Auth(relay.User, token.AccessToken)); err != nil {
		result := failure(Auth, err)
		if result.FailureReason == ledger.FailureRelayRefused {
			relay.Tokens.current.CompareAndSwap(token, nil) // drop the cached token, which may have been revoked before its expiry
		}
		return result
	}
	return Result{}
}

// tokenFailure returns the result for a failure to get an OAuth token. It omits the body of the token server's error
// response, which may quote our request and its client secret.
func tokenFailure(err error) Result {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		fault := fmt.Sprintf("the token URL answered %s %s", refused.Response.Status, refused.ErrorCode)
		return misconfigured(Auth, fault, "check the variables COUNTERFOIL_SMTP_OAUTH_*")
	}
	result := failure(Auth, err)
	result.Reply = "get an OAuth token: " + result.Reply
	return result
}

const tokenTimeout = 10 * time.Second

// Tokens fetches access tokens for XOAUTH2 with the client-credentials flow, and caches a token until it expires.
type Tokens struct {
	config  clientcredentials.Config
	current atomic.Pointer[oauth2.Token]
	// fetching is a lock that allows one token request at a time. It is a channel so that waiters can give up at their
	// deadlines.
	fetching chan struct{}
}

// NewTokens returns a token source. The first token is fetched when it is first needed.
func NewTokens(config clientcredentials.Config) *Tokens {
	return &Tokens{config: config, fetching: make(chan struct{}, 1)}
}

func (t *Tokens) get(ctx context.Context) (*oauth2.Token, error) {
	select {
	case t.fetching <- struct{}{}:
		defer func() { <-t.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := t.current.Load(); token.Valid() {
		return token, nil
	}
	// Limit the request's time, because other callers wait for the lock while it runs.
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := t.config.Token(ctx)
	if err != nil {
		return nil, err
	}
	t.current.Store(token)
	return token, nil
}
