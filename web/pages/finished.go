package pages

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// showFinished is the page of a verification that is verified or cancelled. It shows no address.
func (p *Pages) showFinished(c *fiber.Ctx, record verification.Record) error {
	if record.Status == ledger.StatusVerified {
		return p.showVerified(c, record, view.Message{Tone: ui.Good, Title: "verified_title", Body: "verified_body"})
	}
	return web.Render(c, view.Say(p.frameOf(c, record), p.cancelledMessage(c, record)))
}

// showStopped is the page of an open verification that only the app or an operator can continue. It shows no address.
// If starting again now would get no mail, it also says how long to wait.
func (p *Pages) showStopped(c *fiber.Ctx, record verification.Record) error {
	progress, err := p.service(c).Progress(c.UserContext(), record, web.Caller(c).Client)
	if err != nil {
		return err
	}
	message := view.Message{Tone: ui.Warn, Title: "stopped_title", Body: "stopped_body", Ways: p.waysToStartAgain(c, record)}
	if progress.Next.Reason != ledger.ReasonBlocked {
		message.Wait = progress.Next.RetryAt.Sub(progress.Now)
	}
	return web.Render(c.Status(fiber.StatusGone), view.Say(p.frameOf(c, record), message))
}

func (p *Pages) cancelledMessage(c *fiber.Ctx, record verification.Record) view.Message {
	message := view.Message{Tone: ui.Plain, Title: "cancelled_title", Body: "cancelled_body", Ways: p.waysToStartAgain(c, record)}
	if corrected := record.CorrectedTo; corrected != nil && p.owns(c, *corrected) {
		message.Body = "corrected_body"
		message.Ways = []view.Way{{Label: "corrected_link", Link: verification.PagePath(*corrected)}}
	}
	return message
}

// showVerified adds the ways on that are open to this browser. Only one that presented the link or the
// code can get a result, so a stranger's waiting tab can't ride on the owner's click.
func (p *Pages) showVerified(c *fiber.Ctx, record verification.Record, message view.Message) error {
	frame, form := p.frameOf(c, record), p.formOf(c, record)
	canGetResult, err := p.service(c).CanGetResult(c.UserContext(), record.ID, proofSecrets(c))
	if err != nil {
		return err
	}
	signedIn := account(c) != nil && account(c).UserID == record.UserID
	toApp := continueTo(p.appLink(c, record))
	switch {
	case canGetResult && form.ReturnURL != "":
		message.Body = "last_step_body"
		message.Ways = []view.Way{{Label: "continue_to_app", Action: continuePath(record.ID)}}
	case signedIn && form.ReturnURL == "":
		message.Ways = slices.Concat(toApp, []view.Way{{Label: "account_link", Link: p.inApp(c, accountPath, nil)}})
		frame.SignedIn = false // one link is enough
	default:
		proveAgain, err := p.proveThisDevice(c, record)
		if err != nil {
			return err
		}
		message.Ways = slices.Concat(toApp, proveAgain)
	}
	return web.Render(c, view.Say(frame, message))
}

// proveThisDevice offers a new signup. An app's user gets none: only the app may ask for proof again,
// or an abandoned mailbox could undo an address change.
func (p *Pages) proveThisDevice(c *fiber.Ctx, record verification.Record) ([]view.Way, error) {
	if !record.Hosted() || !p.signupIsOpen(c) {
		return nil, nil
	}
	_, err := p.service(c).GetIfCurrent(c.UserContext(), record.ID)
	if web.IsRefusal(err) {
		return nil, nil // the person has moved to another address, so a signup of this one would be somebody new
	}
	if err != nil {
		return nil, err
	}
	form := p.formOf(c, record)
	way := view.Way{Label: "prove_device", Hint: "prove_device_hint"}
	if p.owns(c, record.ID) {
		way.Action = signupPath
		way.Fields = p.signupFields(c, form)
		way.Fields.Set("email", record.Email)
	} else {
		way.Link = p.signupLink(c, form)
	}
	return []view.Way{way}, nil
}
