package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/delivery"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// search shows a single exact match at once: an agent has someone waiting.
func (con *Console) search(c *fiber.Ctx) error {
	found, err := con.reports.Search(c.UserContext(), web.Field(c, "q"))
	if err != nil {
		return err
	}
	if len(found.People) == 1 && !found.Near {
		return con.showPerson(c, found.People[0].UserID, nil)
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Search(f, found) })
}

func (con *Console) personShow(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	return con.showPerson(c, id, nil)
}

func (con *Console) showPerson(c *fiber.Ctx, user uuid.UUID, refusal error) error {
	history, err := con.reports.History(c.UserContext(), user, zoneOf(c))
	if err != nil {
		return err
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Person(f, history) })
}

// mailShow writes the mail again from its settings version and language, as no body is stored.
func (con *Console) mailShow(c *fiber.Ctx) error {
	sent, err := con.reports.Mail(c.UserContext(), web.IDOrNil(c.Params("id")))
	if err != nil {
		return err
	}
	content := con.composer.ContentOf(sent.Mail, sent.Origin, sent.Settings, delivery.Masked)
	web.SetPolicy(c, content.LogoURL, true)
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Mail(f, sent, content) })
}
