package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

// resend is the button on the waiting page. Without an id, it means this browser's newest signup.
func (p *Pages) resend(c *fiber.Ctx) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	if err := verification.RequireKey(by.Key); err != nil {
		return err
	}
	id := web.Field(c, "verification_id")
	if owned := p.owned(c); id == "" && len(owned) > 0 {
		newest := owned[len(owned)-1]
		if _, err := p.loadApp(c, newest); err != nil {
			return err
		}
		id = newest.String()
	}
	return p.withID(c, id, func(c *fiber.Ctx, a access) error {
		answer, err := p.service(c).Resend(c.UserContext(), by, a.ID, ledger.EntryPointPage)
		if err != nil {
			return p.backToForm(c, err, a.path, nil, "")
		}
		if web.WantsJSON(c) {
			return web.SendReceipt(c, fiber.StatusAccepted, answer)
		}
		return web.SeeOther(c, a.path)
	})
}

// linkResend is the button on a dead link. It leads to a waiting page, which takes the new mail's code.
func (p *Pages) linkResend(c *fiber.Ctx, a access) error {
	if !a.Open() {
		return web.SeeOther(c, a.link+"/outcome")
	}
	by, err := caller(c)
	if err != nil {
		return err
	}
	if _, err := p.service(c).Resend(c.UserContext(), by, a.ID, ledger.EntryPointDeadLink); err != nil {
		return p.backToForm(c, err, a.path, nil, "")
	}
	if p.owns(c, a.ID) {
		return web.SeeOther(c, verification.PagePath(a.ID))
	}
	return web.SeeOther(c, a.path)
}
