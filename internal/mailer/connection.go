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

	"counterfoil/internal/ledger"

	"github.com/wneessen/go-mail/smtp"
)

const (
	// stageTimeout keeps attempts on a silent relay at most 15 s apart.
	stageTimeout = 10 * time.Second
	// finalTimeout is longer, since a relay may scan the mail first, and giving up risks a duplicate.
	finalTimeout = 25 * time.Second
)

// connection is an SMTP session that has said hello and logged in. go-mail's own client would not
// say at which stage a connection failed, so this drives its smtp package.
type connection struct {
	socket   net.Conn
	client   *smtp.Client
	lastUsed time.Time
}

func (r Relay) dial(ctx context.Context, helloName string) (*connection, Result) {
	socket, err := (&net.Dialer{Timeout: stageTimeout}).DialContext(ctx, "tcp", r.Address)
	if err != nil {
		return nil, failure(Connect, err)
	}
	c := &connection{socket: socket}
	defer context.AfterFunc(ctx, c.close)()
	if result := c.open(ctx, r, helloName); !result.OK() {
		c.close()
		return nil, result
	}
	return c, Result{Stage: Auth}
}

func (c *connection) open(ctx context.Context, r Relay, helloName string) Result {
	wire := c.socket
	if r.Security == ImplicitTLS {
		secured := tls.Client(c.socket, r.tls)
		c.allow(stageTimeout)
		if err := secured.HandshakeContext(ctx); err != nil {
			return tlsFailure(err)
		}
		wire = secured
	}

	var err error
	c.allow(stageTimeout)
	if c.client, err = smtp.NewClient(wire, r.Host); err == nil {
		err = c.client.Hello(helloName)
	}
	if err != nil {
		result := failure(Greeting, err)
		if _, silent := errors.AsType[net.Error](err); r.Security != ImplicitTLS && c.client == nil && (silent || errors.Is(err, io.EOF)) {
			result.Reply += "; a port with implicit TLS, such as 465, needs smtps:// in the URL"
		}
		return result
	}

	offered, _ := c.client.Extension("STARTTLS")
	if r.Security == StartTLS && !offered {
		return refusal(TLS, "the relay doesn't offer STARTTLS", "use another port, or add ?tls=off to send in the clear")
	}
	if r.Security == StartTLS || r.Security == LoopbackTLS && offered {
		c.allow(stageTimeout)
		if err := c.client.StartTLS(r.tls); err != nil {
			return tlsFailure(err)
		}
	}
	return c.login(r)
}

func tlsFailure(err error) Result {
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return refusal(TLS, "this port doesn't begin with TLS", "use smtp:// in the URL, for STARTTLS")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return refusal(TLS, err.Error(), "for a private CA, add ?ca=FILE to the URL")
	}
	return failure(TLS, err)
}

func (c *connection) login(r Relay) Result {
	if r.User == "" {
		return Result{}
	}
	// The URL has already settled whether this connection may be in the clear.
	const allowClear = true
	var auth smtp.Auth
	_, offer := c.client.Extension("AUTH")
	switch mechanisms := strings.Fields(strings.ToUpper(offer)); {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.PlainAuth("", r.User, r.Password, r.Host, allowClear)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = smtp.LoginAuth(r.User, r.Password, r.Host, allowClear)
	default:
		return refusal(Auth, "the relay offers neither AUTH PLAIN nor AUTH LOGIN", "use a port with TLS, or leave the user out of the URL")
	}
	c.allow(stageTimeout)
	if err := c.client.Auth(auth); err != nil {
		return failure(Auth, err)
	}
	return Result{}
}

// deliver sends one mail, with no NOOP before it or RSET after.
func (c *connection) deliver(ctx context.Context, from, to string, content []byte) Result {
	defer context.AfterFunc(ctx, c.close)()
	international := strings.ContainsFunc(from+to, func(r rune) bool { return r > '~' })
	if supported, _ := c.client.Extension("SMTPUTF8"); international && !supported {
		return Result{Recipient, ledger.FailureNeedsSMTPUTF8, "the address needs SMTPUTF8, which the relay doesn't offer"}
	}
	// Asked for only when needed, or the next hop may refuse a plain mail.
	c.client.SkipSMTPUTF8(!international)

	c.allow(stageTimeout)
	if err := c.client.Mail("<" + from + ">"); err != nil {
		return failure(Sender, err)
	}
	c.allow(stageTimeout)
	if err := c.client.Rcpt("<" + to + ">"); err != nil {
		return failure(Recipient, err)
	}
	c.allow(stageTimeout)
	body, err := c.client.Data()
	if err == nil {
		_, err = body.Write(content)
	}
	if err != nil {
		return failure(Data, err)
	}
	c.allow(finalTimeout)
	if err := body.Close(); err != nil {
		return failure(EndOfData, err)
	}
	return accepted(body.(*smtp.DataCloser).ServerResponse())
}

// allow sets the deadline of the next stage. It fails only on a closed socket, as the stage then will.
func (c *connection) allow(d time.Duration) { _ = c.socket.SetDeadline(time.Now().Add(d)) }

func (c *connection) close() { _ = c.socket.Close() }

func (c *connection) quit() {
	c.allow(time.Second)
	_ = c.client.Quit()
	c.close()
}
