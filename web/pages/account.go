package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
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
