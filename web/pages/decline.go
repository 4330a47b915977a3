package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
	"counterfoil/queries"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

func (p *Pages) declineShow(c *fiber.Ctx) error {
	use, err := p.Service.Peek(c.UserContext(), c.Params("*"))
	if err != nil {
		return err
	}
	return p.showDecline(c, use)
}

func (p *Pages) decline(c *fiber.Ctx) error {
	use, err := p.Service.Decline(c.UserContext(), web.Caller(c), c.Params("*"))
	if err != nil {
		return err
	}
	return p.showDecline(c, use)
}

func (p *Pages) showDecline(c *fiber.Ctx, use verification.Use) error {
	token, _ := secret.ParseLink(c.Params("*"))
	message := view.Message{Tone: ui.Plain, Title: "decline_title", Body: "decline_body", Action: "/decline/" + token, Button: "decline_button"}
	switch use.Status {
	case queries.StatusCancelled:
		message = cancelled
	case queries.StatusVerified:
		message = view.Message{Tone: ui.Warn, Title: "used_title", Body: "decline_late_body"}
		c.Status(fiber.StatusGone)
	}
	return web.Render(c, view.Say(p.frameOf(c, use.Record), message))
}
