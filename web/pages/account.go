package pages

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"golang.org/x/text/width"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// accountParameter names the signup whose account a page shows, so that a tab keeps its account when another tab signs in.
// The id grants nothing: the browser's session must hold it too.
const accountParameter = "id"

func (p *Pages) pathOfAccount(c *fiber.Ctx, id uuid.UUID) string {
	return p.pathInApp(c, accountPath, url.Values{accountParameter: {id.String()}})
}

// accountShow shows the account that the URL names. A URL that names none leads to this browser's newest account.
func (p *Pages) accountShow(c *fiber.Ctx) error {
	id, err := web.ID(c.Query(accountParameter))
	if err != nil {
		newest, err := p.newestAccount(c)
		if err != nil {
			return err
		}
		if newest != nil {
			return web.SeeOther(c, p.pathOfAccount(c, newest.ID))
		}
		return web.SeeOther(c, p.pathInApp(c, signupPath, nil))
	}
	if !slices.Contains(p.accounts(c), id) {
		// The browser may have just confirmed this signup and be refusing cookies, so the next page still reports the success.
		return web.SeeOther(c, p.pathInApp(c, continuePath(id), nil))
	}
	record, err := p.service(c).Account(c.UserContext(), id)
	switch {
	case errors.Is(err, verification.ErrNotFound):
		return web.SeeOther(c, p.pathInApp(c, erasePath+"/"+id.String(), nil))
	case web.IsRefusal(err): // signed out in another browser, or no longer the person's address
		return web.SeeOther(c, p.pathInApp(c, continuePath(id), nil))
	case err != nil:
		return err
	}
	return p.showAccount(c, record)
}

func (p *Pages) showAccount(c *fiber.Ctx, record verification.Record) error {
	frame := p.frameOf(c, record)
	frame.SignedIn = false // the footer's account link would lead to this same page
	erase := eraseForm(c, frame, erasePath)
	erase.VerificationID = record.ID.String()
	return web.Render(c, view.Account(frame, address.Display(record.Email), erase, continueTo(p.appLink(c, record))))
}

// signOut signs this browser out of the request's app. Its signups in other apps stay in the session.
func (p *Pages) signOut(c *fiber.Ctx) error {
	browser := verification.Browser{Began: p.owned(c), Proved: p.accounts(c), ProofSecrets: proofSecrets(c)}
	ofOtherApps, err := p.service(c).SignOut(c.UserContext(), browser)
	if err != nil {
		return err
	}
	if err := p.keepOnly(c, ofOtherApps); err != nil {
		return err
	}
	return web.SeeOther(c, p.pathInApp(c, signupPath, nil))
}

var errOtherAddress = problem.New(problem.InvalidEmail, "Send the address that the mail came to in the field email.")

// checkTypedAddress returns an error unless the form's email field holds the verification's address. Erasure and a single-use
// link require the person to type the address, because a mail scanner can open a link and click every button, but types nothing.
// The check only tells a person from a scanner, so it forgives what keyboards do: capitals, stray spaces and full-width letters.
func checkTypedAddress(c *fiber.Ctx, record verification.Record) error {
	withoutSpaces := strings.Join(strings.Fields(web.Field(c, "email")), "")
	typed, err := address.Parse(withoutSpaces)
	if err != nil || !strings.EqualFold(width.Fold.String(typed.String()), width.Fold.String(record.Address)) {
		return errOtherAddress
	}
	return nil
}

// eraseForm returns an erasure form that posts to action. After a refused attempt, it includes the typed address and the
// error.
func eraseForm(c *fiber.Ctx, frame view.Frame, action string) view.EraseForm {
	form := view.EraseForm{Action: action}
	if refused := readFormError(c); refused.field == emailField {
		form.Typed, form.Error = refused.typed, frame.T(refused.message)
	}
	return form
}

// accountErase erases the account whose id is in the form. The form names the account because another tab may since have
// signed in to a different account.
func (p *Pages) accountErase(c *fiber.Ctx) error {
	id := web.IDOrNil(web.Field(c, "verification_id"))
	erasurePath := erasePath + "/" + id.String()
	if err := p.eraseAccount(c, id); err != nil {
		return p.backToForm(c, err, erasurePath, p.sameLanguage(c), web.Field(c, "email"))
	}
	return web.SeeOther(c, web.WithQuery(erasurePath, p.sameLanguage(c)))
}

// eraseAccount erases the person behind a verified signup, if the form has their address. If this browser is not signed
// in to that account, it does nothing and returns nil, and the page after the redirect explains why.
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

// accountErasureShow shows whether an account was erased. It reads the account's present state from the database, so the
// page is also correct after a repeated or a refused request.
func (p *Pages) accountErasureShow(c *fiber.Ctx) error {
	frame, steps := p.frame(c, ""), p.defaultSteps(c)
	refused := view.Message{Tone: ui.Warn, Title: "not_erased_title", Body: "not_erased_body", NextSteps: steps}
	id := web.IDOrNil(c.Params("id"))
	record, err := p.service(c).Account(c.UserContext(), id)
	isOwn, isGone := slices.Contains(p.accounts(c), id), errors.Is(err, verification.ErrNotFound)
	switch {
	case err == nil && isOwn:
		return p.showAccount(c, record)
	case isGone && isOwn:
		// The account may have been erased elsewhere long ago, and the address signed up again since.
		erased := view.Message{Tone: ui.Good, Title: "erased_title", Body: "erased_body", Footnote: "erased_later_signup", NextSteps: steps}
		return web.Render(c, view.MessagePage(frame, erased))
	case isGone && id != uuid.Nil:
		return verification.ErrNotFound
	case errors.Is(err, verification.ErrAddressLeft):
		refused.Body = "not_erased_moved_body"
	case err != nil && !web.IsRefusal(err):
		return err
	case p.signupIsOpen(c):
		form := verification.Form{Locale: frame.Language, Methods: onlyCode}
		refused.NextSteps = []view.NextStep{{Label: "prove_device", Link: p.signupLink(c, form)}}
	}
	return web.Render(c.Status(fiber.StatusForbidden), view.MessagePage(frame, refused))
}

// sameLanguage returns a query with the request's language and app. The page after an erasure needs both, and no longer
// has a verification to take them from.
func (p *Pages) sameLanguage(c *fiber.Ctx) url.Values {
	return p.signupFields(c, verification.Form{Locale: p.frame(c, "").Language})
}
