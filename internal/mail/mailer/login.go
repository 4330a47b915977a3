package mailer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wneessen/go-mail/smtp"
	"golang.org/x/oauth2"

	"counterfoil/internal/ledger"
)

func (c *connection) login(ctx context.Context, relay Relay) Result {
	if relay.User == "" {
		return Result{}
	}
	_, offer := c.client.Extension("AUTH")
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
			relay.Tokens.current.CompareAndSwap(token, nil) // it may have been revoked before its time
		}
		return result
	}
	return Result{}
}

// tokenFailure leaves out the body of a refusal, which may quote the request with its secret.
func tokenFailure(err error) Result {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		fault := fmt.Sprintf("the token URL answered %s %s", refused.Response.Status, refused.ErrorCode)
		return misconfigured(Auth, fault, "check the variables COUNTERFOIL_SMTP_OAUTH_*")
	}
	result := failure(Auth, err)
	result.Reply = "get an OAuth token: " + result.Reply
	return result
}
