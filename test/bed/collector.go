package bed

import (
	"crypto/rand"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Collector stands in for an OpenTelemetry collector, which takes spans over OTLP.
type Collector struct {
	*httptest.Server

	t     testing.TB
	mu    sync.Mutex
	raw   []byte
	spans []Span
}

// Span is a span that a Collector got. Its ids are in hexadecimal, and its attributes include those of its resource.
type Span struct {
	Name, Trace, ID, Parent string
	Start, End              time.Time
	Attributes              map[string]string
}

// NewCollector starts a collector.
func NewCollector(t testing.TB) *Collector {
	c := &Collector{t: t}
	c.Server = httptest.NewServer(http.HandlerFunc(c.receive))
	t.Cleanup(c.Close)
	return c
}

// ExportTo returns the variables that make a node export its spans to a URL with little delay.
func ExportTo(url string) []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + url, "OTEL_BSP_SCHEDULE_DELAY=20"}
}

// NewTraceparent returns the id of a new trace, and a traceparent header in which a caller asks for that trace to be sampled.
func NewTraceparent() (trace, header string) {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	trace = hex.EncodeToString(id)
	return trace, "00-" + trace + "-" + CallersSpan + "-01"
}

// CallersSpan is the id of the span in a header from NewTraceparent.
const CallersSpan = "00f067aa0ba902b7"

// CreateWithHeaders starts a verification under a new key. Headers are pairs of name and value.
func (a API) CreateWithHeaders(user, email string, headers ...string) Response {
	a.t.Helper()
	body := Fields{"user_id": user, "email": email}.String()
	return a.Call(http.MethodPost, CreatePath, body, append(headers, "Idempotency-Key", rand.Text())...)
}

func (c *Collector) receive(_ http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the node was killed
	}
	// TracesData has the same encoding as an export request.
	var traces tracepb.TracesData
	if err := proto.Unmarshal(body, &traces); err != nil || request.URL.Path != "/v1/traces" {
		c.t.Errorf("the collector got no spans at %s: %v", request.URL.Path, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, body...)
	for _, resource := range traces.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				c.spans = append(c.spans, spanOf(resource, span))
			}
		}
	}
}

func spanOf(resource *tracepb.ResourceSpans, span *tracepb.Span) Span {
	attributes := map[string]string{}
	for _, attribute := range slices.Concat(resource.Resource.Attributes, span.Attributes) {
		attributes[attribute.Key] = attribute.Value.GetStringValue()
		if number := attribute.Value.GetIntValue(); number != 0 {
			attributes[attribute.Key] = strconv.FormatInt(number, 10)
		}
	}
	return Span{
		Name:       span.Name,
		Trace:      hex.EncodeToString(span.TraceId),
		ID:         hex.EncodeToString(span.SpanId),
		Parent:     hex.EncodeToString(span.ParentSpanId),
		Start:      time.Unix(0, int64(span.StartTimeUnixNano)),
		End:        time.Unix(0, int64(span.EndTimeUnixNano)),
		Attributes: attributes,
	}
}

// Raw returns all the bytes that were exported so far.
func (c *Collector) Raw() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.raw)
}

// Spans returns the spans of one trace, or all spans for "", in the order in which they started.
func (c *Collector) Spans(trace string) []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	spans := slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool { return trace != "" && s.Trace != trace })
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	return spans
}

// Named returns the Spans that have a name.
func (c *Collector) Named(trace, name string) []Span {
	return slices.DeleteFunc(c.Spans(trace), func(s Span) bool { return s.Name != name })
}

// Await returns a trace's Nth span of a name, once it has come.
func (c *Collector) Await(trace, name string, n int) Span {
	c.t.Helper()
	Eventually(c.t, "the span "+name, func() bool { return len(c.Named(trace, name)) >= n })
	return c.Named(trace, name)[n-1]
}
