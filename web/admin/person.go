package admin

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	view "counterfoil/views/admin"
	"counterfoil/views/mail"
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

// What an operator can do on a person's page.

var whyNoMail = map[ledger.Reason]string{
	ledger.ReasonAlreadyVerified: "the address is already verified",
	ledger.ReasonBlocked:         "the address is blocked",
	ledger.ReasonCooldown:        "the cooldown has not ended. You can override it",
	ledger.ReasonMailboxLimit:    "the mailbox's budget is spent",
	ledger.ReasonClientLimit:     "the network's budget is spent",
}

func (con *Console) resend(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error) {
		// A send has the key as it was given, which its receipt shows.
		by := keyedAct(c)
		by.Key = web.Field(c, "request_key")
		answer, err := service.ResendAsOperator(c.UserContext(), web.Caller(c).RequestID, id, web.Field(c, "override") != "", by)
		if reason := answer.Receipt.Reason; reason != nil {
			return formstate.Outcome{Warning: "No mail was sent, as " + whyNoMail[*reason] + "."}, err
		}
		return did("A mail is on its way to "+email+".", err)
	})
}

func (con *Console) revoke(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, _ string) (formstate.Outcome, error) {
		return did("Revoked. No link or code that this person had until then works.", service.Revoke(c.UserContext(), id, keyedAct(c)))
	})
}

func (con *Console) verifyManually(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error) {
		return did("Verified by hand: "+email+".", service.VerifyManually(c.UserContext(), id, keyedAct(c)))
	})
}

type verificationWork func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error)

// onVerification does work on the path's verification, and ends on its person's page.
func (con *Console) onVerification(c *fiber.Ctx, work verificationWork) (formstate.Outcome, error) {
	id := web.IDOrNil(c.Params("id"))
	service, err := con.services.Of(c.UserContext(), id)
	if err != nil {
		return formstate.Outcome{}, err
	}
	record, err := service.Get(c.UserContext(), id)
	if err != nil {
		return formstate.Outcome{}, err
	}
	result, err := work(service, record.ID, address.Display(record.Email))
	// The form's page may be about an old address, and its reply must not then name the new one.
	result.Page = consolePage(web.Field(c, "page"), view.PersonPathAbout(record.UserID, record.Address))
	return result, err
}

func (con *Console) erase(c *fiber.Ctx) (formstate.Outcome, error) {
	user, err := web.ID(c.Params("id"))
	if err != nil {
		return formstate.Outcome{}, err
	}
	erased := formstate.Outcome{Done: "The person was erased.", Page: inApp(c, overviewPath, nil)}
	return erased, con.services.EraseAsOperator(c.UserContext(), user, keyedAct(c))
}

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
