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
)

// observe gives a request its id, its client and its deadline, and logs how it ended.
func observe(trustedProxies Proxies) fiber.Handler {
	return func(c *fiber.Ctx) error {
		began := time.Now()
		caller := verification.Caller{RequestID: uuid.Must(uuid.NewV7()), Client: clientOf(c, trustedProxies)}
		c.Locals(callerLocal, caller)
		// Not from c.Context(), which ends as soon as shutdown begins.
		ctx, cancel := context.WithTimeout(context.Background(), Deadline)
		defer cancel()
		c.SetUserContext(ctx)
		c.Set(fiber.HeaderXRequestID, caller.RequestID.String())
		c.Set(fiber.HeaderCacheControl, "no-store")
		c.Set(fiber.HeaderXContentTypeOptions, "nosniff")

		err := c.Next()
		if err != nil {
			err = answerError(c, err)
		}
		logRequest(c, caller.RequestID, time.Since(began))
		return err
	}
}

// logRequest names the route's pattern, never the path: a path may hold a token or a user id.
func logRequest(c *fiber.Ctx, id uuid.UUID, took time.Duration) {
	route, status := c.Route().Path, c.Response().StatusCode()
	metrics.Requests.WithLabelValues(c.Method(), route, strconv.Itoa(status)).Observe(took.Seconds())
	level := slog.LevelInfo
	if status < fiber.StatusBadRequest && isRoutine(route) {
		level = slog.LevelDebug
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

// Caller is the request's id and client, with no key.
func Caller(c *fiber.Ctx) verification.Caller {
	caller, _ := c.Locals(callerLocal).(verification.Caller)
	return caller
}

// HeaderKey is the idempotency key from either header, bare or in double quotes, or "".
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

// ID reads an id. What is no id names nothing, so it is not found.
func ID(typed string) (uuid.UUID, error) {
	id, err := uuid.Parse(text.Trim(typed))
	if err != nil {
		return id, problem.New(problem.NotFound, "Nothing has that id.")
	}
	return id, nil
}

// IDOrNil reads an id for a look-up. What is no id gives the nil id, which nothing has.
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

// Field is a form's value, or the text of its file, else the query's value.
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

// textOf can't fail: the file is in memory, and no encoding takes more than three bytes for one.
func textOf(upload *multipart.FileHeader) string {
	file, err := upload.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := text.Read(file, 3*maxUpload)
	// A form with no file chosen has an empty value, which an empty file must differ from.
	return cmp.Or(content, "\n")
}

// Fields has the Field of every name that the request has.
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

// Query is a value of the query.
func Query(c *fiber.Ctx, name string) string { return Storable(c.Query(name)) }

// Storable turns what PostgreSQL can't store into U+FFFD, which every parser refuses by name.
func Storable(value string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\x00", "\uFFFD")
}
