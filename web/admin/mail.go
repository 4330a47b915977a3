package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/mail/compose"
	"counterfoil/internal/report"
	view "counterfoil/views/admin"
	"counterfoil/views/mail"
	"counterfoil/web"
)

// readMail composes a sent mail again from its settings version and language, as no body is stored.
// The link and the code are masked.
func (con *Console) readMail(c *fiber.Ctx) (report.SentMail, mail.Content, error) {
	sent, err := con.reports.Mail(c.UserContext(), web.IDOrNil(c.Params("id")))
	if err != nil {
		return report.SentMail{}, mail.Content{}, err
	}
	occasion := compose.Occasion{Origin: sent.Origin, IsChange: sent.IsChange}
	return sent, con.composer.ContentOf(sent.Mail, occasion, sent.Settings, compose.Masked), nil
}

func (con *Console) mailShow(c *fiber.Ctx) error {
	sent, content, err := con.readMail(c)
	if err != nil {
		return err
	}
	if err := con.recordView(c, sent.UserID); err != nil {
		return err
	}
	switchTo(c, sent.Settings.App)
	web.SetPolicy(c, content.LogoURL, true)
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Mail(f, sent, content) })
}

// mailHTML is for the frame of a mail with the app's own layout. It names no person, so the audit log records no view.
func (con *Console) mailHTML(c *fiber.Ctx) error {
	_, content, err := con.readMail(c)
	if err != nil {
		return err
	}
	return sendFramed(c, content)
}
