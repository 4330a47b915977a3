package mailer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// maxAnswerSize is how many bytes of a provider's answer are read.
const maxAnswerSize = 64 << 10

// exchange is an attempt's request to a provider's API, and its response. It notes how far the request got, because only a
// request that was wholly sent can have left a mail behind.
type exchange struct {
	relay       Relay
	connections *http.Transport
	attempt     Attempt
	// sign, if set, adds a signature to the finished request.
	sign func(request *http.Request, body []byte) error

	// These are set by net/http's goroutines, as the request gets further.
	beganTLS, connected, whollySent atomic.Bool

	// status is 0 until a response has come.
	status int
	header http.Header
	body   []byte
}

// do sends the request once, and stores the response. It follows no redirect, which would take the key and the mail elsewhere.
func (x *exchange) do(request *http.Request) error {
	if x.attempt.BeforeText != nil {
		if err := x.attempt.BeforeText(request.Context()); err != nil {
			x.connected.Store(true) // the fault is ours, and must not look like a provider that is unreachable
			return err
		}
	}

	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	if x.attempt.StartLimit > 0 {
		timer := time.AfterFunc(x.attempt.StartLimit, func() {
			if !x.connected.Load() {
				cancel(context.DeadlineExceeded)
			}
		})
		defer timer.Stop()
	}
	request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeStart: func() { x.beganTLS.Store(true) },
		GotConn:           func(httptrace.GotConnInfo) { x.connected.Store(true) },
	}))
	// With GetBody, net/http would repeat a request that has an Idempotency-Key, and the ledger would miss that attempt.
	request.GetBody = nil
	request.Body = &watchedBody{ReadCloser: request.Body, unread: request.ContentLength, whollyRead: &x.whollySent}

	response, err := x.connections.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	x.status, x.header = response.StatusCode, response.Header
	x.body, _ = io.ReadAll(io.LimitReader(response.Body, maxAnswerSize)) // the status counts even if the body breaks off
	return nil
}

// startOver readies the exchange for another request in the same attempt, after a response that shows that no mail was left behind.
func (x *exchange) startOver() {
	x.attempt.BeforeText = nil // it has recorded this attempt already
	x.beganTLS.Store(false)
	x.connected.Store(false)
	x.whollySent.Store(false)
	x.status, x.header, x.body = 0, nil, nil
}

// watchedBody notes when net/http takes the last byte of a request's body. That is before the provider can have it, whereas
// httptrace reports a written request only afterwards, and perhaps after the connection has failed.
type watchedBody struct {
	io.ReadCloser
	unread     int64
	whollyRead *atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.unread -= int64(n); b.unread <= 0 {
		b.whollyRead.Store(true)
	}
	return n, err
}

// post sends a body to a path of the API, and decodes the response into decoded. A response that is not the expected JSON,
// such as a proxy's error page, leaves decoded as it is.
func (x *exchange) post(ctx context.Context, path string, header http.Header, body []byte, decoded any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.relay.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("make the request: %w", err)
	}
	request.Header = header
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "Counterfoil")
	if x.sign != nil {
		if err := x.sign(request, body); err != nil {
			return fmt.Errorf("sign the request: %w", err)
		}
	}
	if err := x.do(request); err != nil {
		return err
	}
	_ = json.Unmarshal(x.body, decoded)
	return nil
}

// object is a JSON object in a request.
type object = map[string]any

// postJSON is post for a JSON body.
func (x *exchange) postJSON(ctx context.Context, path string, header http.Header, body object, decoded any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("encode the request: %w", err)
	}
	header.Set("Content-Type", "application/json")
	return x.post(ctx, path, header, encoded, decoded)
}

func (x *exchange) succeeded() bool { return x.status/100 == 2 }

// failure returns the result of a request that got no response, under the SMTP stage that is most like how far it got.
func (x *exchange) failure(err error) Result {
	var result Result
	switch {
	case x.whollySent.Load():
		result = failure(EndOfData, err)
	case x.connected.Load():
		result = failure(Data, err)
	case x.beganTLS.Load():
		result = x.relay.tlsFailure(err)
	default:
		result = failure(Connect, err)
	}
	if unusable, ok := errors.AsType[setupError](err); ok {
		result = misconfigured(Auth, unusable.fault, unusable.advice)
	}
	result.Reply = x.relay.hideKey(result.Reply)
	return result
}

// setupError says that no request could be made, because something is missing from this node's setup.
type setupError struct{ fault, advice string }

func (e setupError) Error() string { return e.fault }
