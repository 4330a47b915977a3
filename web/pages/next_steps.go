package pages

import (
	"net/url"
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

// formOf is the way back that a verification was started with, as far as it may still be used.
// A signup's continue URL and state came from one browser, and are not for another.
func (p *Pages) formOf(c *fiber.Ctx, record verification.Record) verification.Form {
	current := p.settings(c)
	form := verification.Form{Locale: record.Locale, ReturnURL: current.IfListed(record.ReturnURL)}
	if !record.Hosted() || p.owns(c, record.ID) {
		form.ContinueURL = current.IfListed(record.ContinueURL)
		form.State = record.State
	}
	return form
}

// appLink is where a verification's person goes back to the app with no result, or "".
func (p *Pages) appLink(c *fiber.Ctx, record verification.Record) string {
	form := p.formOf(c, record)
	return p.settings(c).AppLink(form.ReturnURL, form.ContinueURL)
}

// continueTo is the link to the app, if one is known.
func continueTo(appLink string) []view.Way {
	if appLink == "" {
		return nil
	}
	return []view.Way{{Label: "continue_to_app", Link: appLink}}
}

// waysToStartAgain never leads an app's own user to the signup form, which would verify them for nobody.
func (p *Pages) waysToStartAgain(c *fiber.Ctx, record verification.Record) []view.Way {
	var ways []view.Way
	if record.Hosted() && p.signupIsOpen(c) {
		ways = append(ways, view.Way{Label: "start_again", Link: p.signupLink(c, p.formOf(c, record))})
	}
	return append(ways, continueTo(p.appLink(c, record))...)
}

// waysFromNowhere are for a page with no verification. They lead to the app or, if its URL is not known, to the signup form.
func (p *Pages) waysFromNowhere(c *fiber.Ctx) []view.Way {
	if link := p.settings(c).AppLink("", ""); link != "" {
		return continueTo(link)
	}
	if p.signupIsOpen(c) {
		return []view.Way{{Label: "signup_here", Link: p.inApp(c, signupPath, nil), Hint: "signup_here_hint"}}
	}
	return nil
}

// waysFromUnknown are for a link, an id or a path that names nothing. Among several apps, a guess might lead into the wrong one.
func (p *Pages) waysFromUnknown(c *fiber.Ctx) []view.Way {
	if web.PlaceOf(c).MayBeAnyApp && p.slugInLinks(c) == "" {
		return nil
	}
	return p.waysFromNowhere(c)
}

// signupFields are what a signup form carries beside the address.
func (p *Pages) signupFields(c *fiber.Ctx, form verification.Form) url.Values {
	fields := url.Values{}
	for name, value := range map[string]string{
		appParameter:   p.slugInLinks(c),
		"return_url":   form.ReturnURL,
		"continue_url": form.ContinueURL,
		"state":        form.State,
		"locale":       form.Locale,
	} {
		if value != "" {
			fields.Set(name, value)
		}
	}
	return fields
}

func (p *Pages) signupLink(c *fiber.Ctx, form verification.Form) string {
	return web.WithQuery(signupPath, p.signupFields(c, form))
}
