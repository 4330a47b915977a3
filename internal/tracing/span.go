// Package tracing records OpenTelemetry spans, and exports them over OTLP. While tracing is off, which is the default,
// its functions do nothing and allocate nothing.
//
// Spans leave the installation, and erasure cannot reach them. So give a span only fixed words, numbers, and the ids of
// requests and mails. Never give it an error's text or a path, which may quote an address or a token, or a verification's id,
// which opens that verification's waiting page.
package tracing

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Header is the W3C header that names a caller's span. Its companions, tracestate and baggage, are free text, and are never read.
const Header = "traceparent"

// MailID is the attribute that has a mail's id, as the receipt and the logs do.
const MailID = "counterfoil.outbox_event_id"

// The kinds of span.
const (
	Internal = trace.SpanKindInternal
	Server   = trace.SpanKindServer
	Client   = trace.SpanKindClient
	Producer = trace.SpanKindProducer
	Consumer = trace.SpanKindConsumer
)

// tracer is nil while tracing is off.
var tracer trace.Tracer

// IsOn reports whether tracing is on.
func IsOn() bool { return tracer != nil }

// Span is one timed step. It is exported only if it is ended. The zero Span does nothing.
//
// OpenTelemetry's own no-op tracer would allocate a context for each span, and a slice for each call that sets attributes.
type Span struct{ span trace.Span }

// Start begins a child of the span in ctx, or a new trace if ctx has no span. The returned context has the new span.
func Start(ctx context.Context, name string, kind trace.SpanKind) (context.Context, Span) {
	return StartAt(ctx, name, kind, time.Time{})
}

// StartAt is Start for a step that began earlier. The zero time means now.
func StartAt(ctx context.Context, name string, kind trace.SpanKind, began time.Time) (context.Context, Span) {
	if !IsOn() {
		return ctx, Span{}
	}
	ctx, span := tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithTimestamp(began))
	return ctx, Span{span}
}

// Continue returns a context whose span is the one that a traceparent names. If the traceparent is empty or malformed,
// it returns ctx and false.
func Continue(ctx context.Context, traceparent string) (context.Context, bool) {
	if !IsOn() {
		return ctx, false
	}
	carrier := propagation.MapCarrier{Header: traceparent}
	parent := trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
	if !parent.IsValid() {
		return ctx, false
	}
	return trace.ContextWithRemoteSpanContext(ctx, parent), true
}

// Traceparent returns the text from which Continue resumes the span's trace, or "" while tracing is off. It also says whether
// the trace is sampled, so a worker follows the choice that was made for the request.
func (s Span) Traceparent() string {
	if s.span == nil {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.span), carrier)
	return carrier[Header]
}

// IsRecording reports whether the span is sampled and has not ended.
func (s Span) IsRecording() bool { return s.span != nil && s.span.IsRecording() }

// Rename changes the span's name.
func (s Span) Rename(name string) {
	if s.IsRecording() {
		s.span.SetName(name)
	}
}

// Set adds an attribute, unless its value is empty.
func (s Span) Set(key, value string) {
	if s.IsRecording() && value != "" {
		s.span.SetAttributes(attribute.String(key, value))
	}
}

// SetInt adds an attribute that is a number.
func (s Span) SetInt(key string, value int) {
	if s.IsRecording() {
		s.span.SetAttributes(attribute.Int(key, value))
	}
}

// SetID adds an attribute that is an id, unless the id is uuid.Nil.
func (s Span) SetID(key string, id uuid.UUID) {
	if s.IsRecording() && id != uuid.Nil {
		s.Set(key, id.String())
	}
}

// Fail marks the span as failed. errorType is a fixed word for the kind of failure.
func (s Span) Fail(errorType string) {
	if s.IsRecording() {
		s.span.SetStatus(codes.Error, "")
		s.Set("error.type", errorType)
	}
}

// End ends the span.
func (s Span) End() { s.EndAt(time.Time{}) }

// EndAt is End for a step that ended earlier. The zero time means now.
func (s Span) EndAt(ended time.Time) {
	if s.IsRecording() {
		s.span.End(trace.WithTimestamp(ended))
	}
}
