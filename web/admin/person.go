package admin

import (
	"cmp"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/delivery"
	"counterfoil/internal/problem"
	"counterfoil/internal/story"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// search shows a single exact match at once: an agent has someone waiting.
func (con *Console) search(c *fiber.Ctx) error {
	found, err := story.Search(c.UserContext(), con.Service.DB, web.Field(c, "q"))
	if err != nil {
		return err
	}
	if len(found.People) == 1 && !found.Near {
		return con.showPerson(c, found.People[0].User.ID, nil)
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
	file, err := story.Read(c.UserContext(), con.Service.DB, con.Service.Settings, user, zoneOf(c))
	if err != nil {
		return err
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Person(f, file) })
}

// mailShow writes the mail again from its settings version and language, as no body is stored.
func (con *Console) mailShow(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Params("id"))
	row, err := con.Ledger.Mail(c.UserContext(), id)
	if row == nil {
		return cmp.Or(err, problem.New(problem.NotFound, "There is no such mail."))
	}
	promised, err := con.Service.Settings.Version(c.UserContext(), con.Service.DB.Queries, row.OutboxEvent.SettingsVersion)
	if err != nil {
		return err
	}
	content := con.Composer.ContentOf(row, promised, delivery.Masked)
	web.SetPolicy(c, content.LogoURL, true)
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Mail(f, row, content) })
}
