package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

const problemType = "application/problem+json"

// Statuses maps each code to its HTTP status.
var Statuses = map[problem.Code]int{
	problem.InvalidBody:           400,
	problem.KeyRequired:           400,
	problem.InvalidKey:            400,
	problem.InvalidToken:          400,
	problem.WrongCode:             400,
	problem.InvalidResult:         400,
	problem.Unauthorized:          401,
	problem.Forbidden:             403,
	problem.AppClosed:             403,
	problem.NotFound:              404,
	problem.MethodNotAllowed:      405,
	problem.EventRepeated:         406,
	problem.RequestTimeout:        408,
	problem.KeyConflict:           409,
	problem.AlreadyVerified:       409,
	problem.Conflict:              409,
	problem.VerificationCancelled: 410,
	problem.VerificationStopped:   410,
	problem.TokenUsed:             410,
	problem.TokenExpired:          410,
	problem.TokenRevoked:          410,
	problem.CodeLocked:            410,
	problem.ResultUsed:            410,
	problem.ResultExpired:         410,
	problem.BodyTooLarge:          413,
	problem.UnsupportedEncoding:   415,
	problem.InvalidEmail:          422,
	problem.InvalidUserID:         422,
	problem.InvalidReturnURL:      422,
	problem.InvalidField:          422,
	problem.RateLimited:           429,
	problem.HeadersTooLarge:       431,
	problem.Internal:              500,
	problem.Unavailable:           503,
}

// Problem is the body of an error response, in the format of RFC 9457.
type Problem struct {
	Type      string       `json:"type"`
	Title     string       `json:"title"`
	Status    int          `json:"status"`
	Code      problem.Code `json:"code"`
	Detail    string       `json:"detail"`
	RequestID uuid.UUID    `json:"request_id"`
	// GuessesLeft is only for a wrong code.
	GuessesLeft *int `json:"guesses_left,omitzero"`
	// SuggestedEmail is only for a refused address that is a likely typo.
	SuggestedEmail string `json:"suggested_email,omitzero"`
}

// fiberErrors maps the status of an error that Fiber itself raises to the problem that we report for it.
var fiberErrors = map[int]error{
	400: problem.New(problem.InvalidBody, "The request is not valid HTTP."),
	404: problem.New(problem.NotFound, "There is no such route."),
	405: problem.New(problem.MethodNotAllowed, "This route doesn't take that method."),
	408: problem.New(problem.RequestTimeout, "The request arrived too slowly."),
	413: errTooLarge,
	431: errLongHeaders,
}

// ErrorPage shows a problem to a browser.
type ErrorPage func(*fiber.Ctx, Problem) error

// ErrorsAs makes the routes after it answer a browser's errors with a page.
func ErrorsAs(page ErrorPage) fiber.Handler {
	return func(c *fiber.Ctx) error {
		c.Locals(errorPageLocal, page)
		return c.Next()
	}
}

// IsAPI reports whether a path is the API's, whose errors are always JSON.
func IsAPI(path string) bool { return strings.HasPrefix(path, "/v1/") }

// answerError is the one place where an error becomes a response.
func answerError(c *fiber.Ctx, err error) error {
	id := Caller(c).RequestID
	if id == uuid.Nil {
		id = uuid.Must(uuid.NewV7()) // the request reached no middleware
	}
	cause := problemOf(err, id)
	status := Statuses[cause.Code]
	c.Status(status).Response().Header.Del(fiber.HeaderLocation)
	if cause.Code == problem.Unavailable {
		c.Set(fiber.HeaderRetryAfter, "2")
	}
	answer := Problem{
		Type:      "about:blank",
		Title:     http.StatusText(status),
		Status:    status,
		Code:      cause.Code,
		Detail:    cause.Detail,
		RequestID: id,

		GuessesLeft:    cause.GuessesLeft,
		SuggestedEmail: cause.SuggestedEmail,
	}
	if page, ok := c.Locals(errorPageLocal).(ErrorPage); ok && !WantsJSON(c) {
		return page(c, answer)
	}
	return c.JSON(answer, problemType)
}

// problemOf converts an error into a problem that is safe to show to the caller. A failure on our side is logged in full,
// and the caller is told only what kind of failure it was.
func problemOf(err error, request uuid.UUID) *problem.Error {
	if fromFiber, ok := errors.AsType[*fiber.Error](err); ok {
		err = cmp.Or(fiberErrors[fromFiber.Code], fiberErrors[fiber.StatusBadRequest])
	}
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, context.Canceled):
		return &problem.Error{Code: problem.Unavailable, Detail: "The connection was closed before the answer was ready."}
	case postgres.TimedOut(err):
		slog.Warn("the database did not answer in time", "request_id", request, "error", err)
		return &problem.Error{Code: problem.Unavailable, Detail: "The database did not answer in time. Retry with the same key."}
	case postgres.Unavailable(err):
		slog.Warn("the database is unavailable", "request_id", request, "error", err)
		return &problem.Error{Code: problem.Unavailable, Detail: "The database is unavailable. Retry with the same key."}
	case errors.Is(err, context.DeadlineExceeded):
		slog.Warn("the request ran out of time", "request_id", request, "error", err)
		return &problem.Error{Code: problem.Unavailable, Detail: "The request took too long. Retry with the same key."}
	}
	slog.Error("request failed", "request_id", request, "error", err)
	return &problem.Error{Code: problem.Internal, Detail: "Something failed on our side. The logs have it under this request id."}
}

// IsRefusal reports whether err is a problem.Error, which the caller can fix, rather than a failure on our side. A form
// shows such an error, and keeps what was typed.
func IsRefusal(err error) bool { return problem.CodeOf(err) != "" }

// StatusOf returns the HTTP status for an error that IsRefusal accepts.
func StatusOf(err error) int { return Statuses[problem.CodeOf(err)] }
