package mailer

// This file has what the providers' HTTPS APIs share: the connections, the time limits, and the rules that turn an answer,
// or the lack of an answer, into a Result. Each provider's own file says only how to write a request and read an answer.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
)

const (
	// idField is the name under which a provider's metadata carries a mail's id. Package bounce finds it in the events.
	idField = "counterfoil_id"
	// maxIDLength is the longest provider's message id that is stored.
	maxIDLength = 255
	// openingLimit bounds connecting and the TLS handshake, which net/http continues after a request has given up.
	openingLimit = 30 * time.Second
	// defaultPause is the pause after a provider has throttled us without saying for how long.
	defaultPause = time.Second
	// maxPause caps the pause that a provider may ask for. A spent daily quota can be raised at any time, and people are
	// waiting for their mail, so it is worth one request a minute to find out.
	maxPause = time.Minute
)

// providerAPI is the HTTPS API of one provider. Its methods make a request through the exchange, and return an error only
// if no answer came. They may repeat the request only after an answer that shows that the provider took no mail.
type providerAPI interface {
	send(ctx context.Context, x *exchange, message Message) (answer, error)
	// probe makes a request that needs our credentials and sends no mail. It must work with a key that may only send, so
	// the provider is given an empty mail, which it refuses as invalid after it has checked the key.
	probe(ctx context.Context, x *exchange) (answer, error)
}

// answer is what a provider's response means, beyond its HTTP status.
type answer struct {
	// accepted is true if the provider took the mail. messageID is then its id, in the form that the provider's events use.
	accepted  bool
	messageID string
	// words are the provider's explanation of a refusal.
	words string
	// about is set only if the provider leaves no doubt.
	about subject
}

// subject is what a refusal is about. Its zero value means that this is not known.
type subject int

const (
	// aboutCredentials means that the provider doesn't accept our key.
	aboutCredentials subject = iota + 1
	// aboutAddress means that the recipient's address is not valid.
	aboutAddress
	// aboutSuppression means that the recipient is on the provider's suppression list.
	aboutSuppression
)

// newProviderAPI returns the API that a relay's URL names.
func newProviderAPI(relay Relay) (providerAPI, error) {
	if relay.Provider == "ses" {
		return newSES(relay)
	}
	withKeys := map[string]providerAPI{"postmark": postmark{}, "sendgrid": sendGrid{}, "mailgun": mailgun{}, "resend": resend{}}
	api, known := withKeys[relay.Provider]
	switch {
	case !known:
		return nil, errors.New("the host is not a known provider's: add ?provider= with ses, postmark, sendgrid, mailgun or resend")
	case relay.Password == "":
		return nil, errors.New("give the API key before the host, as in https://KEY@host")
	case strings.ContainsFunc(relay.Password, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("the API key has a space or another character that no key has")
	}
	return api, nil
}

// apiClient is the transport for a provider's API.
type apiClient struct {
	relay       Relay
	connections *http.Transport
}

func newAPIClient(relay Relay, senderDomain string) *apiClient {
	relay.sendingDomain = cmp.Or(relay.sendingDomain, senderDomain)
	// With HTTP/1.1 a connection carries one mail at a time, as with SMTP, and a broken connection leaves only one in doubt.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &apiClient{relay: relay, connections: &http.Transport{
		Protocols:           &protocols,
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: openingLimit}).DialContext,
		TLSClientConfig:     relay.tls.Clone(),
		TLSHandshakeTimeout: openingLimit,
		MaxConnsPerHost:     relay.Connections,
		MaxIdleConnsPerHost: relay.Connections,
		IdleConnTimeout:     maxIdle,
	}}
}

func (c *apiClient) close() { c.connections.CloseIdleConnections() }

