//go:build bench

// Package bench measures the built binary. docs/reference/performance.md has the method and the figures.
package bench

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

const (
	connections = 16
	createPath  = "/v1/email-verifications"
)

// distances are the round trips to the database that the benchmarks report side by side: the same machine, and a hosted database.
var distances = []time.Duration{0, 5 * time.Millisecond}

func TestMain(m *testing.M) { Main(m) }

// rig is one node with all roles, its sink, and a client.
type rig struct {
	*Site
	b      *testing.B
	sink   *sink
	client *fasthttp.HostClient
}

// newRig starts a site's first node, with a sink in place of its relay.
func newRig(b *testing.B, site *Site, relayDelay time.Duration) rig {
	mails := newSink(b, relayDelay)
	site.Start("COUNTERFOIL_SMTP_URL=smtp://" + mails.address)
	return rigOf(b, site, mails)
}

// rigOf is for a site that runs already.
func rigOf(b *testing.B, site *Site, mails *sink) rig {
	client := &fasthttp.HostClient{
		Addr:               strings.TrimPrefix(site.URL, "http://"),
		MaxConns:           connections,
		MaxConnWaitTimeout: time.Minute,
	}
	return rig{Site: site, b: b, sink: mails, client: client}
}

// post fails the benchmark unless the answer has want in it, so that no refusal is timed as work.
func (r rig) post(path, key, body, want string) string {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI(r.URL + path)
	request.Header.SetMethod("POST")
	request.Header.Set("Authorization", "Bearer "+r.Key)
	request.Header.Set("Idempotency-Key", key)
	request.SetBodyString(body)
	err := r.client.Do(request, response)
	answer := string(response.Body())
	if err != nil || !strings.Contains(answer, want) {
		r.b.Fatalf("%s: %v %s", path, err, answer)
	}
	return answer
}

// create returns the new verification's id.
func (r rig) create(user string) string { return r.createUnder(user, "create", "") }

// createUnder is create under a given idempotency key. moreFields is JSON that begins with a comma, or is empty.
func (r rig) createUnder(user, key, moreFields string) string {
	answer := r.post(createPath, key, `{"user_id":"`+user+`","email":"`+user+`@example.com"`+moreFields+`}`, `"decision":"sent"`)
	_, id, _ := strings.Cut(answer, `"verification_id":"`)
	return id[:36]
}

func (r rig) resendEarly(id string) {
	r.post(createPath+"/"+id+"/resend", "resend", "", `"reason":"cooldown"`)
}

func (r rig) confirm(token string) {
	r.post(createPath+"/confirm", "", `{"token":"`+token+`"}`, `"status":"verified"`)
}

// tokens derives the links of verifications as the worker does, in the order of the ids.
func (r rig) tokens(ids []string) (links []string) {
	keys := Must(secret.ParseServerKeys(r.SecretKey))(r.b)
	tokens := r.DB.Rows(`SELECT t.id FROM unnest($1::uuid[]) WITH ORDINALITY v (id, place)
		JOIN email_verification_tokens t ON t.verification_id = v.id ORDER BY v.place`, ids)
	for id := range strings.SplitSeq(tokens, ", ") {
		credential, _ := keys.Derive(keys.CurrentID(), uuid.MustParse(id), 6)
		links = append(links, credential.Link)
	}
	return links
}

// drive makes n calls over all the connections, and returns each one's milliseconds.
func drive(n int, call func(i int)) []float64 {
	var next atomic.Int64
	took := make([]float64, n)
	AtOnce(connections, func(int) bool {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			took[i] = timed(func() { call(i) })
		}
		return true
	})
	return took
}

func timed(call func()) float64 {
	began := time.Now()
	call()
	return time.Since(began).Seconds() * 1000
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

// median is the mean of the two middle values when their number is even.
func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
