package pages

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// linkShow changes no token, as scanners open links too.
func (p *Pages) linkShow(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Visit(c.UserContext(), web.Caller(c), token)
	if err != nil {
		return err
	}
	return p.showLink(c, use, token)
}

// linkOutcome is the link's page after a press that was refused. It is no visit, so the ledger doesn't note it.
func (p *Pages) linkOutcome(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Peek(c.UserContext(), token)
	if err != nil {
		return err
	}
	return p.showLink(c, use, token)
}

func (p *Pages) showLink(c *fiber.Ctx, use verification.Use, token string) error {
	frame := p.frameOf(c, use.Record)
	if use.Outcome == ledger.OutcomeLive {
		return web.Render(c, view.Confirm(frame, address.Display(use.Email), token, p.owns(c, use.ID)))
	}

	c.Status(fiber.StatusGone)
	switch {
	case use.Outcome == ledger.OutcomeTokenUsed:
		return p.showVerified(c, use.Record, view.Message{Tone: ui.Good, Title: "used_title", Body: "used_body"})
	case !use.Open():
		return p.showFinished(c, use.Record)
	case use.IsClosedToPages():
		return p.showStopped(c, use.Record)
	}
	newMail := []view.Way{{Label: "new_mail_button", Action: linkPath(token) + "/resend"}}
	message := view.Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", Ways: newMail}
	if use.Outcome == ledger.OutcomeTokenRevoked {
		message.Title, message.Body = "replaced_title", "replaced_body"
	}
	return web.Render(c, view.Say(frame, message))
}

func (p *Pages) linkConfirm(c *fiber.Ctx, token string) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	use, err := p.service(c).ConfirmLink(c.UserContext(), verification.Presenter{Caller: by, Browser: true}, token)
	if err != nil && !errors.Is(err, verification.ErrUnknownToken) {
		return err
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return web.SeeOther(c, linkPath(token)+"/outcome")
	}
	return p.proceed(c, use)
}

// sampleShow is where both links of a test mail lead.
func (p *Pages) sampleShow(c *fiber.Ctx) error {
	message := view.Message{Tone: ui.Good, Title: "sample_title", Body: "sample_body", Ways: p.waysFromNowhere(c)}
	return web.Render(c, view.Say(p.frame(c, ""), message))
}
