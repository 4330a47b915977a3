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

// search shows the results of a search in all apps. If exactly one person matches exactly, it shows that person's
// page instead, which saves the support agent a click.
func (con *Console) search(c *fiber.Ctx) error {
	purpose, err := web.Choice(c, "purpose", ledger.Purposes)
	if err != nil {
		return err
	}
	inquiry, err := con.reports.InquireAmong(c.UserContext(), switchOf(c).Apps, web.Field(c, "q"), purpose, zoneOf(c))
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
	purpose, err := web.Choice(c, "purpose", ledger.Purposes)
	if err != nil {
		return err
	}
	history, err := con.reports.History(c.UserContext(), id, report.Question{Asked: askedAddress(c), Purpose: purpose, Zone: zoneOf(c)})
	if err != nil {
		return err
	}
	if err := con.recordView(c, history.User.ID); err != nil {
		return err
	}
	return con.showPerson(c, history, nil)
}

// askedAddress returns the query's address in the lower-case form in which addresses are compared. An invalid address is only
// put in lower case, since a search for a broken address can still lead to a person with a similar address.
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
		f.Page = view.PersonPathAbout(history.User.ID, history.Asked, history.Purpose)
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

// recordView records in the audit log that the operator viewed a person. Call it before rendering, so
// that no view goes unrecorded.
func (con *Console) recordView(c *fiber.Ctx, user uuid.UUID) error {
	return con.auditLog.Count(c.UserContext(), auditlog.Repeatable{Actor: operatorOf(c).Email, Action: auditlog.PersonView, Subject: "a person", User: &user})
}

var whyNoMail = map[ledger.Reason]string{
	ledger.ReasonAlreadyVerified: "the address is already verified",
	ledger.ReasonBlocked:         "the address is blocked",
	ledger.ReasonCooldown:        "the cooldown has not ended. You can override it",
	ledger.ReasonMailboxLimit:    "the mailbox's budget is spent",
	ledger.ReasonClientLimit:     "the network's budget is spent",
}

func (con *Console) resend(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string, by auditlog.Act) (formstate.Outcome, error) {
		// A resend uses the form's request_key as its idempotency key, instead of the form's id, because the resend's stored
		// record displays the key.
		by.Key = web.Field(c, "request_key")
		answer, err := service.ResendAsOperator(c.UserContext(), web.Caller(c).RequestID, id, web.Field(c, "override") != "", by)
		if reason := answer.Receipt.Reason; reason != nil {
			return formstate.Outcome{Warning: "No mail was sent, as " + whyNoMail[*reason] + "."}, err
		}
		return did("A mail is on its way to "+email+".", err)
	})
}

func (con *Console) revoke(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, _ string, by auditlog.Act) (formstate.Outcome, error) {
		return did("Revoked. No link or code that this person had until then works.", service.Revoke(c.UserContext(), id, by))
	})
}

func (con *Console) verifyManually(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string, by auditlog.Act) (formstate.Outcome, error) {
		return did("Verified by hand: "+email+".", service.VerifyManually(c.UserContext(), id, by))
	})
}

type verificationWork func(service *verification.Service, id uuid.UUID, email string, by auditlog.Act) (formstate.Outcome, error)

// onVerification loads the verification whose id is in the URL, and calls work on it. The outcome
// leads back to the person's page.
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
	by := keyedAct(c)
	if by.SeenUntil, err = parseMoment(web.Field(c, "seen_until")); err != nil {
		return formstate.Outcome{}, err
	}
	result, err := work(service, record.ID, address.Display(record.Email), by)
	// Prefer the page that the form came from. That page may be about the person's old address, and the reply that it suggests
	// to the support agent must not reveal the new address.
	result.Page = consolePage(web.Field(c, "page"), view.PersonPathAbout(record.UserID, record.Address, record.Purpose))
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

// readMail loads the mail whose id is in the URL. Bodies are not stored, so it composes the content again from the
// mail's settings version and language, with the link and the code masked.
func (con *Console) readMail(c *fiber.Ctx) (report.SentMail, mail.Content, error) {
	sent, err := con.reports.Mail(c.UserContext(), web.IDOrNil(c.Params("id")))
	if err != nil {
		return report.SentMail{}, mail.Content{}, err
	}
	occasion := compose.Occasion{
		Origin:      sent.Origin,
		IsChange:    sent.IsChange,
		Purpose:     sent.Purpose,
		Description: sent.Description,
		Methods:     sent.Methods,
	}
	return sent, con.composer.ContentOf(sent.Mail, occasion, sent.Settings, compose.Masked(sent.Purpose)), nil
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
	web.SetPolicyForMail(c, content.LogoURL)
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Mail(f, sent, content) })
}

// mailHTML serves a mail's HTML for the iframe that shows an app's own layout. The HTML identifies no person, so the
// audit log records no view.
func (con *Console) mailHTML(c *fiber.Ctx) error {
	_, content, err := con.readMail(c)
	if err != nil {
		return err
	}
	return sendFramed(c, content)
}
