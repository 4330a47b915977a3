package pages

import (
	"errors"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// This file holds what the pages do differently for a single-use purpose, such as a sign-in. Such a proof lets someone act, so
// a mail scanner must not be able to make it, and the pages must not spend it unless they can hand it to the app.

// The waiting cookie lists the single-use verifications whose waiting pages this browser opened, newest first. It needs no
// signature, because anyone who knows an id can open its page. No page that a link leads to reveals the id before the proof.
const (
	waitingCookie   = "counterfoil_waiting"
	waitingLifetime = 24 * time.Hour
)

// rememberWaiting notes that this browser opened a verification's waiting page by its id.
func rememberWaiting(c *fiber.Ctx, record verification.Record) {
	if record.Purpose.IsSingleUse() && record.Methods.HasLink() {
		addToCookieList(c, waitingCookie, record.ID.String(), waitingLifetime)
	}
}

func isWaitingFor(c *fiber.Ctx, record verification.Record) bool {
	return slices.Contains(cookieList(c, waitingCookie), record.ID.String())
}

// mustTypeAddress reports whether the link's page asks for the address. A mail scanner presses buttons but types nothing, and
// it has not opened the waiting page.
func mustTypeAddress(c *fiber.Ctx, record verification.Record) bool {
	return record.Purpose.IsSingleUse() && !isWaitingFor(c, record)
}

// canConfirmHere reports whether the pages may spend a verification's token. An app learns of a single-use proof only from
// the result at its return URL. Without that URL, the proof would be lost.
func (p *Pages) canConfirmHere(c *fiber.Ctx, record verification.Record) bool {
	return !record.Purpose.IsSingleUse() || p.settings(c).IfListed(record.ReturnURL) != ""
}

// checkSingleUseLink lets a post go on to confirm only if the link is not single-use, or if it may be spent here by this
// browser. The purpose comes from the database, so nothing in the post can skip the check.
func (p *Pages) checkSingleUseLink(confirm tokenHandler) tokenHandler {
	return func(c *fiber.Ctx, token string) error {
		if !p.app(c).purpose.IsSingleUse() {
			return confirm(c, token)
		}
		link, err := p.service(c).Peek(c.UserContext(), token)
		if errors.Is(err, verification.ErrUnknownToken) {
			return web.SeeOther(c, outcomePath(token))
		}
		if err != nil {
			return err
		}
		var refusal error
		if mustTypeAddress(c, link.Record) {
			refusal = checkTypedAddress(c, link.Record)
		}
		switch {
		case !p.canConfirmHere(c, link.Record):
			return web.SeeOther(c, outcomePath(token))
		case refusal == nil:
			return confirm(c, token)
		case link.Outcome != ledger.OutcomeLive:
			return web.SeeOther(c, outcomePath(token)) // a dead link must not tell its holder whether a guessed address is right
		}
		return p.backToForm(c, refusal, outcomePath(token), nil, web.Field(c, "email"))
	}
}

// unlessSingleUse guards the routes of "This wasn't me". A single-use mail has no such link, and a scanner that guessed the path
// could otherwise cancel every sign-in. The link's own page says what to do instead.
func (p *Pages) unlessSingleUse(handle tokenHandler) fiber.Handler {
	return withToken(func(c *fiber.Ctx, token string) error {
		if p.app(c).purpose.IsSingleUse() {
			return web.SeeOther(c, outcomePath(token))
		}
		return handle(c, token)
	})
}

// endedMessage says why the mail of a single-use verification that was never proven no longer works.
func (p *Pages) endedMessage(c *fiber.Ctx, record verification.Record) view.Message {
	request, toApp := requestOf(record), continueTo(p.appLink(c, record))
	hadExpired := record.CancelledAt != nil && record.LinkExpiresAt != nil && record.LinkExpiresAt.Before(*record.CancelledAt)
	switch {
	case record.Status == ledger.StatusExpired, hadExpired:
		return request.Ended("expired_title", "", toApp)
	case record.Open():
		return request.Ended("stopped_title", "cancelled_mail_body", toApp)
	case *record.CancelCause == ledger.CancelCauseSuperseded:
		return request.Superseded(toApp)
	}
	return request.Ended("cancelled_title", "cancelled_mail_body", toApp)
}

// spentMessage is for a proven single-use verification. Only the browser that made the proof may take a result to the app.
func (p *Pages) spentMessage(c *fiber.Ctx, record verification.Record, proof verification.BrowserProof) view.Message {
	if proof.CanGetResult && p.canConfirmHere(c, record) {
		steps := []view.NextStep{{Label: "continue_to_app", Action: continuePath(record.ID)}}
		return view.Message{Tone: ui.Good, Title: "one_more_step_title", Body: "one_more_step_body", NextSteps: steps}
	}
	message := requestOf(record).Spent(continueTo(p.appLink(c, record)))
	if proof.IsHeld {
		message.Footnote = "" // it would ask whether someone else has used the mail
	}
	return message
}
