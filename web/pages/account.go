package pages

import (
	"errors"
	"net/url"
	"slices"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// verifiedParameter names the signup that a browser has just proven, in case it has kept no cookie.
const verifiedParameter = "verified"

func (p *Pages) accountShow(c *fiber.Ctx) error {
	record := account(c)
	if c.Query(verifiedParameter) != "" {
		if record == nil {
			return web.SeeOther(c, continuePath(web.IDOrNil(c.Query(verifiedParameter))))
		}
		return web.SeeOther(c, p.inApp(c, accountPath, nil)) // the cookie took, so the query can go
	}
	if record == nil {
		return web.SeeOther(c, p.inApp(c, signupPath, nil))
	}
	return p.showAccount(c, *record)
}

func (p *Pages) showAccount(c *fiber.Ctx, record verification.Record) error {
	frame := p.frameOf(c, record)
	frame.SignedIn = false // the link would lead here
	erase := eraseForm(c, frame, erasePath)
	erase.VerificationID = record.ID.String()
	return web.Render(c, view.Account(frame, address.Display(record.Email), erase, continueTo(p.appLink(c, record))))
}

// signOut ends what this browser holds in the page's app, and nothing in other apps.
func (p *Pages) signOut(c *fiber.Ctx) error {
	browser := verification.Browser{Began: p.owned(c), Proved: p.accounts(c), ProofSecrets: proofSecrets(c)}
	ofOtherApps, err := p.service(c).SignOut(c.UserContext(), browser)
	if err != nil {
		return err
	}
	if err := p.keepOnly(c, ofOtherApps); err != nil {
		return err
	}
	return web.SeeOther(c, p.inApp(c, signupPath, nil))
}

// Erasing from a public page. The person must type their address: a mail scanner can open a link and press every
// button that follows, but it types nothing.

var errOtherAddress = problem.New(problem.InvalidEmail, "To erase, send the address that is to be erased in the field email.")

// checkTypedAddress refuses a form whose field email does not have the verification's address.
func checkTypedAddress(c *fiber.Ctx, record verification.Record) error {
	typed, err := address.Parse(web.Field(c, "email"))
	if err != nil || typed.Folded() != record.Address {
		return errOtherAddress
	}
	return nil
}

// eraseForm is the form that posts to action. After a refusal, it has what was typed and why nothing was erased.
func eraseForm(c *fiber.Ctx, frame view.Frame, action string) view.EraseForm {
	form := view.EraseForm{Action: action}
	if refused := readFormError(c); refused.field == emailField {
		form.Typed, form.Error = refused.typed, frame.T(refused.message)
	}
	return form
}

// accountErase erases the account that the form names, which another tab may have signed in after.
// Without an id, it means this browser's newest.
func (p *Pages) accountErase(c *fiber.Ctx) error {
	accounts := p.accounts(c)
	id, err := web.ID(web.Field(c, "verification_id"))
	if err != nil && len(accounts) == 0 {
		return web.SeeOther(c, p.inApp(c, erasePath, nil))
	}
	if err != nil {
		id = accounts[len(accounts)-1]
		if _, err := p.loadApp(c, id); err != nil {
			return err
		}
	}
	outcomePath := erasePath + "/" + id.String()
	if err := p.eraseAccount(c, id); err != nil {
		return p.backToForm(c, err, outcomePath, p.sameLanguage(c), web.Field(c, "email"))
	}
	return web.SeeOther(c, web.WithQuery(outcomePath, p.sameLanguage(c)))
}

// eraseAccount does nothing unless this browser is signed in for the account. The next page then says why.
func (p *Pages) eraseAccount(c *fiber.Ctx, id uuid.UUID) error {
	if !slices.Contains(p.accounts(c), id) {
		return nil
	}
	record, err := p.service(c).Account(c.UserContext(), id)
	if web.IsRefusal(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := checkTypedAddress(c, record); err != nil {
		return err
	}
	return p.service(c).Erase(c.UserContext(), record.User.ExternalID, nil)
}

// accountErasureShow goes by the ledger, so it is true after a second press and after a refusal.
func (p *Pages) accountErasureShow(c *fiber.Ctx) error {
	frame, ways := p.frame(c, ""), p.waysFromNowhere(c)
	refused := view.Message{Tone: ui.Warn, Title: "not_erased_title", Body: "not_erased_body", Ways: ways}
	id := web.IDOrNil(c.Params("id"))
	record, err := p.service(c).Account(c.UserContext(), id)
	isOwn, isGone := slices.Contains(p.accounts(c), id), errors.Is(err, verification.ErrNotFound)
	switch {
	case err == nil && isOwn:
		return p.showAccount(c, record)
	case isGone && isOwn:
		return web.Render(c, view.Say(frame, view.Message{Tone: ui.Good, Title: "erased_title", Body: "erased_body", Ways: ways}))
	case isGone && id != uuid.Nil:
		return verification.ErrNotFound
	case errors.Is(err, verification.ErrAddressLeft):
		refused.Body = "not_erased_moved_body"
	case err != nil && !web.IsRefusal(err):
		return err
	case p.signupIsOpen(c):
		refused.Ways = []view.Way{{Label: "prove_device", Link: web.WithQuery(signupPath, p.sameLanguage(c))}}
	}
	return web.Render(c.Status(fiber.StatusForbidden), view.Say(frame, refused))
}

// sameLanguage is the query that carries a form's language and app to a page with no verification left to take them from.
func (p *Pages) sameLanguage(c *fiber.Ctx) url.Values {
	return p.signupFields(c, verification.Form{Locale: p.frame(c, "").Language})
}
