package mailer

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"counterfoil/internal/ledger"
)

const (
	// stageTimeout limits each stage of the conversation. It is short, so that attempts on a silent
	// relay stay at most 15 s apart.
	stageTimeout = 10 * time.Second
	// endOfDataTimeout limits the wait for the last reply. It is longer, because a relay may scan the
	// mail first, and giving up here risks a duplicate.
	endOfDataTimeout = 25 * time.Second
	// quitTimeout limits the wait for the reply to QUIT, on which nothing depends.
	quitTimeout = time.Second
)

// connection is an SMTP session that has said hello and logged in. It uses go-mail's low-level smtp
// package, because go-mail's own client doesn't say at which stage a connection failed.
type connection struct {
	socket   net.Conn
	client   *smtp.Client
	lastUsed time.Time
}

// dial connects to the relay and logs in. The connection is nil unless the result is OK.
func (r Relay) dial(ctx context.Context, helloName string) (*connection, Result) {
	dialer := net.Dialer{Timeout: stageTimeout}
	socket, err := dialer.DialContext(ctx, "tcp", r.Address)
	if err != nil {
		return nil, failure(Connect, err)
	}
	c := &connection{socket: socket}

	// The SMTP client takes no context, so closing the socket is the only way to interrupt it.
	stopWatching := context.AfterFunc(ctx, c.close)
	defer stopWatching()

	if result := c.open(ctx, r, helloName); !result.OK() {
		c.close()
		return nil, result
	}
	return c, Result{Stage: Auth}
}

// open takes a new socket through the greeting, TLS and the login.
func (c *connection) open(ctx context.Context, relay Relay, helloName string) Result {
	stream := c.socket
	if relay.Security == ImplicitTLS {
		encrypted := tls.Client(c.socket, relay.tls)
		c.setTimeout(stageTimeout)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return tlsFailure(err)
		}
		stream = encrypted
	}

	c.setTimeout(stageTimeout)
	client, err := smtp.NewClient(stream, relay.Host) // reads the greeting
	if err != nil {
		return greetingFailure(relay, err)
	}
	c.client = client
	if err := c.client.Hello(helloName); err != nil {
		return failure(Greeting, err)
	}

	if result := c.startTLS(relay); !result.OK() {
		return result
	}
	return c.login(relay)
}

// startTLS upgrades the connection, if the relay's Security asks for that.
func (c *connection) startTLS(relay Relay) Result {
	if relay.Security != StartTLS && relay.Security != LoopbackTLS {
		return Result{}
	}
	if offered, _ := c.client.Extension("STARTTLS"); !offered {
		if relay.Security == LoopbackTLS {
			return Result{}
		}
		return misconfigured(TLS, "the relay doesn't offer STARTTLS", "use another port, or add ?tls=off to send in the clear")
	}
	c.setTimeout(stageTimeout)
	if err := c.client.StartTLS(relay.tls); err != nil {
		return tlsFailure(err)
	}
	return Result{}
}

func (c *connection) login(relay Relay) Result {
	if relay.User == "" {
		return Result{}
	}
	// The relay's URL has already decided whether this connection may be unencrypted.
	const allowUnencrypted = true
	_, offer := c.client.Extension("AUTH")
	mechanisms := strings.Fields(strings.ToUpper(offer))

	var auth smtp.Auth
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.PlainAuth("", relay.User, relay.Password, relay.Host, allowUnencrypted)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = smtp.LoginAuth(relay.User, relay.Password, relay.Host, allowUnencrypted)
	default:
		return misconfigured(Auth,
			"the relay offers neither AUTH PLAIN nor AUTH LOGIN",
			"use a port with TLS, or leave the user out of the URL")
	}
	c.setTimeout(stageTimeout)
	if err := c.client.Auth(auth); err != nil {
		return failure(Auth, err)
	}
	return Result{}
}

// deliver sends one mail. It sends no NOOP before it and no RSET after, as each costs a round trip.
func (c *connection) deliver(ctx context.Context, from, to string, content []byte) Result {
	stopWatching := context.AfterFunc(ctx, c.close)
	defer stopWatching()

	needsUTF8 := strings.ContainsFunc(from+to, func(r rune) bool { return r > '~' })
	offersUTF8, _ := c.client.Extension("SMTPUTF8")
	if needsUTF8 && !offersUTF8 {
		return Result{
			Stage:         Recipient,
			FailureReason: ledger.FailureNeedsSMTPUTF8,
			Reply:         "the address needs SMTPUTF8, which the relay doesn't offer",
		}
	}
	// A server beyond the relay may lack SMTPUTF8, and would reject even an ASCII mail that asked for it.
	c.client.SkipSMTPUTF8(!needsUTF8)

	c.setTimeout(stageTimeout)
	if err := c.client.Mail("<" + from + ">"); err != nil {
		return failure(Sender, err)
	}

	c.setTimeout(stageTimeout)
	if err := c.client.Rcpt("<" + to + ">"); err != nil {
		return failure(Recipient, err)
	}

	c.setTimeout(stageTimeout)
	body, err := c.client.Data()
	if err != nil {
		return failure(Data, err)
	}
	if _, err := body.Write(content); err != nil {
		return failure(Data, err)
	}

	c.setTimeout(endOfDataTimeout)
	if err := body.Close(); err != nil {
		return failure(EndOfData, err)
	}
	return accepted(body.(*smtp.DataCloser).ServerResponse())
}

// setTimeout limits the next stage. Setting a deadline fails only on a closed socket, and then the
// stage itself reports the error.
func (c *connection) setTimeout(timeout time.Duration) {
	_ = c.socket.SetDeadline(time.Now().Add(timeout))
}

// close drops the connection without telling the relay.
func (c *connection) close() { _ = c.socket.Close() }

// quit sends QUIT, and then closes the connection.
func (c *connection) quit() {
	c.setTimeout(quitTimeout)
	_ = c.client.Quit()
	c.close()
}

// greetingFailure adds advice when no greeting came. A port with implicit TLS waits for the client
// to speak first, so without TLS it seems silent, or hangs up.
func greetingFailure(relay Relay, err error) Result {
	result := failure(Greeting, err)
	_, isNetworkError := errors.AsType[net.Error](err)
	silent := isNetworkError || errors.Is(err, io.EOF)
	if silent && relay.Security != ImplicitTLS {
		result.Reply += "; a port with implicit TLS, such as 465, needs smtps:// in the URL"
	}
	return result
}

// tlsFailure adds advice to the two TLS errors that a change of the relay's URL can mend.
func tlsFailure(err error) Result {
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
		return misconfigured(TLS, "this port doesn't begin with TLS", "use smtp:// in the URL, for STARTTLS")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return misconfigured(TLS, err.Error(), "for a private CA, add ?ca=FILE to the URL")
	}
	return failure(TLS, err)
}
