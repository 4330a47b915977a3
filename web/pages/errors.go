package pages

import (
	"encoding/base64"
	"errors"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// errorPage shows an error as a public page. It reads neither the session nor the database, since either may be what failed.
func (p *Pages) errorPage(c *fiber.Ctx, cause web.Problem) error {
	message := view.Message{Tone: ui.Bad, NextSteps: p.stepsForUnknownID(c)}
	switch cause.Code {
	case problem.InvalidToken:
		message.Title, message.Body = "unknown_title", "unknown_body"
		if _, err := tokenInPath(c); err == nil {
			message.Body = "gone_body"
		}
	case problem.InvalidReturnURL, problem.InvalidField:
		message.Title, message.Body, message.Detail = "misdirected_title", "misdirected_body", cause.Detail
	case problem.NotFound, problem.MethodNotAllowed:
		message.Title, message.Body = "not_found_title", "not_found_body"
	case problem.BodyTooLarge:
		message.Title, message.Body, message.Detail = "refused_title", "too_long_body", cause.Detail
		message.NextSteps = []view.NextStep{{Label: "try_again", Link: p.pageOfForm(c)}}
	case problem.RateLimited:
		message = view.Message{Tone: ui.Warn, Title: "flood_title", Body: "flood_body", NextSteps: p.repeatRequest(c)}
	case problem.Unavailable, problem.Internal:
		message = view.Message{Tone: ui.Warn, Title: "fault_title", Body: "fault_body", NextSteps: p.repeatRequest(c)}
		message.Detail = "request " + cause.RequestID.String()
	default:
		// Link to the form's page instead of offering to post the form again, since the post may have come from another site.
		message.Title, message.Body, message.Detail = "refused_title", "refused_body", cause.Detail
		message.NextSteps = []view.NextStep{{Label: "try_again", Link: p.pageOfForm(c)}}
	}
	frame := p.frame(c, "")
	if cause.Code == problem.InvalidToken || cause.Code == problem.NotFound {
		frame = p.frameForUnknownID(c)
	}
	if frame.Embed != nil && cause.Code == problem.NotFound {
		frame.Embed.Event = view.HostEnded
		message.Title, message.Body, message.Detail = "elsewhere_title", "", cause.Detail
	}
	return web.Render(c, view.MessagePage(frame, message))
}

// repeatRequest returns a "try again" step that repeats this request. A post is repeated with the same fields, including
// its idempotency key. If the body was never read, the step links to the form's page instead.
func (p *Pages) repeatRequest(c *fiber.Ctx) []view.NextStep {
	step := view.NextStep{Label: "try_again"}
	if !web.HasWholeBody(c) {
		step.Link = p.pageOfForm(c)
	} else if c.Method() == fiber.MethodPost {
		step.Action = path.Clean(c.Path())
		step.Fields = url.Values{}
		for name := range c.Request().PostArgs().All() {
			step.Fields.Set(web.Storable(string(name)), web.Field(c, string(name)))
		}
	}
	return []view.NextStep{step}
}

// pageOfForm returns the path of the page that holds the form which this request posted.
func (p *Pages) pageOfForm(c *fiber.Ctx) string {
	// path.Clean also collapses a leading double slash, which a browser would read as the start of another host.
	action := path.Clean(c.Path())
	switch {
	case action == signupPath:
		return p.signupLink(c, signupForm(c))
	case path.Base(action) == path.Base(languagePath):
		return ownPage(web.Field(c, "page"))
	case action == resendPath:
		id := web.IDOrNil(web.Field(c, "verification_id"))
		return verification.PagePath(id)
	case strings.HasPrefix(action, accountPath):
		return p.pathInApp(c, accountPath, nil)
	}
	switch path.Base(action) {
	case "code", "correct", "resend", "erase":
		return path.Dir(action)
	}
	return action
}

// A refused form redirects back to its page, with the error's name in the query. The typed value travels in a cookie,
// because an address or a code must stay out of the browser's history and a proxy's log.
const (
	refusedParameter = "refused"
	typedCookie      = "counterfoil_typed"
	typedLifetime    = 10 * time.Minute
	// maxTyped keeps the cookie under the 4,096 bytes that browsers store.
	maxTyped = 2500

	malformedCode  = "malformed_code"
	honeypotFilled = "filled_trap"
	otherAddress   = "other_address"
)

// field is the part of a form that an error is about.
type field int

const (
	wholeForm field = iota + 1
	emailField
	codeField
)

// formError describes why a form was refused, for display on the form's page.
type formError struct {
	name    string
	field   field
	message string
	// code gives the page the status that the refusal has in the API.
	code  problem.Code
	typed string
}

// formErrors holds the errors that a form's page can show, by the name that is used in the query.
var formErrors = func() map[string]formError {
	all := map[string]formError{
		malformedCode:  {field: codeField, message: "code_malformed", code: problem.WrongCode},
		honeypotFilled: {field: wholeForm, message: "form_stale", code: problem.InvalidBody},
		otherAddress:   {field: emailField, message: "erase_other_address", code: problem.InvalidEmail},

		captchaNeeded: {field: wholeForm, message: captchaNeeded, code: problem.Forbidden},
		// Anyone can open a page with this error in its query, so it must not have a status that an alert counts.
		captchaUnavailable: {field: wholeForm, message: captchaUnavailable, code: problem.Forbidden},
	}
	for _, r := range []formError{
		{field: wholeForm, message: "form_stale", code: problem.KeyRequired},
		{field: wholeForm, message: "form_stale", code: problem.InvalidKey},
		{field: wholeForm, message: "form_stale", code: problem.KeyConflict},
		{field: codeField, message: "code_wrong_code", code: problem.WrongCode},
		{field: codeField, message: "code_wrong_code", code: problem.InvalidToken},
		{field: codeField, message: "code_code_locked", code: problem.CodeLocked},
		{field: codeField, message: "code_token_expired", code: problem.TokenExpired},
		{field: codeField, message: "code_token_revoked", code: problem.TokenRevoked},
		// These errors need no message, because the page of a finished or stopped verification already explains them.
		{code: problem.TokenUsed},
		{code: problem.VerificationCancelled},
		{code: problem.VerificationStopped},
	} {
		all[string(r.code)] = r
	}
	for cause := range address.Causes {
		all[string(cause)] = formError{field: emailField, message: "address_" + string(cause), code: problem.InvalidEmail}
	}
	return all
}()

func formErrorName(err error) string {
	if cause, ok := errors.AsType[address.Defect](err); ok {
		return string(cause)
	}
	switch {
	case errors.Is(err, verification.ErrMalformedCode):
		return malformedCode
	case errors.Is(err, errHoneypotFilled):
		return honeypotFilled
	case errors.Is(err, errOtherAddress):
		return otherAddress
	case errors.Is(err, errCaptchaNeeded):
		return captchaNeeded
	case errors.Is(err, errCaptchaUnavailable):
		return captchaUnavailable
	}
	return string(problem.CodeOf(err))
}

// backToForm redirects to the form's page at path, which will show err and the typed value. It returns err unchanged if
// the page has no message for that error, or if the client wants JSON.
// It redirects instead of rendering the page, because a browser can't reload or go Back to the answer to a POST.
func (p *Pages) backToForm(c *fiber.Ctx, err error, path string, query url.Values, typed string) error {
	name := formErrorName(err)
	if _, shown := formErrors[name]; !shown || web.WantsJSON(c) {
		return err
	}
	encoded := base64.RawURLEncoding.EncodeToString([]byte(typed[:min(len(typed), maxTyped)]))
	setCookie(c, typedCookie, encoded, path, typedLifetime)
	if query == nil {
		query = url.Values{}
	}
	query.Set(refusedParameter, name)
	return web.SeeOther(c, web.WithQuery(path, query))
}

// readFormError returns the error and the typed value that backToForm passed to this page, and sets the response's status
// to match. It returns the zero value if no form was refused.
func readFormError(c *fiber.Ctx) formError {
	name := c.Query(refusedParameter)
	r, known := formErrors[name]
	if !known {
		return formError{}
	}
	c.Status(web.Statuses[r.code])
	typed, _ := base64.RawURLEncoding.DecodeString(c.Cookies(typedCookie))
	r.name = name
	r.typed = web.Storable(string(typed))
	return r
}
