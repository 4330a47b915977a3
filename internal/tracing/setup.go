package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

// flushLimit is how long a stopping node waits for the collector to take its last spans.
const flushLimit = 2 * time.Second

// Setup turns tracing on if the standard OTEL_ variables name an endpoint. Call it before any span is started, and call
// flush after the last span has ended.
//
// Variables that cannot be used leave tracing off, with a warning. Platforms set them for all their programs at once, so they
// must not keep a node from starting.
func Setup(ctx context.Context) (flush func()) {
	provider, err := newProvider(ctx)
	if err != nil {
		slog.WarnContext(ctx, "tracing is off", "error", err)
	}
	if provider == nil {
		return func() {}
	}
	// The provider is not made the global one, so no library can add spans with URLs or statements in them.
	tracer = provider.Tracer("counterfoil")
	slog.InfoContext(ctx, "tracing is on")
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushLimit)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			slog.WarnContext(ctx, "the last spans were not exported", "error", err)
		}
	}
}

// newProvider returns nil if tracing is off.
func newProvider(ctx context.Context) (*sdktrace.TracerProvider, error) {
	if isOn, err := isConfigured(os.Getenv); !isOn {
		return nil, err
	}
	otel.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	warnings := &rate.Sometimes{Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		// The error may end with the collector's whole response.
		warnings.Do(func() { slog.WarnContext(ctx, "tracing has a problem", "error", fmt.Sprintf("%.300s", err)) })
	}))

	node, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "counterfoil")),
		resource.WithHost(),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("describe this node with OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("prepare the exporter: %w", err)
	}
	// The batcher exports in the background, and drops spans when its queue is full, so a collector never holds up a request.
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(node)), nil
}

// isConfigured reports whether the variables ask for traces. The SDK reads the rest of them. It would ignore the switches
// that are read here, and would send to localhost if the endpoint were missing or malformed.
func isConfigured(getenv func(string) string) (bool, error) {
	get := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv(name))) }
	endpoint := cmp.Or(get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), get("OTEL_EXPORTER_OTLP_ENDPOINT"))
	protocol := cmp.Or(get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), get("OTEL_EXPORTER_OTLP_PROTOCOL"), "http/protobuf")
	exporter := cmp.Or(get("OTEL_TRACES_EXPORTER"), "otlp")

	switch {
	case endpoint == "", exporter == "none", get("OTEL_SDK_DISABLED") == "true":
		return false, nil
	case exporter != "otlp":
		return false, errors.New("OTEL_TRACES_EXPORTER must be otlp or none")
	case protocol != "http/protobuf" && protocol != "http/json":
		return false, errors.New("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, which collectors usually take on port 4318")
	case !isHTTPURL(endpoint):
		return false, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")
	}
	return true, nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
