package pages

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// showFinished shows the page of a verified or cancelled verification. The page does not include the address.
func (p *Pages) showFinished(c *fiber.Ctx, record verification.Record) error {
	if record.Status == ledger.StatusVerified {
		return p.showVerified(c, record, view.Message{Tone: ui.Good, Title: "verified_title", Body: "verified_body"})
	}
	return web.Render(c, view.MessagePage(p.frameOf(c, record), p.cancelledMessage(c, record)))
}

// showStopped shows the page of an open verification that only the app or an operator can continue. The page does not
// include the address. If starting again now would send no mail, it says how long to wait.
func (p *Pages) showStopped(c *fiber.Ctx, record verification.Record) error {
	progress, err := p.service(c).Progress(c.UserContext(), record, web.Caller(c).Client)
	if err != nil {
		return err
	}
	message := view.Message{Tone: ui.Warn, Title: "stopped_title", Body: "stopped_body", NextSteps: p.stepsToStartAgain(c, record)}
	if record.Purpose.IsSingleUse() {
		message = p.endedMessage(c, record)
	}
	if progress.Next.Reason != ledger.ReasonBlocked {
		message.Wait = progress.Next.RetryAt.Sub(progress.Now)
	}
	return web.Render(c.Status(fiber.StatusGone), view.MessagePage(p.frameOf(c, record), message))
}

func (p *Pages) cancelledMessage(c *fiber.Ctx, record verification.Record) view.Message {
	if record.Purpose.IsSingleUse() {
		return p.endedMessage(c, record)
	}
	message := view.Message{Tone: ui.Plain, Title: "cancelled_title", Body: "cancelled_body", NextSteps: p.stepsToStartAgain(c, record)}
	if corrected := record.CorrectedTo; corrected != nil && p.owns(c, *corrected) {
		message.Body = "corrected_body"
		message.NextSteps = []view.NextStep{{Label: "corrected_link", Link: verification.PagePath(*corrected)}}
	}
	return message
}

// showVerified shows a message about a verified verification, with the next steps that this browser may take. Only the browser
// that presented the link or the code is offered the one-time token that signs it in to the app. Otherwise a stranger who began
// a signup with someone else's address would be signed in when the owner clicked the link.
func (p *Pages) showVerified(c *fiber.Ctx, record verification.Record, message view.Message) error {
	if !record.Purpose.IsSingleUse() && record.IsAddressLeft() {
		return p.showAddressLeft(c, record)
	}
	frame, form := p.frameOf(c, record), p.originalForm(c, record)
	proof, err := p.service(c).BrowserProof(c.UserContext(), record.ID, proofSecrets(c))
	if err != nil {
		return err
	}
	own, err := p.findAccount(c, func(account verification.Record) bool { return account.UserID == record.UserID })
	if err != nil {
		return err
	}
	toApp := continueTo(p.appLink(c, record))
	switch {
	case record.Purpose.IsSingleUse():
		message = p.spentMessage(c, record, proof)
	case proof.CanGetResult && form.ReturnURL != "":
		message.Body = "last_step_body"
		message.NextSteps = []view.NextStep{{Label: "continue_to_app", Action: continuePath(record.ID)}}
	case own != nil && form.ReturnURL == "":
		message.NextSteps = slices.Concat(toApp, []view.NextStep{{Label: "account_link", Link: p.pathOfAccount(c, own.ID)}})
		frame.SignedIn = false // hide the footer's account link, which would repeat this step
	default:
		message.NextSteps = slices.Concat(toApp, p.proveThisDevice(c, record))
	}
	return web.Render(c, view.MessagePage(frame, message))
}

// showAddressLeft shows the page of a verified verification whose person has since moved to another address. It offers no new
// signup, because a signup of the old address would be somebody new.
func (p *Pages) showAddressLeft(c *fiber.Ctx, record verification.Record) error {
	frame := p.frameOf(c, record)
	if frame.Embed != nil {
		frame.Embed.Event = view.HostEnded
	}
	message := view.Message{Tone: ui.Plain, Title: "stopped_title", Body: "moved_body", NextSteps: continueTo(p.appLink(c, record))}
	return web.Render(c, view.MessagePage(frame, message))
}

