package pages

import (
	"net/url"
	"path"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// errorPage reads neither the session nor the database, since either may be what failed.
func (p *Pages) errorPage(c *fiber.Ctx, cause web.Problem) error {
	message := view.Message{Tone: ui.Bad, Ways: p.waysFromUnknown(c)}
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
		message.Ways = []view.Way{{Label: "try_again", Link: p.pageOfForm(c)}}
	case problem.RateLimited:
		message = view.Message{Tone: ui.Warn, Title: "flood_title", Body: "flood_body", Ways: p.repeatRequest(c)}
	case problem.Unavailable, problem.Internal:
		message = view.Message{Tone: ui.Warn, Title: "fault_title", Body: "fault_body", Ways: p.repeatRequest(c)}
		message.Detail = "request " + cause.RequestID.String()
	default:
		// Never the form itself: it may have come from another site.
		message.Title, message.Body, message.Detail = "refused_title", "refused_body", cause.Detail
		message.Ways = []view.Way{{Label: "try_again", Link: p.pageOfForm(c)}}
	}
	return web.Render(c, view.Say(p.frame(c, ""), message))
}

// repeatRequest offers the same request again. A form keeps what was typed, and its key.
func (p *Pages) repeatRequest(c *fiber.Ctx) []view.Way {
	way := view.Way{Label: "try_again"}
	if !web.HasWholeBody(c) {
		way.Link = p.pageOfForm(c)
	} else if c.Method() == fiber.MethodPost {
		way.Action = path.Clean(c.Path())
		way.Fields = url.Values{}
		for name := range c.Request().PostArgs().All() {
			way.Fields.Set(web.Storable(string(name)), web.Field(c, string(name)))
		}
	}
	return []view.Way{way}
}

// pageOfForm is the page that has the form which this request posts to.
func (p *Pages) pageOfForm(c *fiber.Ctx) string {
	// Clean also keeps a path that begins with two slashes from naming another site.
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
		return p.inApp(c, accountPath, nil)
	}
	switch path.Base(action) {
	case "code", "correct", "resend", "erase":
		return path.Dir(action)
	}
	return action
}
