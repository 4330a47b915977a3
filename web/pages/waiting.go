package pages

import (
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/verification"
	"counterfoil/queries"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// slowMail is when a mail that no worker has tried counts as delayed.
const slowMail = 15 * time.Second

func (p *Pages) waitingShow(c *fiber.Ctx) error {
	record, err := p.mine(c, c.Params("id"))
	if err != nil {
		return err
	}
	return p.showWaiting(c, record.ID, view.Waiting{})
}

func (p *Pages) waitingStatus(c *fiber.Ctx) error {
	record, err := p.mine(c, c.Params("id"))
	if err != nil {
		return err
	}
	progress, err := p.Service.Progress(c.UserContext(), record.ID, web.Caller(c).Client)
	if err != nil {
		return err
	}
	return c.JSON(map[string]view.Phase{"phase": phaseOf(progress)})
}

// showWaiting fills in the page around what w holds of a refused form.
func (p *Pages) showWaiting(c *fiber.Ctx, id uuid.UUID, w view.Waiting) error {
	progress, err := p.Service.Progress(c.UserContext(), id, web.Caller(c).Client)
	if err != nil {
		return err
	}
	frame := p.frameOf(c, progress.Record)
	w.Hosted = progress.User.Origin == queries.OriginHosted
	switch w.Phase = phaseOf(progress); w.Phase {
	case view.Verified:
		// Waiting gains nothing, so a stranger's signup can't ride on the owner's click.
		return web.Render(c, view.Say(frame, view.Message{Tone: ui.Good, Title: "verified_title", Body: "verified_body"}))
	case view.Cancelled:
		message := cancelled
		message.StartAgain = w.Hosted
		return web.Render(c, view.Say(frame, message))
	}
	w.ID, w.Path, w.Email = id.String(), verification.PagePath(id), address.Display(progress.Email)
	w.Blocked = progress.Next.Reason == queries.ReasonBlocked
	// A mailbox that doesn't exist has no code in it.
	w.HasCode = progress.LastMail != nil && (w.Phase != view.Undelivered || !w.Blocked)
	if !progress.Next.Sends() {
		w.Wait = progress.Next.RetryAt.Sub(progress.Now)
	}
	if meant, ok := address.Stored(progress.Email).Suggestion(); ok && w.Hosted {
		w.Suggestion = meant.String()
	}
	switch press := progress.LastPress; {
	case press == nil || w.Phase == view.Expired && press.Reason == nil:
	case press.Reason != nil:
		w.Press, w.PressTone = frame.T("press_"+string(*press.Reason)), ui.Warn
	case *press.TokenAction != queries.TokenActionIssued && w.Phase == view.Pending:
		w.Press, w.PressTone = frame.T("press_sent"), ui.Good
	}
	return web.Render(c, view.Wait(frame, w))
}

func phaseOf(p verification.Progress) view.Phase {
	switch mail := p.LastMail; {
	case !p.Open():
		return view.Phase(p.Status)
	case mail == nil:
		return view.Unsent
	case mail.State == queries.DeliveryBounced || mail.State == queries.DeliveryFailed:
		return view.Undelivered
	case p.Status == queries.StatusExpired || mail.State == queries.DeliveryCancelled:
		return view.Expired
	case mail.State == queries.DeliveryQueued && (mail.Trouble != nil || p.Now.Sub(mail.CreatedAt) > slowMail):
		return view.Delayed
	}
	return view.Pending
}
