package pages

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/url"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

var errHoneypotFilled = problem.New(problem.InvalidBody, "Leave the field "+view.HoneypotField+" empty.")

// onlyCode is the value of Form.Methods that asks for a mail with no link. It is the only choice that the signup form offers.
var onlyCode = []string{string(ledger.MethodCode)}

func signupForm(c *fiber.Ctx) verification.Form {
	form := verification.Form{
		Email:          web.Field(c, "email"),
		Locale:         locale.Shorten(web.Field(c, "locale")),
		AcceptLanguage: c.Get(fiber.HeaderAcceptLanguage),
		ReturnURL:      text.Trim(web.Field(c, "return_url")),
		ContinueURL:    text.Trim(web.Field(c, "continue_url")),
		State:          web.Field(c, "state"),
	}
	if web.Field(c, "methods") == string(ledger.MethodCode) {
		form.Methods = onlyCode
	}
	return form
}

// signupShow shows the signup form. It checks the return URL, continue URL and state first, so that a bad link from the
// app fails before the person has typed anything.
func (p *Pages) signupShow(c *fiber.Ctx) error {
	form, current, frame := signupForm(c), p.settings(c), p.frame(c, "")
	if !p.signupIsOpen(c) {
		message := p.closedMessage(c, form)
		return web.Render(c.Status(fiber.StatusNotFound), view.MessagePage(frame, message))
	}
	if err := current.CheckReturnURLs(form.ReturnURL, form.ContinueURL); err != nil {
		return err
	}
	if err := verification.CheckState(form.State); err != nil {
		return err
	}

	form.Locale = cmp.Or(p.chosenLanguage(c), form.Locale)
	if form.Methods != nil {
		frame.Request.Methods = ledger.CodeOnly
	}
	// A browser's autofill may have filled the honeypot field, and would do so again. So the second attempt has no such field.
	hasHoneypot := c.Query(refusedParameter) != honeypotFilled
	shown := view.SignupForm{Email: form.Email, Fields: p.signupFields(c, form), HasHoneypot: hasHoneypot}
	shown.Fields.Set(formIDField, cmp.Or(web.Field(c, formIDField), rand.Text()))
	return web.Render(c, view.Signup(frame, p.completeForm(c, frame, shown)))
}

// completeForm adds the CAPTCHA to a form for an address, and the error and the typed address of a refused attempt.
func (p *Pages) completeForm(c *fiber.Ctx, frame view.Frame, form view.SignupForm) view.SignupForm {
	form.Captcha = p.allowWidget(c, frame)
	switch refused := readFormError(c); refused.field {
	case emailField:
		form.Email, form.EmailError = refused.typed, p.addressError(c, frame, refused)
	case wholeForm:
		form.Email, form.FormError, form.FormErrorTone = refused.typed, frame.T(refused.message), ui.Bad
		if refused.name == captchaNeeded {
			form.FormErrorTone = ui.Warn // the person may come from a page that had no widget, and so has done nothing wrong
		}
	}
	return form
}

func (p *Pages) signup(c *fiber.Ctx) error {
	form := signupForm(c)
	id, err := p.startSignup(c, form)
	if err != nil {
		query := p.signupFields(c, form)
		if formID := web.Field(c, formIDField); formID != "" {
			query.Set(formIDField, formID)
		}
		return p.refuseAddress(c, err, signupPath, query, form)
	}
	if err := p.addOwned(c, id); err != nil {
		return err
	}
	p.rememberForm(c, id)
	return web.SeeOther(c, verification.PagePath(id))
}

// refuseAddress answers a refused signup or correction as backToForm does. If signups are closed, it leads to the signup
// form's page instead, which says so.
func (p *Pages) refuseAddress(c *fiber.Ctx, err error, path string, query url.Values, form verification.Form) error {
	if errors.Is(err, verification.ErrSignupClosed) {
		return web.SeeOther(c, p.signupLink(c, form))
	}
	return p.backToForm(c, err, path, query, form.Email)
}

