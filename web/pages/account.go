package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// withAccount sends a browser that has proven nothing, or whose person was erased, to the signup form.
func (p *Pages) withAccount(c *fiber.Ctx, handle func(verification.Record) error) error {
	id, _ := web.ID(p.sessions.GetString(c.UserContext(), accountKey))
	record, err := p.Service.Get(c.UserContext(), id)
	if web.IsRefusal(err) {
		return web.SeeOther(c, "/signup")
	}
	if err != nil {
		return err
	}
	return handle(record)
}

func (p *Pages) accountShow(c *fiber.Ctx) error {
	return p.withAccount(c, func(record verification.Record) error {
		return web.Render(c, view.Account(p.frameOf(c, record), address.Display(record.Email)))
	})
}

func (p *Pages) accountErase(c *fiber.Ctx) error {
	return p.withAccount(c, func(record verification.Record) error {
		if err := p.Service.Erase(c.UserContext(), record.UserID); err != nil {
			return err
		}
		if err := p.sessions.Destroy(c.UserContext()); err != nil {
			return err
		}
		return web.Render(c, view.Say(p.frame(c, record.Locale), view.Message{Tone: ui.Good, Title: "erased_title", Body: "erased_body"}))
	})
}

func (p *Pages) signOut(c *fiber.Ctx) error {
	if err := p.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, "/signup")
}
