package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/riverqueue/river"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/queries"
)

const (
	requestTimeout = 15 * time.Second
	// jobLimit is the time allowed for a whole job: sending the request and recording the result.
	jobLimit = 40 * time.Second
	// maxAnswerHeaders limits the size of a response's headers. Go's default of 10 MB can take 200 MB of memory once parsed.
	maxAnswerHeaders = 64 << 10
	// maxRetryAfter limits how long one response can postpone a message.
	maxRetryAfter = 4 * time.Hour
)

// retryDelays add up to about three days. The first ones are short, for a receiver that is restarting.
var retryDelays = []time.Duration{
	3 * time.Second, 15 * time.Second, 2 * time.Minute, 15 * time.Minute, time.Hour,
	4 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// Worker is the River worker that posts webhook messages to their endpoints.
type Worker struct {
	river.WorkerDefaults[Job]
	db     *postgres.DB
	keys   secret.ServerKeys
	client *http.Client
	// askedDelays maps a job's id to the time.Duration that its receiver asked for in Retry-After. It carries the value from
	// Work to NextRetry, which River calls right after Work fails. A snooze would not count as an attempt, so retries would
	// never end.
	askedDelays sync.Map
}

// NewWorker returns a worker that may connect only to public IP addresses, and to addresses in the given networks.
func NewWorker(db *postgres.DB, keys secret.ServerKeys, networks []netip.Prefix) *Worker {
	// Check the IP address at the moment of connecting. An earlier check could be bypassed by a DNS answer that then
	// changes.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !MayReach(target.Addr(), networks) {
			return errors.New("not a public address: add its network to COUNTERFOIL_WEBHOOK_NETWORKS")
		}
		return nil
	}}
	transport := &http.Transport{
		DialContext:            dialer.DialContext,
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConnsPerHost:    WorkersPerQueue,
		MaxResponseHeaderBytes: maxAnswerHeaders,
	}
	return &Worker{db: db, keys: keys, client: &http.Client{
		Timeout:       requestTimeout,
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// NextRetry returns when to retry a failed job. It adds up to 10% of random jitter to the delay, so that a receiver's failed
// events are not all retried at the same moment. A receiver's Retry-After can lengthen the delay, but not shorten it.
func (w *Worker) NextRetry(job *river.Job[Job]) time.Time {
	delay := retryDelays[min(max(job.Attempt, 1), len(retryDelays))-1]
	if asked, ok := w.askedDelays.LoadAndDelete(job.ID); ok {
		delay = max(delay, asked.(time.Duration))
	}
	return time.Now().Add(delay + rand.N(delay/10))
}

// Timeout limits how long a job may run. After this time, River also assumes that the worker died, and runs the job again.
func (w *Worker) Timeout(*river.Job[Job]) time.Duration { return w.db.JobTimeout(jobLimit) }

// Work makes one attempt to deliver a webhook message, and records the result.
func (w *Worker) Work(ctx context.Context, job *river.Job[Job]) error {
	row, err := w.db.WebhookGet(ctx, job.Args.MessageID)
	if postgres.NoRows(err) {
		return nil // erased, or its endpoint was removed
	}
	if err != nil {
		return fmt.Errorf("read the webhook message: %w", err)
	}
	message, endpoint := row.WebhookMessage, row.WebhookEndpoint
	if message.State != ledger.WebhookStatePending {
		return nil
	}
	status, answer := http.StatusGone, "not sent: the endpoint is off"
	isOn := endpoint.DisabledAt == nil
	var askedDelay time.Duration
	if isOn {
		status, answer, askedDelay = w.post(ctx, row)
	}
	state := stateAfter(status, job.Attempt >= job.MaxAttempts)
	if isOn && state != ledger.WebhookStateDelivered {
		// If the endpoint's URL changed during the attempt, the failure belongs to the old URL. Retry at once with the new
		// URL.
		unmoved, err := w.db.EndpointNoteFailure(ctx, queries.EndpointNoteFailureParams{
			ID:      endpoint.ID,
			URL:     endpoint.URL,
			TurnOff: status == http.StatusGone,
		})
		if err != nil {
			return fmt.Errorf("note the endpoint's failure: %w", err)
		}
		if !unmoved {
			return river.JobSnooze(0)
		}
	}

	err = w.db.WebhookRecordAttempt(ctx, queries.WebhookRecordAttemptParams{
		ID:     message.ID,
		State:  state,
		Answer: text.Line(answer),
		// Delete the body of a delivered user.erased event, since it is the last stored data about the erased person.
		ForgetBody: state == ledger.WebhookStateDelivered && message.Type == string(UserErased),
	})
	if err != nil {
		return fmt.Errorf("record the webhook attempt: %w", err)
	}
	if state == ledger.WebhookStatePending {
		w.askedDelays.Store(job.ID, askedDelay)
		// An error makes River try again.
		return fmt.Errorf("webhook %s: %s", message.ID, text.Line(answer))
	}
	return nil
}

func stateAfter(status int, isLastAttempt bool) ledger.WebhookState {
	switch {
	case status >= 200 && status < 300:
		return ledger.WebhookStateDelivered
	case status == http.StatusGone, isLastAttempt:
		return ledger.WebhookStateFailed
	}
	return ledger.WebhookStatePending
}

// post signs and sends a message. It returns the HTTP status code, a description of the response, and the delay that
// the response asks for. If there was no response, it returns 0 and the error's text.
func (w *Worker) post(ctx context.Context, row queries.WebhookGetRow) (int, string, time.Duration) {
	request, err := w.sign(ctx, row)
	if err != nil {
		return 0, err.Error(), 0
	}
	response, err := w.client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL may hold a secret
		}
		return 0, err.Error(), 0
	}
	_ = response.Body.Close()
	answer := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	return response.StatusCode, answer, min(weburl.RetryAfter(response.Header), maxRetryAfter)
}

