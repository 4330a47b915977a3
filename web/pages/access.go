package pages

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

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
