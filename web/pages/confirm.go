package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// linkShow shows the page that a mail's link opens. It does not use up the token, because mail scanners open links too.
func (p *Pages) linkShow(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Peek(c.UserContext(), token)
	if err != nil {
		return err
	}
	if use.Outcome == ledger.OutcomeLive {
		return p.showLiveLink(c, use.Record, token)
	}

	c.Status(fiber.StatusGone)
	switch {
	case use.Outcome == ledger.OutcomeTokenUsed:
		return p.showVerified(c, use.Record, view.Message{Tone: ui.Good, Title: "used_title", Body: "used_body"})
	case !use.Open():
		return p.showFinished(c, use.Record)
	case use.IsClosedToPages():
		return p.showStopped(c, use.Record)
	}
	newMail := []view.NextStep{{Label: "new_mail_button", Action: linkPath(token) + "/resend"}}
	message := view.Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", NextSteps: newMail}
	if use.Outcome == ledger.OutcomeTokenRevoked {
		message.Title, message.Body = "replaced_title", "replaced_body"
	}
	return web.Render(c, view.MessagePage(p.frameOf(c, use.Record), message))
}

// showLiveLink shows the page of a link that still works.
func (p *Pages) showLiveLink(c *fiber.Ctx, record verification.Record, token string) error {
	frame := p.frameOf(c, record)
	frame.Request.Description = record.Description
	if !p.canConfirmHere(c, record) {
		toApp := continueTo(cmp.Or(p.settings(c).OwnLink(record.Purpose, token), p.appLink(c, record)))
		return web.Render(c, view.MessagePage(frame, frame.Request.InApp(toApp)))
	}
	link := view.Link{
		Email:       address.Display(record.Email),
		Token:       token,
		AutoSubmit:  p.owns(c, record.ID),
		AsksAddress: mustTypeAddress(c, record),
	}
	if link.AsksAddress {
		if refused := readFormError(c); refused.field == emailField {
			link.Typed, link.Error = refused.typed, frame.T("confirm_other_address")
		}
	}
	return web.Render(c, view.Confirm(frame, link))
}

func (p *Pages) linkConfirm(c *fiber.Ctx, token string) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	use, err := p.service(c).ConfirmLink(c.UserContext(), verification.Presenter{Caller: by, Browser: true, Purpose: p.app(c).purpose}, token)
	if err != nil && !errors.Is(err, verification.ErrUnknownToken) {
		return err
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return web.SeeOther(c, outcomePath(token))
	}
	return p.afterConfirm(c, use)
}

// sampleShow shows the page to which a test mail's confirm link and decline link both lead.
func (p *Pages) sampleShow(c *fiber.Ctx) error {
	message := view.Message{Tone: ui.Good, Title: "sample_title", Body: "sample_body", NextSteps: p.defaultSteps(c)}
	return web.Render(c, view.MessagePage(p.frame(c, ""), message))
}

type tokenHandler func(c *fiber.Ctx, token string) error

// withToken returns a handler that calls handle with the link token in the path, and refuses a path without a whole token.
func withToken(handle tokenHandler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		token, err := tokenInPath(c)
		if err != nil {
			return err
		}
		return handle(c, token)
	}
}

// tokenInPath returns the link token in the request's path, without any characters that a mail program appended.
func tokenInPath(c *fiber.Ctx) (string, error) {
	token, whole := secret.ParseLink(c.Path())
	if !whole {
		return "", verification.ErrUnknownToken
	}
	return token, nil
}

func linkPath(token string) string { return "/verify/" + token }

func outcomePath(token string) string { return linkPath(token) + "/outcome" }

func declinePath(token string) string { return "/decline/" + token }

// The proof cookie holds a random secret for each link or code that this browser has confirmed, newest first. The secrets
// let the browser ask for a fresh result. They are kept out of the session, so that session fixation gains an attacker
// nothing.
const proofCookie = "counterfoil_proof"

func proofSecrets(c *fiber.Ctx) []string { return cookieList(c, proofCookie) }

func (p *Pages) codeConfirm(c *fiber.Ctx, a access) error {
	if !p.canConfirmHere(c, a.Record) {
		return web.SeeOther(c, a.path)
	}
	by, err := caller(c)
	if err != nil {
		return err
	}
	code := web.Field(c, "code")
	var use verification.Use
	if a.Hosted() {
		use, err = p.service(c).ConfirmSignupCode(c.UserContext(), by, a.ID, code)
	} else {
		use, err = p.service(c).ConfirmCode(c.UserContext(), verification.Presenter{Caller: by, Browser: true, Purpose: a.Purpose}, a.ID, code)
	}
	if err != nil {
		return p.backToForm(c, err, a.path, nil, code)
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return p.backToForm(c, use.Err(), a.path, nil, code)
	}
	if a.isEmbedded {
		return p.handToHost(c, a, use)
	}
	return p.afterConfirm(c, use)
}

// afterConfirm answers the browser that has just confirmed a link or a code, and sets a cookie that proves it did. If there is
// a result (a one-time token for the app to redeem), it redirects to the app. Otherwise, a signup from our own form with no
// return URL is signed in to the account page, and any other verification goes to the "verified" page.
func (p *Pages) afterConfirm(c *fiber.Ctx, use verification.Use) error {
	addToCookieList(c, proofCookie, use.ProofSecret, verification.ProofLifetime)
	p.service(c).ClaimCorrections(c.UserContext(), use.Record, p.owned(c))
	if use.Result != "" {
		return p.returnToApp(c, use.Record, use.Result)
	}
	if !use.Hosted() || p.originalForm(c, use.Record).ReturnURL != "" {
		return web.SeeOther(c, continuePath(use.ID))
	}
	if err := p.signIn(c, use.ID); err != nil {
		return err
	}
	return web.SeeOther(c, p.pathOfAccount(c, use.ID))
}

// continueToApp handles the Continue button of a verified page. If this browser did the confirming, it gets a fresh one-time
// token for the app to redeem, and is redirected there. Otherwise it goes back to the verified page.
func (p *Pages) continueToApp(c *fiber.Ctx) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	id := web.IDOrNil(c.Params("id"))
	record, result, err := p.service(c).FreshResult(c.UserContext(), by, id, proofSecrets(c))
	if err != nil {
		return err
	}
	if result == "" {
		return web.SeeOther(c, continuePath(id))
	}
	return p.returnToApp(c, record, result)
}

// continueShow shows the page which says that a verification is verified. It needs no session, since the browser that
// confirmed a signup may not be the browser that began it.
func (p *Pages) continueShow(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Params("id"))
	record, err := p.service(c).Get(c.UserContext(), id)
	if err != nil && !web.IsRefusal(err) {
		return err
	}
	if record.Status != ledger.StatusVerified {
		return web.SeeOther(c, verification.PagePath(id))
	}
	return p.showFinished(c, record)
}

func continuePath(id uuid.UUID) string { return verification.PagePath(id) + "/continue" }

// returnToApp redirects to the verification's return URL, with the one-time result token and the app's "state" value appended
// to the query. The existing query is left exactly as the app wrote it.
func (p *Pages) returnToApp(c *fiber.Ctx, record verification.Record, result string) error {
	target, err := url.Parse(record.ReturnURL)
	if err != nil {
		return fmt.Errorf("read the stored return URL: %w", err)
	}
	added := url.Values{"result": {result}}
	if state := p.originalForm(c, record).State; state != "" {
		added.Set("state", state)
	}
	if target.RawQuery != "" {
		target.RawQuery += "&"
	}
	target.RawQuery += added.Encode()
	return web.SeeOther(c, target.String())
}