// send does not use attempt.FinalReplyLimit. An SMTP relay has just answered when it gets the text, but a request may go into
// a connection that is already dead, and its mail must not wait for minutes.
func (c *apiClient) send(ctx context.Context, message Message, attempt Attempt) Result {
	ctx, cancel := context.WithTimeout(ctx, attempt.Limit)
	defer cancel()
	x := &exchange{relay: c.relay, connections: c.connections, attempt: attempt}
	said, err := c.relay.api.send(ctx, x, message)
	if err != nil {
		return x.failure(err)
	}

	var result Result
	switch {
	case said.accepted:
		result.Stage = EndOfData
		if text.Plain(said.messageID, maxIDLength) {
			result.ProviderMessageID = said.messageID
		}
	case said.about == aboutAddress && !isASCII(message.To):
		result = Result{Stage: Recipient, FailureReason: ledger.FailureNeedsSMTPUTF8}
	case said.about == aboutAddress:
		result = refusal(Recipient, "553 5.1.3") // what an SMTP relay says of a malformed address
	case said.about == aboutSuppression:
		result = Result{Stage: Recipient, FailureReason: ledger.FailureRejected, Cause: new(ledger.CauseProviderList)}
	case x.succeeded(), x.status == http.StatusGatewayTimeout:
		// The answer was cut short, or a gateway gave up waiting for it. Either way the provider may have the mail.
		result = Result{Stage: EndOfData, FailureReason: ledger.FailureUncertain}
	default:
		result = apiRefusal(x, said)
	}
	result.Reply = c.replyOf(x, said)
	return result
}

func (c *apiClient) probe(ctx context.Context, limit time.Duration) Result {
	c.close() // an idle connection may have died in the outage
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	x := &exchange{relay: c.relay, connections: c.connections}
	said, err := c.relay.api.probe(ctx, x)
	if err != nil {
		result := x.failure(err)
		if result.FailureReason == ledger.FailureUncertain { // a probe has no mail that could be in doubt
			result.Stage, result.FailureReason = Connect, ledger.FailureRelayUnreachable
		}
		return result
	}

	refusedAsInvalid := x.status == http.StatusBadRequest || x.status == http.StatusUnprocessableEntity
	if said.about != aboutCredentials && (said.accepted || x.succeeded() || refusedAsInvalid) {
		return Result{Stage: Auth}
	}
	if x.status < http.StatusInternalServerError && x.status != http.StatusTooManyRequests {
		said.about = aboutCredentials // a probe has no sender and no recipient that could be at fault
	}
	result := apiRefusal(x, said)
	result.Reply = c.replyOf(x, said)
	return result
}

// apiRefusal classifies a refusal that is not known to be about the recipient, as its nearest SMTP reply would be. The
// mail is always kept.
func apiRefusal(x *exchange, said answer) Result {
	var result Result
	switch {
	case said.about == aboutCredentials, x.status == http.StatusUnauthorized:
		result = refusal(Auth, "535")
	case x.status >= http.StatusInternalServerError, x.status == http.StatusRequestTimeout:
		result = refusal(EndOfData, closingCode)
	case x.status == http.StatusTooManyRequests:
		result = refusal(EndOfData, "454 too many requests")
	default:
		result = refusal(EndOfData, "554 "+said.words)
		// An API's "invalid email address" may as well be about the sender or Reply-To, so words alone end no mail.
		if result.Permanent() {
			result = refusal(EndOfData, "554")
		}
		// No recipient can cause a redirect or "not found", so those count against the relay.
		if x.status < http.StatusBadRequest || x.status == http.StatusNotFound {
			result.Unexplained = false
		}
	}
	result.RetryAfter = pauseAskedFor(x)
	return result
}

// pauseAskedFor returns how long the provider wants us to wait, or 0.
func pauseAskedFor(x *exchange) time.Duration {
	pause := weburl.RetryAfter(x.header)
	if pause == 0 && x.status == http.StatusTooManyRequests {
		reset, _ := strconv.ParseUint(x.header.Get("X-Ratelimit-Reset"), 10, 32) // SendGrid's form, which is 0 if it is missing
		pause = cmp.Or(weburl.TimeUntil(x.header, time.Unix(int64(reset), 0)), defaultPause)
	}
	return min(pause, maxPause)
}

// replyOf returns the answer in the form that is stored, such as "HTTP 401 Unauthorized: API key is invalid". It hides the
// key, in case the provider quotes it.
func (c *apiClient) replyOf(x *exchange, said answer) string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", x.status, http.StatusText(x.status)))
	if said.accepted || said.words == "" {
		return status
	}
	return status + ": " + c.relay.hideKey(said.words)
}

func (r Relay) hideKey(words string) string {
	if r.Password == "" {
		return words
	}
	return strings.ReplaceAll(words, r.Password, reply.HiddenLink)
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) }