func (w *Worker) sign(ctx context.Context, row queries.WebhookGetRow) (*http.Request, error) {
	message, endpoint := row.WebhookMessage, row.WebhookEndpoint
	body, err := openBody(w.keys, *message.Body)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signatures(w.keys, append([][]byte{endpoint.SealedSecret}, row.ReplacedSecrets...), message.ID, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL, bytes.NewReader(body))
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

// special lists the ranges that netip counts as global unicast, but that are not on the public internet or that embed an
// IPv4 address. They are from IANA's special-purpose address registries.
var special = func() (ranges []netip.Prefix) {
	for _, cidr := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	} {
		ranges = append(ranges, netip.MustParsePrefix(cidr))
	}
	return ranges
}()

var globalIPv6 = netip.MustParsePrefix("2000::/3")

// MayReach reports whether a webhook may connect to an IP address. The address must be public, or in one of the given networks.
func MayReach(addr netip.Addr, networks []netip.Prefix) bool {
	addr = addr.Unmap().WithZone("")
	within := func(p netip.Prefix) bool { return p.Contains(addr) }
	if slices.ContainsFunc(networks, within) {
		return true
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || within(globalIPv6)) && !slices.ContainsFunc(special, within)
}

// lookupTime limits the DNS look-up in WhyUnreachable. It is short because an operator is waiting for the response.
const lookupTime = 2 * time.Second

// WhyUnreachable returns a warning if a worker probably cannot connect to an endpoint's URL, and otherwise "". It resolves
// the host name, but does not connect. The result is only a warning, because the worker nodes may have a different
// configuration or resolver than this process.
func WhyUnreachable(ctx context.Context, url string, networks []netip.Prefix) string {
	parsed, err := weburl.Parse(text.Trim(url))
	if err != nil {
		return ""
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16); err != nil || port == 0 {
		return "No event will reach this URL, since a port is a number from 1 to 65535."
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname())
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fmt.Sprintf("No event will reach this URL while %s has no address. Check its spelling.", parsed.Hostname())
	}
	if err != nil {
		return fmt.Sprintf("Events may not reach this URL: the address of %s could not be looked up.", parsed.Hostname())
	}
	if slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return MayReach(addr, networks) }) {
		return ""
	}
	return fmt.Sprintf("No event will reach this URL, since %s is not a public address. "+
		"Add its network to COUNTERFOIL_WEBHOOK_NETWORKS, and restart the workers.", addresses[0].Unmap())
}
