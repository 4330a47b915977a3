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
	justProven, err := web.ID(c.Query(verifiedParameter))
	switch {
	case err == nil && record == nil:
		return web.SeeOther(c, continuePath(justProven))
	case err == nil:
		return web.SeeOther(c, accountPath)
	case record == nil:
		return web.SeeOther(c, signupPath)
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
		return web.SeeOther(c, erasePath)
	}
	if err != nil {
		id = accounts[len(accounts)-1]
	}
	if slices.Contains(accounts, id) {
		if err := p.eraseAccount(c, id); err != nil {
			return err
		}
	}
	return web.SeeOther(c, p.inSameLanguage(c, erasePath+"/"+id.String()))
}

func (p *Pages) eraseAccount(c *fiber.Ctx, id uuid.UUID) error {
	record, err := p.Service.Account(c.UserContext(), id)
	if errors.Is(err, verification.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return p.Service.Erase(c.UserContext(), record.User.ExternalID)
}

// accountErasureShow goes by the ledger, so it is true after a second press and after a refusal.
func (p *Pages) accountErasureShow(c *fiber.Ctx) error {
	var record verification.Record
	if id, err := web.ID(c.Params("id")); err == nil {
		record, err = p.Service.Get(c.UserContext(), id)
		if errors.Is(err, verification.ErrNotFound) {
			erased := view.Message{Tone: ui.Good, Title: "erased_title", Body: "erased_body", Ways: p.waysFromNowhere(c)}
			return web.Render(c, view.Say(p.frame(c, ""), erased))
		}
		if err != nil {
			return err
		}
	}
	refused := view.Message{Tone: ui.Warn, Title: "not_erased_title", Body: "not_erased_body"}
	if p.settings(c).PublicSignup {
		refused.Ways = []view.Way{{Label: "prove_device", Link: signupLink(verification.Form{Locale: record.Locale})}}
	} else {
		refused.Ways = p.waysFromNowhere(c)
	}
	return web.Render(c.Status(fiber.StatusForbidden), view.Say(p.frame(c, ""), refused))
}

// inSameLanguage carries the form's language to a page that has no verification left to take it from.
func (p *Pages) inSameLanguage(c *fiber.Ctx, path string) string {
	return withQuery(path, url.Values{"locale": {p.frame(c, "").Language}})
}

func (p *Pages) signOut(c *fiber.Ctx) error {
	if err := p.Service.EndProofs(c.UserContext(), proofSecrets(c)); err != nil {
		return err
	}
	p.setCookie(c, proofCookie, "", "/", 0)
	if err := p.sessions.Destroy(c.UserContext()); err != nil {
		return err
	}
	return web.SeeOther(c, signupPath)
}
