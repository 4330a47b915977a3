package pages

import (
	"errors"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
	"counterfoil/queries"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

var alreadyUsed = view.Message{Tone: ui.Good, Title: "used_title", Body: "used_body"}

// linkShow changes no token, as scanners open links too.
func (p *Pages) linkShow(c *fiber.Ctx) error {
	use, err := p.Service.Visit(c.UserContext(), web.Caller(c), c.Params("*"))
	if err != nil {
		return err
	}
	token, _ := secret.ParseLink(c.Params("*"))
	if use.Outcome != queries.OutcomeLive {
		return p.showDeadLink(c, use, token)
	}
	return web.Render(c, view.Confirm(p.frameOf(c, use.Record), address.Display(use.Email), token, p.owns(c, use.ID)))
}

func (p *Pages) linkConfirm(c *fiber.Ctx) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	use, err := p.Service.ConfirmLink(c.UserContext(), verification.Presenter{Caller: by, Browser: true}, c.Params("*"))
	if err != nil {
		return err
	}
	if use.Outcome != queries.OutcomeConfirmed {
		token, _ := secret.ParseLink(c.Params("*"))
		return p.showDeadLink(c, use, token)
	}
	return p.proceed(c, use)
}

func (p *Pages) codeConfirm(c *fiber.Ctx) error {
	record, err := p.mine(c, c.Params("id"))
	if err != nil {
		return err
	}
	by, err := caller(c)
	if err != nil {
		return err
	}
	code, frame := web.Field(c, "code"), p.frameOf(c, record)
	use, err := p.Service.ConfirmCode(c.UserContext(), verification.Presenter{Caller: by, Browser: true}, record.ID, code)
	switch {
	case errors.Is(err, verification.ErrMalformedCode):
		return p.showWaiting(c.Status(web.StatusOf(err)), record.ID, view.Waiting{Code: code, CodeError: frame.T("code_malformed")})
	case err != nil:
		return err
	case use.Outcome == queries.OutcomeConfirmed:
		return p.proceed(c, use)
	case use.Outcome == queries.OutcomeTokenUsed:
		return p.showWaiting(c.Status(fiber.StatusGone), record.ID, view.Waiting{})
	}
	return p.showWaiting(c.Status(web.StatusOf(use.Refusal())), record.ID, view.Waiting{Code: code, CodeError: frame.T("code_" + string(use.Outcome))})
}

// proceed gives the browser that presented the link or the code what it has earned.
func (p *Pages) proceed(c *fiber.Ctx, use verification.Use) error {
	hosted := use.User.Origin == queries.OriginHosted
	switch {
	case use.ReturnURL != "":
		added := url.Values{"result": {use.Result}}
		// A hosted signup's state came from one browser, and is not for another.
		if use.State != "" && (!hosted || p.owns(c, use.ID)) {
			added.Set("state", use.State)
		}
		return returnTo(c, use.ReturnURL, added)
	case hosted:
		if err := p.sessions.RenewToken(c.UserContext()); err != nil {
			return err
		}
		p.own(c, use.ID)
		p.sessions.Put(c.UserContext(), accountKey, use.ID.String())
		return web.SeeOther(c, "/account")
	}
	return web.Render(c, view.Say(p.frameOf(c, use.Record), view.Message{Tone: ui.Good, Title: "verified_title", Body: "done_body"}))
}

// returnTo appends to the app's query, and leaves the rest as the app spelt it.
func returnTo(c *fiber.Ctx, returnURL string, added url.Values) error {
	target, err := url.Parse(returnURL)
	if err != nil {
		return err
	}
	if target.RawQuery != "" {
		target.RawQuery += "&"
	}
	target.RawQuery += added.Encode()
	return web.SeeOther(c, target.String())
}

func (p *Pages) showDeadLink(c *fiber.Ctx, use verification.Use, token string) error {
	message := view.Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", Action: "/verify/" + token + "/resend", Button: "new_mail_button"}
	switch {
	case use.Status == queries.StatusVerified:
		message = alreadyUsed
	case use.Status == queries.StatusCancelled:
		message = cancelled
	case use.Outcome == queries.OutcomeTokenRevoked:
		message.Title, message.Body = "replaced_title", "replaced_body"
	}
	return web.Render(c.Status(fiber.StatusGone), view.Say(p.frameOf(c, use.Record), message))
}
