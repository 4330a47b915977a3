package web

import (
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/tracing"
)

// requestTrace is a request's span, with the time at which the request began.
type requestTrace struct {
	span  tracing.Span
	began time.Time
}

// startSpan gives the request a span, which is a child of any span that the request's context has. The span replaces any
// earlier span of the request, which is then never ended, and so never exported.
func startSpan(c *fiber.Ctx, began time.Time) {
	if !tracing.IsOn() {
		return
	}
	ctx, span := tracing.StartAt(c.UserContext(), c.Method(), tracing.Server, began)
	c.SetUserContext(ctx)
	c.Locals(traceLocal, requestTrace{span: span, began: began})
}

// joinCallersTrace moves the request into the trace that its traceparent header names. Only a caller with an API key may
// ask for that. Otherwise any visitor could override the sampler, to run up the operator's bill or to go unrecorded, and
// could add spans to other people's traces.
func joinCallersTrace(c *fiber.Ctx) {
	own, isTraced := c.Locals(traceLocal).(requestTrace)
	if !isTraced {
		return
	}
	if ctx, hasParent := tracing.Continue(c.UserContext(), c.Get(tracing.Header)); hasParent {
		c.SetUserContext(ctx)
		startSpan(c, own.began)
	}
}

// endSpan names the request's span and ends it. Like the log, it uses the route's pattern, because a path may contain a token
// or a user id.
func endSpan(c *fiber.Ctx, route string, status int) {
	own, isTraced := c.Locals(traceLocal).(requestTrace)
	if !isTraced {
		return
	}
	span := own.span
	span.Rename(c.Method() + " " + route)
	span.Set("http.request.method", c.Method())
	span.Set("http.route", route)
	span.SetInt("http.response.status_code", status)
	span.SetID("counterfoil.request_id", Caller(c).RequestID)
	if status >= fiber.StatusInternalServerError {
		span.Fail(strconv.Itoa(status))
	}
	span.End()
}
