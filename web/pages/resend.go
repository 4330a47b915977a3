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

// resend is the button.
func (p *Pages) resend(c *fiber.Ctx) error {
	by, err := caller(c)
	if err == nil {
		err = verification.RequireKey(by.Key)
	}
	if err != nil {
		return err
	}
	id := web.Field(c, "verification_id")
	if owned := p.owned(c); id == "" && len(owned) > 0 {
		id = owned[len(owned)-1].String()
	}
	record, err := p.mine(c, id)
	if err != nil {
		return err
	}
	answer, err := p.Service.Resend(c.UserContext(), by, record.ID, queries.EntryPointPage)
	if err != nil {
		return err
	}
	if web.WantsJSON(c) {
		return web.SendReceipt(c, fiber.StatusAccepted, answer)
	}
	return web.SeeOther(c, verification.PagePath(record.ID))
}

// linkResend is the button on a dead link. Whoever holds that link is not shown the address.
func (p *Pages) linkResend(c *fiber.Ctx) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	use, err := p.Service.Peek(c.UserContext(), c.Params("token"))
	if err != nil {
		return err
	}
	token, _ := secret.ParseLink(c.Params("token"))
	if !use.Open() {
		return p.showDeadLink(c, use, token)
	}
	answer, err := p.Service.Resend(c.UserContext(), by, use.ID, queries.EntryPointDeadLink)
	if err != nil {
		return err
	}
	if p.owns(c, use.ID) {
		return web.SeeOther(c, verification.PagePath(use.ID))
	}
	message := view.Message{Tone: ui.Plain, Title: "pending_title", Body: "press_sent"}
	switch reason := answer.Receipt.Reason; {
	case reason == nil:
	case *reason == queries.ReasonAlreadyVerified:
		message = alreadyUsed
	default:
		message = view.Message{Tone: ui.Warn, Title: "unsent_title", Body: "press_" + string(*reason), Action: "/verify/" + token + "/resend", Button: "new_mail_button"}
	}
	return web.Render(c, view.Say(p.frameOf(c, use.Record), message))
}
