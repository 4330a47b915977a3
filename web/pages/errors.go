package pages

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

func (p *Pages) errorPage(c *fiber.Ctx, refusal web.Problem) error {
	message := view.Message{Tone: ui.Bad, Title: "refused_title", Body: "refused_body", Detail: refusal.Detail}
	switch refusal.Code {
	case problem.InvalidToken:
		message = view.Message{Tone: ui.Bad, Title: "unknown_title", Body: "unknown_body", StartAgain: true}
	case problem.VerificationCancelled:
		message = cancelled
	case problem.InvalidReturnURL, problem.InvalidField:
		message.Title, message.Body = "misdirected_title", "misdirected_body"
	case problem.NotFound:
		message = view.Message{Tone: ui.Bad, Title: "not_found_title", Body: "not_found_body", StartAgain: true}
		if refusal.Detail == errElsewhere.Error() {
			message.Title, message.Body = "elsewhere_title", "elsewhere_body"
		}
	case problem.RateLimited:
		message = view.Message{Tone: ui.Warn, Title: "flood_title", Body: "flood_body"}
	case problem.Unavailable, problem.Internal:
		message = view.Message{Tone: ui.Warn, Title: "fault_title", Body: "fault_body", Detail: "request " + refusal.RequestID.String()}
	}
	return web.Render(c, view.Say(p.frame(c, ""), message))
}

var cancelled = view.Message{Tone: ui.Plain, Title: "cancelled_title", Body: "cancelled_body"}

// addressError is why an address was refused, or "" if err is about something else.
func addressError(printer locale.Printer, err error) string {
	if cause, ok := errors.AsType[address.Cause](err); ok {
		return printer.T("address_" + string(cause))
	}
	return ""
}