// proveThisDevice returns a step that starts a new signup for the same address, so that this browser can sign in too. A user
// created by the API gets no such step. Only the app may ask such a user to verify again. Otherwise whoever reads an abandoned
// mailbox could undo an address change.
//
// The new mail has only a code. A mail scanner may have confirmed the first mail's link, and it would confirm every later link too.
func (p *Pages) proveThisDevice(c *fiber.Ctx, record verification.Record) []view.NextStep {
	if !record.Hosted() || !p.signupIsOpen(c) {
		return nil
	}
	form := p.originalForm(c, record)
	form.Methods = onlyCode
	step := view.NextStep{Label: "prove_device", Hint: "prove_device_hint"}
	if p.owns(c, record.ID) {
		step.Action = signupPath
		step.Fields = p.signupFields(c, form)
		step.Fields.Set("email", record.Email)
	} else {
		step.Link = p.signupLink(c, form)
	}
	return []view.NextStep{step}
}

// originalForm returns the locale, URLs and state that a verification was started with, without any URL that the app no longer
// allows. For a signup from our own form, the continue URL and state are included only for the browser that supplied them.
func (p *Pages) originalForm(c *fiber.Ctx, record verification.Record) verification.Form {
	current := p.settings(c)
	form := verification.Form{Locale: record.Locale, ReturnURL: current.IfListed(record.ReturnURL)}
	if !record.Hosted() || p.owns(c, record.ID) {
		form.ContinueURL = current.IfListed(record.ContinueURL)
		form.State = record.State
	}
	return form
}

// appLink returns the URL that leads back to the app without signing the person in, or "" if none is known.
func (p *Pages) appLink(c *fiber.Ctx, record verification.Record) string {
	form := p.originalForm(c, record)
	return p.settings(c).AppLink(form.ReturnURL, form.ContinueURL)
}

// continueTo returns a step that links to the app, or no steps if appLink is empty.
func continueTo(appLink string) []view.NextStep {
	if appLink == "" {
		return nil
	}
	return []view.NextStep{{Label: "continue_to_app", Link: appLink}}
}

// stepsToStartAgain returns the links by which a person can start over: the signup form, and the app. A user created by
// the API is not offered the signup form, because a signup would not verify their account in the app.
func (p *Pages) stepsToStartAgain(c *fiber.Ctx, record verification.Record) []view.NextStep {
	var steps []view.NextStep
	if record.Hosted() && p.signupIsOpen(c) {
		steps = append(steps, view.NextStep{Label: "start_again", Link: p.signupLink(c, p.originalForm(c, record))})
	}
	return append(steps, continueTo(p.appLink(c, record))...)
}

// defaultSteps returns the next step for a page with no verification: a link to the app or, if its URL is unknown, to the
// signup form.
func (p *Pages) defaultSteps(c *fiber.Ctx) []view.NextStep {
	if link := p.settings(c).AppLink("", ""); link != "" {
		return continueTo(link)
	}
	if p.signupIsOpen(c) {
		return []view.NextStep{{Label: "signup_here", Link: p.pathInApp(c, signupPath, nil), Hint: "signup_here_hint"}}
	}
	return nil
}

// closedMessage is for a signup form that is closed. If the app's URL is unknown, it says in words how to go on, and offers the
// help address if there is one.
func (p *Pages) closedMessage(c *fiber.Ctx, form verification.Form) view.Message {
	current := p.settings(c)
	toApp := continueTo(current.AppLink(form.ReturnURL, form.ContinueURL))
	message := view.Message{Tone: ui.Plain, Title: "closed_title", Body: "closed_body", NextSteps: toApp}
	switch {
	case p.app(c).IsClosed():
		message.Body = "app_closed_body"
	case toApp == nil:
		message.Body = "closed_no_link_body"
	}
	if toApp == nil && current.SupportAddress != "" {
		message.NextSteps = []view.NextStep{{Label: "write_to_us", Link: "mailto:" + current.SupportAddress}}
	}
	return message
}

// stepsForUnknownID returns the next step for a link, id or path that matches nothing. It returns none if the request
// could belong to any of several apps, since a guess might lead to the wrong app.
func (p *Pages) stepsForUnknownID(c *fiber.Ctx) []view.NextStep {
	if p.mayBeAnyApp(c) {
		return nil
	}
	return p.defaultSteps(c)
}

// signupFields returns the hidden fields that a signup form carries along with the address. Empty values are left out.
func (p *Pages) signupFields(c *fiber.Ctx, form verification.Form) url.Values {
	fields := url.Values{}
	for name, value := range map[string]string{
		appParameter:   p.slugInLinks(c),
		"return_url":   form.ReturnURL,
		"continue_url": form.ContinueURL,
		"state":        form.State,
		"locale":       form.Locale,
		"methods":      strings.Join(form.Methods, ","),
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
