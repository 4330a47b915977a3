package web

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/metrics"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
)

// Deadline bounds a request's work, so that an absent database gives a 503 within five seconds.
const Deadline = 4 * time.Second

type local int

const (
	callerLocal local = iota
	errorPageLocal
	unreadBodyLocal
	hasKeyLocal
	placeLocal
	traceLocal
)

// observe returns middleware that gives a request its id, client address and deadline, turns a handler's error into a
// response, and logs the result.
func observe(trustedProxies Proxies) fiber.Handler {
	return func(c *fiber.Ctx) error {
		began := time.Now()
		caller := verification.Caller{RequestID: uuid.Must(uuid.NewV7()), Client: clientOf(c, trustedProxies)}
		c.Locals(callerLocal, caller)
		// Don't derive from c.Context(): it is cancelled as soon as shutdown begins, and requests in flight must finish.
		ctx, cancel := context.WithTimeout(context.Background(), Deadline)
		defer cancel()
		c.SetUserContext(ctx)
		startSpan(c, began)
		c.Set(fiber.HeaderXRequestID, caller.RequestID.String())
		// Without no-transform, a proxy may rewrite a page. Cloudflare, for one, hides every email address in it.
		c.Set(fiber.HeaderCacheControl, "no-store, no-transform")
		c.Set(fiber.HeaderXContentTypeOptions, "nosniff")

		err := c.Next()
		if err != nil {
			err = answerError(c, err)
		}
		logRequest(c, caller.RequestID, time.Since(began))
		return err
	}
}

// logRequest records a finished request in the log, the metrics and its trace. It uses the route's pattern instead of the
// path, because a path may contain a token or a user id.
func logRequest(c *fiber.Ctx, id uuid.UUID, took time.Duration) {
	route, status := c.Route().Path, c.Response().StatusCode()
	metrics.Requests.WithLabelValues(c.Method(), route, strconv.Itoa(status)).Observe(took.Seconds())
	level := slog.LevelInfo
	if status < fiber.StatusBadRequest && isRoutine(route) {
		level = slog.LevelDebug // its span is not ended, so probes, assets and polls make no traces
	} else {
		endSpan(c, route, status)
	}
	slog.LogAttrs(c.UserContext(), level, "request",
		slog.String("request_id", id.String()),
		slog.String("method", c.Method()),
		slog.String("route", route),
		slog.Int("status", status),
		slog.Int64("ms", took.Milliseconds()))
}

func isRoutine(route string) bool {
	switch route {
	case "/healthz", "/readyz", "/static/:name", "/brand.css", "/theme.css":
		return true
	}
	return strings.HasSuffix(route, "/status")
}

// Caller returns the request's id and client address. The idempotency key is left empty for the handler to fill in.
func Caller(c *fiber.Ctx) verification.Caller {
	caller, _ := c.Locals(callerLocal).(verification.Caller)
	return caller
}

// HeaderKey returns the idempotency key from Idempotency-Key or X-Request-Key, without any double quotes around it, or ""
// if there is none. Two different keys are an error.
func HeaderKey(c *fiber.Ctx) (string, error) {
	var key string
	for _, name := range []string{"Idempotency-Key", "X-Request-Key"} {
		for _, value := range c.Request().Header.PeekAll(name) {
			given := strings.TrimSpace(string(value))
			if len(given) >= 2 && given[0] == '"' && given[len(given)-1] == '"' {
				given = given[1 : len(given)-1]
			}
			switch {
			case key == "":
				key = given
			case given != "" && given != key:
				return "", problem.New(problem.InvalidKey, "The request has two different keys. Send one.")
			}
		}
	}
	return key, nil
}

// ID parses a UUID. A malformed id gives a not-found error, just as an unknown id would.
func ID(typed string) (uuid.UUID, error) {
	id, err := uuid.Parse(text.Trim(typed))
	if err != nil {
		return id, problem.New(problem.NotFound, "Nothing has that id.")
	}
	return id, nil
}

// IDOrNil parses a UUID for a look-up. A malformed id gives uuid.Nil, which matches no record.
func IDOrNil(typed string) uuid.UUID {
	id, err := ID(typed)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// WantsJSON reports whether the client asked for JSON ahead of HTML.
func WantsJSON(c *fiber.Ctx) bool {
	best := c.Accepts(fiber.MIMETextHTML, fiber.MIMEApplicationJSON, problemType)
	return best == fiber.MIMEApplicationJSON || best == problemType
}

// Field returns the posted field with this name, or the text of the uploaded file with this name, or else the query
// parameter.
func Field(c *fiber.Ctx, name string) string {
	if posted := c.Request().PostArgs(); posted.Has(name) {
		return Storable(string(posted.Peek(name)))
	}
	if form, err := c.MultipartForm(); err == nil && len(form.Value[name]) > 0 {
		return Storable(form.Value[name][0])
	} else if err == nil && len(form.File[name]) > 0 {
		return Storable(textOf(form.File[name][0]))
	}
	return Query(c, name)
}

// textOf returns an uploaded file's content as UTF-8. Reading can't fail: the file is in memory, and conversion to UTF-8
// at most triples its size.
func textOf(upload *multipart.FileHeader) string {
	file, err := upload.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := text.Read(file, 3*maxUpload)
	// Return a newline for an empty file, because an empty string means that no file was chosen.
	return cmp.Or(content, "\n")
}

// Fields returns all of the request's form fields, files and query parameters, each with the value that Field gives.
func Fields(c *fiber.Ctx) url.Values {
	var names []string
	for _, args := range []*fasthttp.Args{c.Request().PostArgs(), c.Request().URI().QueryArgs()} {
		for name := range args.All() {
			names = append(names, string(name))
		}
	}
	if form, err := c.MultipartForm(); err == nil {
		names = slices.AppendSeq(names, maps.Keys(form.Value))
		names = slices.AppendSeq(names, maps.Keys(form.File))
	}
	fields := url.Values{}
	for _, name := range names {
		fields.Set(name, Field(c, name))
	}
	return fields
}

// Query returns a query parameter, with any bytes that PostgreSQL cannot store replaced.
func Query(c *fiber.Ctx, name string) string { return Storable(c.Query(name)) }

// Storable replaces invalid UTF-8 and NUL bytes, which PostgreSQL can't store, with U+FFFD. Our input parsers reject that
// character, so the caller gets an error about the field instead of a database failure.
func Storable(value string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\x00", "\uFFFD")
}
