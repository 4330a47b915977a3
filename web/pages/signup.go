package pages

import (
	"errors"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	"counterfoil/queries"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

var errTrapped = problem.New(problem.InvalidBody, "Leave the field "+view.TrapField+" empty.")

func signupForm(c *fiber.Ctx) verification.Form {
	return verification.Form{
		Email: web.Field(c, "email"), ReturnURL: text.Trim(web.Field(c, "return_url")), State: web.Field(c, "state"),
		Locale: web.Field(c, "locale"), AcceptLanguage: c.Get(fiber.HeaderAcceptLanguage),
	}
}

// signupShow refuses a bad return URL now, before the person has typed anything.
func (p *Pages) signupShow(c *fiber.Ctx) error {
	form, current := signupForm(c), p.settings(c)
	if !current.PublicSignup {
		return p.showForm(c, form, verification.ErrSignupClosed)
	}
	return p.showForm(c, form, errors.Join(current.CheckReturnURL(form.ReturnURL), verification.CheckState(form.State)))
}

func (p *Pages) signup(c *fiber.Ctx) error {
	form := signupForm(c)
	if web.Field(c, view.TrapField) != "" {
		return p.showForm(c, form, errTrapped)
	}
	id, err := p.start(c, form)
	if err != nil {
		return p.showForm(c, form, err)
	}
	return web.SeeOther(c, verification.PagePath(id))
}

func (p *Pages) start(c *fiber.Ctx, form verification.Form) (uuid.UUID, error) {
	by, err := caller(c)
	if err != nil {
		return uuid.Nil, err
	}
	answer, err := p.Service.Signup(c.UserContext(), by, p.owned(c), form)
	if err == nil {
		p.own(c, answer.Receipt.VerificationID)
	}
	return answer.Receipt.VerificationID, err
}

// showForm keeps what was typed, if the person can mend what was refused.
func (p *Pages) showForm(c *fiber.Ctx, form verification.Form, refusal error) error {
	frame := p.frame(c, "")
	shown := view.SignupForm{Email: form.Email, ReturnURL: form.ReturnURL, State: form.State, Locale: form.Locale}
	switch problem.CodeOf(refusal) {
	case problem.NotFound:
		return web.Render(c.Status(fiber.StatusNotFound), view.Say(frame, view.Message{Tone: ui.Plain, Title: "closed_title", Body: "closed_body"}))
	case problem.InvalidEmail:
		shown.EmailError = addressError(frame.Printer, refusal)
	case problem.KeyRequired, problem.InvalidKey, problem.KeyConflict, problem.InvalidBody:
		shown.FormError = frame.T("form_stale")
	default:
		if refusal != nil {
			return refusal
		}
	}
	if refusal != nil {
		c.Status(web.StatusOf(refusal))
	}
	return web.Render(c, view.Signup(frame, shown))
}

// correct signs up anew before it cancels, so that a refused address loses nothing.
func (p *Pages) correct(c *fiber.Ctx) error {
	old, err := p.mine(c, c.Params("id"))
	if err != nil {
		return err
	}
	if old.User.Origin != queries.OriginHosted {
		return problem.New(problem.Forbidden, "Only the app can change this address.")
	}
	if old.Status == queries.StatusVerified {
		return web.SeeOther(c, verification.PagePath(old.ID))
	}
	form := verification.Form{Email: web.Field(c, "email"), Locale: old.Locale, ReturnURL: old.ReturnURL, State: old.State}
	id, err := p.start(c, form)
	if refusal := addressError(p.frameOf(c, old).Printer, err); refusal != "" {
		return p.showWaiting(c.Status(web.StatusOf(err)), old.ID, view.Waiting{Correction: form.Email, CorrectionError: refusal})
	}
	if err == nil && id != old.ID {
		_, err = p.Service.Cancel(c.UserContext(), old.ID, queries.CancelCauseCorrection)
	}
	if err != nil && problem.CodeOf(err) != problem.AlreadyVerified {
		return err
	}
	return web.SeeOther(c, verification.PagePath(id))
}
