package tracing

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

func TestNothingIsAllocatedWhileTracingIsOff(t *testing.T) {
	ctx, id := t.Context(), uuid.New()
	allocations := testing.AllocsPerRun(100, func() {
		ctx, _ := Continue(ctx, "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
		ctx, span := Start(ctx, "outer", Server)
		_, inner := StartAt(ctx, "inner", Internal, time.Now())
		inner.EndAt(time.Now())
		span.Rename("renamed")
		span.Set("traceparent", span.Traceparent())
		span.SetInt("number", 1000)
		span.SetID(MailID, id)
		span.Fail("failed")
		span.End()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestTracingIsOnOnlyWithAUsableEndpoint(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "
	for _, c := range []struct {
		variables string
		isOn      bool
		warning   string
	}{
		{variables: ""},
		{variables: "OTEL_TRACES_EXPORTER=otlp OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
		{variables: "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://127.0.0.1:4318"},
		{variables: endpoint, isOn: true},
		{variables: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://127.0.0.1/v1/traces", isOn: true},
		{variables: endpoint + "OTEL_SDK_DISABLED=TRUE"},
		{variables: endpoint + "OTEL_SDK_DISABLED=false", isOn: true},
		{variables: endpoint + "OTEL_TRACES_EXPORTER=none"},
		{variables: endpoint + "OTEL_TRACES_EXPORTER=zipkin", warning: "otlp or none"},
		{variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", warning: "http/protobuf"},
		{variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json", isOn: true},
		{variables: "OTEL_EXPORTER_OTLP_ENDPOINT=localhost:4318", warning: "must be a URL"},
		{variables: "OTEL_EXPORTER_OTLP_ENDPOINT=http://:4318", warning: "must be a URL"},
		{variables: "OTEL_EXPORTER_OTLP_ENDPOINT=http://user:secret%@127.0.0.1", warning: "must be a URL"},
	} {
		variables := map[string]string{}
		for pair := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		isOn, err := isConfigured(func(name string) string { return variables[name] })
		if isOn != c.isOn || (err != nil) != (c.warning != "") {
			t.Errorf("%s: on is %v, with the error %v", c.variables, isOn, err)
		}
		if err != nil && (!strings.Contains(err.Error(), c.warning) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: %v", c.variables, err)
		}
	}
}
