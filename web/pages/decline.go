package pages

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

func (p *Pages) declineShow(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Peek(c.UserContext(), token)
	if err != nil {
		return err
	}
	if use.Status == ledger.StatusVerified {
		tooLate := view.Message{Tone: ui.Warn, Title: "used_title", Body: "decline_late_body"}
		return p.showVerified(c.Status(fiber.StatusGone), use.Record, tooLate)
	}

	frame := p.frameOf(c, use.Record)
	canDecline := use.Open()
	if use.Hosted() {
		if canDecline, err = p.service(c).HasOpenSignups(c.UserContext(), use.Record); err != nil {
			return err
		}
	}
	if canDecline {
		return web.Render(c, view.MessagePage(frame, view.Message{Tone: ui.Plain, Title: "decline_title", Body: "decline_body", NextSteps: []view.NextStep{
			{Label: "decline_button", Action: declinePath(token)},
			{Label: "decline_was_me", Link: linkPath(token)},
		}}))
	}
	message := p.cancelledMessage(c, use.Record)
	if use.Hosted() {
		message.Erase = new(eraseForm(c, frame, declinePath(token)+"/erase"))
	}
	return web.Render(c, view.MessagePage(frame, message))
}

func (p *Pages) decline(c *fiber.Ctx, token string) error {
	err := p.service(c).Decline(c.UserContext(), web.Caller(c), token)
	if err != nil && !errors.Is(err, verification.ErrUnknownToken) {
		return err
	}
	return web.SeeOther(c, declinePath(token))
}

// declineErase erases the unverified signups of an address, at the request of a recipient who said that the signup was not theirs.
func (p *Pages) declineErase(c *fiber.Ctx, token string) error {
	err := p.eraseDeclined(c, token)
	// An unknown token is no error here: if the form is posted twice, the first post has already erased the link.
	if err != nil && !errors.Is(err, verification.ErrUnknownToken) {
		return p.backToForm(c, err, declinePath(token), nil, web.Field(c, "email"))
	}
	return web.SeeOther(c, web.WithQuery(declinePath(token)+"/erased", p.sameLanguage(c)))
}

func (p *Pages) eraseDeclined(c *fiber.Ctx, token string) error {
	link, err := p.service(c).Peek(c.UserContext(), token)
	if err != nil {
		return err
	}
	if err := checkTypedAddress(c, link.Record); err != nil {
		return err
	}
	return p.service(c).EraseUnverified(c.UserContext(), token)
}

// declineErasedShow confirms that a declined signup was erased. The page does not reveal whether the address also has a
// verified signup.
func (p *Pages) declineErasedShow(c *fiber.Ctx, token string) error {
	_, err := p.service(c).Peek(c.UserContext(), token)
	if err == nil {
		return web.SeeOther(c, declinePath(token))
	}
	if !errors.Is(err, verification.ErrUnknownToken) {
		return err
	}
	message := view.Message{Tone: ui.Good, Title: "decline_erased_title", Body: "decline_erased_body", NextSteps: p.defaultSteps(c)}
	return web.Render(c, view.MessagePage(p.frame(c, ""), message))
}
