package pages

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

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

// linkShow changes no token, as scanners open links too.
func (p *Pages) linkShow(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Visit(c.UserContext(), web.Caller(c), token)
	if err != nil {
		return err
	}
	return p.showLink(c, use, token)
}

// linkOutcome is the link's page after a press that was refused. It is no visit, so the ledger doesn't note it.
func (p *Pages) linkOutcome(c *fiber.Ctx, token string) error {
	use, err := p.service(c).Peek(c.UserContext(), token)
	if err != nil {
		return err
	}
	return p.showLink(c, use, token)
}

func (p *Pages) showLink(c *fiber.Ctx, use verification.Use, token string) error {
	frame := p.frameOf(c, use.Record)
	if use.Outcome == ledger.OutcomeLive {
		return web.Render(c, view.Confirm(frame, address.Display(use.Email), token, p.owns(c, use.ID)))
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
	newMail := []view.Way{{Label: "new_mail_button", Action: linkPath(token) + "/resend"}}
	message := view.Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", Ways: newMail}
	if use.Outcome == ledger.OutcomeTokenRevoked {
		message.Title, message.Body = "replaced_title", "replaced_body"
	}
	return web.Render(c, view.Say(frame, message))
}

func (p *Pages) linkConfirm(c *fiber.Ctx, token string) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	use, err := p.service(c).ConfirmLink(c.UserContext(), verification.Presenter{Caller: by, Browser: true}, token)
	if err != nil && !errors.Is(err, verification.ErrUnknownToken) {
		return err
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return web.SeeOther(c, linkPath(token)+"/outcome")
	}
	return p.proceed(c, use)
}

// sampleShow is where both links of a test mail lead.
func (p *Pages) sampleShow(c *fiber.Ctx) error {
	message := view.Message{Tone: ui.Good, Title: "sample_title", Body: "sample_body", Ways: p.waysFromNowhere(c)}
	return web.Render(c, view.Say(p.frame(c, ""), message))
}

// withToken gives a handler the token in the path, and refuses a path that has none.
func withToken(handle func(c *fiber.Ctx, token string) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		token, err := tokenInPath(c)
		if err != nil {
			return err
		}
		return handle(c, token)
	}
}

// tokenInPath returns the link's token, without what a mail program added to it.
func tokenInPath(c *fiber.Ctx) (string, error) {
	token, whole := secret.ParseLink(c.Path())
	if !whole {
		return "", verification.ErrUnknownToken
	}
	return token, nil
}

func linkPath(token string) string { return "/verify/" + token }

func declinePath(token string) string { return "/decline/" + token }

// The proof cookie holds a random secret for each link or code that this browser has presented, the
// newest first. It is apart from the session, so that a session that someone planted gains nothing.
const (
	proofCookie    = "counterfoil_proof"
	proofSeparator = "."
	maxProofs      = 5
)

func proofSecrets(c *fiber.Ctx) []string {
	secrets := strings.Split(c.Cookies(proofCookie), proofSeparator)
	return secrets[:min(len(secrets), maxProofs)]
}

func addProofSecret(c *fiber.Ctx, secret string) {
	secrets := []string{secret}
	for _, earlier := range proofSecrets(c) {
		if len(earlier) == len(secret) && len(secrets) < maxProofs {
			secrets = append(secrets, earlier)
		}
	}
	setCookie(c, proofCookie, strings.Join(secrets, proofSeparator), "/", verification.ProofLifetime)
}

func (p *Pages) codeConfirm(c *fiber.Ctx, a access) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	code := web.Field(c, "code")
	var use verification.Use
	if a.Hosted() {
		use, err = p.service(c).ConfirmSignupCode(c.UserContext(), by, a.ID, code)
	} else {
		use, err = p.service(c).ConfirmCode(c.UserContext(), verification.Presenter{Caller: by, Browser: true}, a.ID, code)
	}
	if err != nil {
		return p.backToForm(c, err, a.path, nil, code)
	}
	if use.Outcome != ledger.OutcomeConfirmed {
		return p.backToForm(c, use.Err(), a.path, nil, code)
	}
	return p.proceed(c, use)
}

// proceed gives the browser that presented the link or the code what it has earned.
func (p *Pages) proceed(c *fiber.Ctx, use verification.Use) error {
	addProofSecret(c, use.ProofSecret)
	p.service(c).ClaimCorrections(c.UserContext(), use.Record, p.owned(c))
	if use.Result != "" {
		return p.returnToApp(c, use.Record, use.Result)
	}
	if !use.Hosted() || p.formOf(c, use.Record).ReturnURL != "" {
		return web.SeeOther(c, continuePath(use.ID))
	}

	// A browser that brought no session may refuse cookies. The query then tells /account what to say.
	query := url.Values{}
	if p.sessions.Token(c.UserContext()) == "" {
		query.Set(verifiedParameter, use.ID.String())
	}
	if err := p.signIn(c, use.ID); err != nil {
		return err
	}
	return web.SeeOther(c, p.inApp(c, accountPath, query))
}

// continueToApp is the button that gets a fresh result.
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

// continueShow says that a verification is verified. It needs no session, since the browser that
// proved a signup may not be the one that began it.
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

// returnToApp appends to the app's query, and leaves the rest as the app spelt it.
func (p *Pages) returnToApp(c *fiber.Ctx, record verification.Record, result string) error {
	target, err := url.Parse(record.ReturnURL)
	if err != nil {
		return fmt.Errorf("read the stored return URL: %w", err)
	}
	added := url.Values{"result": {result}}
	if state := p.formOf(c, record).State; state != "" {
		added.Set("state", state)
	}
	if target.RawQuery != "" {
		target.RawQuery += "&"
	}
	target.RawQuery += added.Encode()
	return web.SeeOther(c, target.String())
}
