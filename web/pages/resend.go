package pages

import (
	"cmp"
	"errors"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// resend handles the Resend button on the waiting page. Before it runs, loadAppAndSession has loaded the browser's
// session and the verification's app, to which p.service is bound.
//
// The form carries an idempotency key and the verification's id. Without an id, it means the newest signup that this
// browser began. Service.Resend decides whether a mail is due, and commits a receipt either way. The page's script gets
// that receipt as JSON. A plain form post is redirected to the waiting page, which explains the decision, or shows
// the error that backToForm put in the query.
func (p *Pages) resend(c *fiber.Ctx) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	if err := verification.RequireKey(by.Key); err != nil {
		return err
	}
	id := web.Field(c, "verification_id")
	if owned := p.owned(c); id == "" && len(owned) > 0 {
		newest := owned[len(owned)-1]
		if _, err := p.loadApp(c, newest); err != nil {
			return err
		}
		id = newest.String()
	}
	return p.withID(c, id, p.resendFor)
}

// resendFor asks for another mail for a verification that the request may see.
func (p *Pages) resendFor(c *fiber.Ctx, a access) error {
	by, err := caller(c)
	if err != nil {
		return err
	}
	answer, err := p.service(c).Resend(c.UserContext(), by, a.ID, ledger.EntryPointPage)
	if err != nil {
		return p.backToForm(c, err, a.path, nil, "")
	}
	if web.WantsJSON(c) {
		return web.SendReceipt(c, fiber.StatusAccepted, answer)
	}
	return web.SeeOther(c, a.path)
}

// linkResend handles the button that asks for a new mail on the page of an expired or replaced link. It redirects to a
// waiting page, where the person can enter the new mail's code.
func (p *Pages) linkResend(c *fiber.Ctx, a access) error {
	if !a.Open() {
		return web.SeeOther(c, a.link+"/outcome")
	}
	by, err := caller(c)
	if err != nil {
		return err
	}
	if _, err := p.service(c).Resend(c.UserContext(), by, a.ID, ledger.EntryPointDeadLink); err != nil {
		return p.backToForm(c, err, a.path, nil, "")
	}
	if p.owns(c, a.ID) || isWaitingFor(c, a.Record) {
		return web.SeeOther(c, verification.PagePath(a.ID))
	}
	return web.SeeOther(c, a.path)
}

// caller returns the request's id, client address and idempotency key. The key comes from a header, or else from the form.
func caller(c *fiber.Ctx) (verification.Caller, error) {
	caller := web.Caller(c)
	key, err := web.HeaderKey(c)
	caller.Key = cmp.Or(key, web.Field(c, "request_key"))
	return caller, err
}

// access is a verification that the request may see, with the paths by which the browser reaches its pages.
type access struct {
	verification.Record
	// path is the waiting page's path. The routes for its code form and its status are under this path.
	path string
	// link is the path of the mail's link if the request came by that link, and otherwise "". The holder of an old link may
	// not own the address, so pages must show them neither the address nor the verification's id, which would reveal it.
	link string
	// isEmbedded is true if the request came from the frame of <counterfoil-verify>.
	isEmbedded bool
}

type accessHandler func(*fiber.Ctx, access) error

// byID returns a handler that calls handle with the verification whose id is in the path, if withID allows the access.
func (p *Pages) byID(handle accessHandler) fiber.Handler {
	return func(c *fiber.Ctx) error { return p.withID(c, c.Params("id"), handle) }
}

// withID loads the verification with this id, and calls handle if the browser may see it. For a verification that the API
// created, knowing the id is enough. A signup from our own form is visible only to the browser that began it. Any other request
// ends in a 404, whether or not the verification exists.
func (p *Pages) withID(c *fiber.Ctx, typedID string, handle accessHandler) error {
	id := web.IDOrNil(typedID)
	record, err := p.service(c).Get(c.UserContext(), id)
	if err != nil && !errors.Is(err, verification.ErrNotFound) {
		return err
	}
	path := verification.PagePath(id)
	switch {
	case err == nil && (!record.Hosted() || p.owns(c, id)):
		return p.withMailboxLock(c, access{Record: record, path: path}, handle)
	case web.WantsJSON(c):
		return errNotThisBrowsers
	case c.Method() == fiber.MethodPost:
		return web.SeeOther(c, path)
	}

	frame := p.frame(c, record.Locale)
	message := view.Message{Tone: ui.Bad, Title: "elsewhere_title", Body: "elsewhere_body", NextSteps: p.defaultSteps(c)}
	switch {
	case err != nil:
		frame, message.NextSteps = p.frameForUnknownID(c), p.stepsForUnknownID(c)
	case record.ReturnURL != "":
		message.NextSteps = p.stepsToStartAgain(c, record)
	}
	if !record.Methods.HasLink() {
		message.Advice = "allow_cookies" // a code can be typed only on the signup's own page
	}
	frame.Request.Methods = record.Methods
	return web.Render(c.Status(fiber.StatusNotFound), view.MessagePage(frame, message))
}

// byLink returns a handler that calls handle with the verification of the mail link in the path, even if that link can no longer confirm.
func (p *Pages) byLink(handle accessHandler) fiber.Handler {
	return withToken(func(c *fiber.Ctx, token string) error {
		link := linkPath(token)
		use, err := p.service(c).Peek(c.UserContext(), token)
		if errors.Is(err, verification.ErrUnknownToken) && c.Method() == fiber.MethodPost {
			return web.SeeOther(c, outcomePath(token))
		}
		if err != nil {
			return err
		}
		return p.withMailboxLock(c, access{Record: use.Record, path: link + "/waiting", link: link}, handle)
	})
}

// withMailboxLock calls handle, and lets only one post for each mailbox run at a time on this node. Anyone can begin
// hundreds of signups for one address. Their posts all need the same database lock, and each would hold a connection
// while it waited.
func (p *Pages) withMailboxLock(c *fiber.Ctx, a access, handle accessHandler) error {
	if c.Method() == fiber.MethodPost {
		unlock, err := p.mailboxes.Lock(c.UserContext(), string(a.MailboxHash))
		if err != nil {
			return err
		}
		defer unlock()
	}
	return handle(c, a)
}
