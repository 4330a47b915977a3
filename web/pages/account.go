package pages

import (
	"errors"
	"net/url"
	"slices"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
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
	frame := p.frameOf(c, *record)
	frame.SignedIn = false // the link would lead here
	return web.Render(c, view.Account(frame, record.ID.String(), address.Display(record.Email), continueTo(p.appLink(c, *record))))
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
	if slices.Contains(accounts, id) {
		if err := p.eraseAccount(c, id); err != nil {
			return err
		}
	}
	return web.SeeOther(c, p.inSameLanguage(c, erasePath+"/"+id.String()))
}

func (p *Pages) eraseAccount(c *fiber.Ctx, id uuid.UUID) error {
	record, err := p.service(c).Standing(c.UserContext(), id)
	if web.IsRefusal(err) {
		return nil // the next page says why
	}
	if err != nil {
		return err
	}
	return p.service(c).Erase(c.UserContext(), record.User.ExternalID, nil)
}

// accountErasureShow goes by the ledger, so it is true after a second press and after a refusal.
func (p *Pages) accountErasureShow(c *fiber.Ctx) error {
	frame, ways := p.frame(c, ""), p.waysFromNowhere(c)
	refused := view.Message{Tone: ui.Warn, Title: "not_erased_title", Body: "not_erased_body", Ways: ways}
	id := web.IDOrNil(c.Params("id"))
	_, err := p.service(c).Standing(c.UserContext(), id)
	isGone := errors.Is(err, verification.ErrNotFound)
	switch {
	case isGone && slices.Contains(p.accounts(c), id):
		return web.Render(c, view.Say(frame, view.Message{Tone: ui.Good, Title: "erased_title", Body: "erased_body", Ways: ways}))
	case isGone && id != uuid.Nil:
		return verification.ErrNotFound
	case errors.Is(err, verification.ErrAddressLeft):
		refused.Body = "not_erased_moved_body"
	case err != nil && !isGone:
		return err
	case p.signupIsOpen(c):
		refused.Ways = []view.Way{{Label: "prove_device", Link: p.inSameLanguage(c, signupPath)}}
	}
	return web.Render(c.Status(fiber.StatusForbidden), view.Say(frame, refused))
}

// inSameLanguage carries the form's language and app to a page that has no verification left to take them from.
func (p *Pages) inSameLanguage(c *fiber.Ctx, path string) string {
	return p.inApp(c, path, url.Values{"locale": {p.frame(c, "").Language}})
}

func (p *Pages) signOut(c *fiber.Ctx) error {
	if err := p.services.EndProofs(c.UserContext(), proofSecrets(c)); err != nil {
		return err
	}
	setCookie(c, proofCookie, "", "/", 0)
	if err := p.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, p.inApp(c, signupPath, nil))
}
