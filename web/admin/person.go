package admin

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// search shows a single exact match at once: an agent has someone waiting.
func (con *Console) search(c *fiber.Ctx) error {
	inquiry, err := con.reports.InquireAmong(c.UserContext(), switchOf(c).Apps, web.Field(c, "q"), zoneOf(c))
	if err != nil {
		return err
	}
	if inquiry.History != nil {
		if err := con.recordView(c, inquiry.History.User.ID); err != nil {
			return err
		}
		if !inquiry.Near {
			return con.showPerson(c, inquiry.History, inquiry.Elsewhere)
		}
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Search(f, inquiry) })
}

func (con *Console) personShow(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	history, err := con.reports.History(c.UserContext(), id, askedAddress(c), zoneOf(c))
	if err != nil {
		return err
	}
	if err := con.recordView(c, history.User.ID); err != nil {
		return err
	}
	return con.showPerson(c, history, nil)
}

// askedAddress may be no valid address, since a search also finds the near spellings of a broken one.
func askedAddress(c *fiber.Ctx) string {
	typed := text.Line(web.Query(c, "address"))
	if parsed, err := address.Parse(typed); err == nil {
		return parsed.Folded()
	}
	return strings.ToLower(typed)
}

func (con *Console) showPerson(c *fiber.Ctx, history *report.History, elsewhere []report.Match) error {
	switchTo(c, history.User.AppID)
	return con.show(c, nil, func(f view.Frame) templ.Component {
		f.Page = view.PersonPathAbout(history.User.ID, history.Asked)
		return view.Person(f, history, elsewhere)
	})
}

func (con *Console) personExport(c *fiber.Ctx) error {
	export, err := con.reports.ExportOfRow(c.UserContext(), web.IDOrNil(c.Params("id")))
	if err != nil {
		return err
	}
	if err := web.SendPerson(c, con.reports, con.auditLog, operatorOf(c).Email, export); err != nil {
		return err
	}
	c.Attachment(export.Slug + "-person-" + export.User.String()[:8] + ".json")
	return nil
}

// recordView comes before the page, so that nobody reads a person's records unrecorded.
func (con *Console) recordView(c *fiber.Ctx, user uuid.UUID) error {
	return con.auditLog.Count(c.UserContext(), auditlog.Repeatable{Actor: operatorOf(c).Email, Action: auditlog.PersonView, Subject: "a person", User: &user})
}