// startSignup returns the id of the signup that a post of the signup form starts or continues. If the same form was sent before
// with another address, the post is a correction.
func (p *Pages) startSignup(c *fiber.Ctx, form verification.Form) (uuid.UUID, error) {
	if web.Field(c, view.HoneypotField) != "" {
		return uuid.Nil, errHoneypotFilled
	}
	by, err := caller(c)
	if err != nil {
		return uuid.Nil, err
	}
	mistyped, err := p.mistypedInSameForm(c, form.Email)
	if err != nil {
		return uuid.Nil, err
	}
	if mistyped != nil && by.Key != "" {
		// A correction needs a key of its own. Otherwise a return to the first address would replay its cancelled signup.
		by.Key = uuid.NewSHA1(mistyped.ID, []byte(by.Key)).String()
	}
	if err := p.passChallenge(c, by, form); err != nil {
		return uuid.Nil, err
	}
	if mistyped != nil {
		return p.service(c).Correct(c.UserContext(), by, p.owned(c), p.latestSpelling(c, *mistyped), form)
	}
	answer, err := p.service(c).Signup(c.UserContext(), by, p.owned(c), form)
	if err != nil {
		return uuid.Nil, err
	}
	return answer.Receipt.VerificationID, nil
}

// correctionPath returns the page that shows a refused correction. With a CAPTCHA that is a page of its own, so that the waiting
// page need not load the provider's script.
func (p *Pages) correctionPath(id uuid.UUID) string {
	if p.config.Captcha == nil {
		return verification.PagePath(id)
	}
	return verification.PagePath(id) + "/correct"
}

// correctionShow shows the correction form with its CAPTCHA, or leads to the waiting page if there is nothing to correct here.
func (p *Pages) correctionShow(c *fiber.Ctx, mistyped access) error {
	if p.config.Captcha == nil || !mistyped.Hosted() || !mistyped.Open() || mistyped.IsClosedToPages() || !p.signupIsOpen(c) {
		return web.SeeOther(c, mistyped.path)
	}
	frame := p.frameOf(c, mistyped.Record)
	form := p.completeForm(c, frame, view.SignupForm{Email: address.Display(mistyped.Email)})
	return web.Render(c, view.Correction(frame, mistyped.path, form))
}

// challengeAndCorrect checks a correction's CAPTCHA before byID locks the mailbox, so that a slow provider holds no lock. A browser
// that did not begin this signup needs no check, because byID or correct refuses it.
func (p *Pages) challengeAndCorrect(c *fiber.Ctx) error {
	if id := web.IDOrNil(c.Params("id")); p.owns(c, id) {
		form := verification.Form{Email: web.Field(c, "email")}
		by, err := caller(c)
		if err == nil {
			err = p.passChallenge(c, by, form)
		}
		if err != nil {
			return p.refuseAddress(c, err, p.correctionPath(id), nil, form)
		}
	}
	return p.byID(p.correct)(c)
}

func (p *Pages) correct(c *fiber.Ctx, mistyped access) error {
	if !mistyped.Hosted() {
		return problem.New(problem.Forbidden, "Only the app can change this address.")
	}
	if mistyped.Status == ledger.StatusVerified {
		return web.SeeOther(c, mistyped.path)
	}
	by, err := caller(c)
	if err != nil {
		return err
	}
	form := p.originalForm(c, mistyped.Record)
	form.Email = web.Field(c, "email")
	if !mistyped.Methods.HasLink() {
		form.Methods = onlyCode
	}
	corrected, err := p.service(c).Correct(c.UserContext(), by, p.owned(c), mistyped.ID, form)
	if err != nil {
		return p.refuseAddress(c, err, p.correctionPath(mistyped.ID), nil, form)
	}
	if err := p.addOwned(c, corrected); err != nil {
		return err
	}
	return web.SeeOther(c, verification.PagePath(corrected))
}
