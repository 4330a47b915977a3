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

// resend is the button on the waiting page. Without an id, it means this browser's newest signup.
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
	return p.withID(c, id, func(c *fiber.Ctx, a access) error {
		answer, err := p.service(c).Resend(c.UserContext(), by, a.ID, ledger.EntryPointPage)
		if err != nil {
			return p.backToForm(c, err, a.path, nil, "")
		}
		if web.WantsJSON(c) {
			return web.SendReceipt(c, fiber.StatusAccepted, answer)
		}
		return web.SeeOther(c, a.path)
	})
}

// linkResend is the button on a dead link. It leads to a waiting page, which takes the new mail's code.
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
	if p.owns(c, a.ID) {
		return web.SeeOther(c, verification.PagePath(a.ID))
	}
	return web.SeeOther(c, a.path)
}

// caller takes the key from a header, else from the form.
func caller(c *fiber.Ctx) (verification.Caller, error) {
	caller := web.Caller(c)
	key, err := web.HeaderKey(c)
	caller.Key = cmp.Or(key, web.Field(c, "request_key"))
	return caller, err
}

// access is a verification, and how a request reached it.
type access struct {
	verification.Record
	// path is that of the waiting page. Its code form and its status are under it.
	path string
	// link is the path of the mail's link, if the request came by that. Whoever holds an old link
	// may not be its owner, so they see neither the address nor the id, which would show it.
	link string
}

type accessHandler func(*fiber.Ctx, access) error

// byID reaches the verification that the path names.
func (p *Pages) byID(handle accessHandler) fiber.Handler {
	return func(c *fiber.Ctx) error { return p.withID(c, c.Params("id"), handle) }
}

// withID lets any browser reach an API verification, as its id is enough. A signup needs the browser that began it.
func (p *Pages) withID(c *fiber.Ctx, typedID string, handle accessHandler) error {
	id := web.IDOrNil(typedID)
	record, err := p.service(c).Get(c.UserContext(), id)
	if err != nil && !errors.Is(err, verification.ErrNotFound) {
		return err
	}
	path := verification.PagePath(id)
	switch {
	case err == nil && (!record.Hosted() || p.owns(c, id)):
		return p.inTurn(c, access{Record: record, path: path}, handle)
	case web.WantsJSON(c):
		return errNotThisBrowsers
	case c.Method() == fiber.MethodPost:
		return web.SeeOther(c, path)
	}

	message := view.Message{Tone: ui.Bad, Title: "elsewhere_title", Body: "elsewhere_body", Ways: p.waysFromNowhere(c)}
	switch {
	case err != nil:
		message.Ways = p.waysFromUnknown(c)
	case record.ReturnURL != "":
		message.Ways = p.waysToStartAgain(c, record)
	}
	return web.Render(c.Status(fiber.StatusNotFound), view.Say(p.frame(c, ""), message))
}

// byLink reaches the verification of the link in the path, whether or not that link still works.
func (p *Pages) byLink(handle accessHandler) fiber.Handler {
	return withToken(func(c *fiber.Ctx, token string) error {
		link := linkPath(token)
		use, err := p.service(c).Peek(c.UserContext(), token)
		if errors.Is(err, verification.ErrUnknownToken) && c.Method() == fiber.MethodPost {
			return web.SeeOther(c, link+"/outcome")
		}
		if err != nil {
			return err
		}
		return p.inTurn(c, access{Record: use.Record, path: link + "/waiting", link: link}, handle)
	})
}

// inTurn lets one post at a time work on a mailbox. The service has turns for each verification, but
// anyone can begin hundreds of signups for one address, and all of them share a lock.
func (p *Pages) inTurn(c *fiber.Ctx, a access, handle accessHandler) error {
	if c.Method() == fiber.MethodPost {
		unlock, err := p.mailboxes.Lock(c.UserContext(), string(a.MailboxHash))
		if err != nil {
			return err
		}
		defer unlock()
	}
	return handle(c, a)
}
