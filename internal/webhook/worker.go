package webhook

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/riverqueue/river"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const requestTimeout = 15 * time.Second

// retryDelays add up to about three days. The first ones are short, for a receiver that is restarting.
var retryDelays = []time.Duration{
	3 * time.Second, 15 * time.Second, 2 * time.Minute, 15 * time.Minute, time.Hour,
	4 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// Worker works Job.
type Worker struct {
	river.WorkerDefaults[Job]
	db     *postgres.DB
	keys   secret.ServerKeys
	client *http.Client
}

// NewWorker returns a worker that reaches public addresses, and those in networks.
func NewWorker(db *postgres.DB, keys secret.ServerKeys, networks []netip.Prefix) *Worker {
	// Checked as the socket connects, so that no DNS answer can differ from the one that was checked.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !MayReach(target.Addr(), networks) {
			return errors.New("not a public address: add its network to COUNTERFOIL_WEBHOOK_NETWORKS")
		}
		return nil
	}}
	return &Worker{db: db, keys: keys, client: &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{DialContext: dialer.DialContext, IdleConnTimeout: 30 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// NextRetry adds up to a tenth of jitter, so that a receiver's backlog doesn't return all at once.
func (w *Worker) NextRetry(job *river.Job[Job]) time.Time {
	delay := retryDelays[min(max(job.Attempt, 1), len(retryDelays))-1]
	return time.Now().Add(delay + rand.N(delay/10))
}

// Work makes one attempt and records it.
func (w *Worker) Work(ctx context.Context, job *river.Job[Job]) error {
	row, err := postgres.Optional(w.db.WebhookGet(ctx, job.Args.MessageID))
	if err != nil || row == nil || row.WebhookMessage.State != ledger.WebhookStatePending {
		return err
	}
	message, endpoint := row.WebhookMessage, row.WebhookEndpoint
	status, answer := http.StatusGone, "not sent: the endpoint is off"
	if endpoint.DisabledAt == nil {
		status, answer = w.post(ctx, endpoint, message)
	}

	attempt := queries.WebhookRecordAttemptParams{ID: message.ID, Answer: text.Line(answer), State: ledger.WebhookStatePending}
	switch {
	case status/100 == 2:
		attempt.State, attempt.ForgetBody = ledger.WebhookStateDelivered, message.Type == string(UserErased)
	case status == http.StatusGone:
		attempt.State = ledger.WebhookStateFailed
		if err := w.db.EndpointDisable(ctx, endpoint.ID); err != nil {
			return err
		}
	case job.Attempt >= job.MaxAttempts:
		attempt.State = ledger.WebhookStateFailed
	}
	if err := w.db.WebhookRecordAttempt(ctx, attempt); err != nil || attempt.State != ledger.WebhookStatePending {
		return err
	}
	return fmt.Errorf("webhook %s: %s", message.ID, attempt.Answer)
}

// post returns the receiver's status, or 0 with what went wrong.
func (w *Worker) post(ctx context.Context, endpoint queries.WebhookEndpoint, message queries.WebhookMessage) (int, string) {
	request, err := w.sign(ctx, endpoint, message)
	if err != nil {
		return 0, err.Error()
	}
	response, err := w.client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL may hold a secret
		}
		return 0, err.Error()
	}
	_ = response.Body.Close()
	return response.StatusCode, fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

func (w *Worker) sign(ctx context.Context, endpoint queries.WebhookEndpoint, message queries.WebhookMessage) (*http.Request, error) {
	signingKey, err := w.keys.Open(endpoint.SealedSecret)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhookRaw(signingKey)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(message.ID.String(), now, []byte(*message.Body))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL, strings.NewReader(*message.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Counterfoil")
	request.Header.Set(standardwebhooks.HeaderWebhookID, message.ID.String())
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}
