// Package devinbox serves the development inbox, as a page and as JSON for an app's own tests.
package devinbox

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/problem"
	view "counterfoil/views/devinbox"
	"counterfoil/web"
)

// Path is where the page is.
const Path = "/dev/inbox"

// mailPolicy is the Content-Security-Policy of a mail's HTML. Any local program may have sent that
// HTML, so it may run no script and post no form.
const mailPolicy = "default-src 'none'; img-src *; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'self'"

// Register adds the routes.
func Register(app *fiber.App, in *inbox.Inbox) {
	h := handlers{inbox: in}
	routes := app.Group(Path, web.Browser(web.SiteOrigin))
	routes.Get("/", h.showPage)
	routes.Get("/messages", h.listMessages)
	routes.Delete("/messages", h.deleteMessages)
	routes.Get("/:cursor/html", h.showHTML)
}

type handlers struct{ inbox *inbox.Inbox }

// showPage lists the messages, and shows the one that was asked for, or else the newest.
func (h handlers) showPage(c *fiber.Ctx) error {
	messages := h.inbox.Messages(c.Query("to"), 0)
	shown := find(messages, c.QueryInt("open"))
	if shown == nil && len(messages) > 0 {
		shown = &messages[len(messages)-1]
	}
	// The page has the mail in a frame, which the usual policy forbids.
	web.AllowSources(c, "frame-src", "'self'")
	return web.Render(c, view.Page(messages, shown))
}

func (h handlers) listMessages(c *fiber.Ctx) error {
	after, err := strconv.Atoi(cmp.Or(c.Query("after"), "0"))
	if err != nil {
		return problem.New(problem.InvalidField, "after must be the cursor of a message.")
	}
	messages := h.inbox.Messages(c.Query("to"), after)
	return c.JSON(map[string][]inbox.Message{"messages": messages})
}

func (h handlers) deleteMessages(c *fiber.Ctx) error {
	h.inbox.Empty(c.Query("to"))
	c.Status(fiber.StatusNoContent)
	return nil
}

// showHTML serves a mail's HTML part, for the page's frame.
func (h handlers) showHTML(c *fiber.Ctx) error {
	cursor, _ := c.ParamsInt("cursor") // 0 if malformed, which no message has
	message := find(h.inbox.Messages("", 0), cursor)
	if message == nil {
		return problem.New(problem.NotFound, "There is no such message.")
	}
	c.Set(fiber.HeaderXFrameOptions, "SAMEORIGIN")
	c.Set(fiber.HeaderContentSecurityPolicy, mailPolicy)
	// The mail's links must open in the whole window, since our pages can't be framed.
	html := strings.Replace(message.HTML, "<head>", `<head><base target="_top">`, 1)
	return c.Type("html", "utf-8").SendString(html)
}

// find returns the message whose cursor, its number in the inbox, is the given one, or nil.
func find(messages []inbox.Message, cursor int) *inbox.Message {
	for _, message := range messages {
		if message.Cursor == cursor {
			return &message
		}
	}
	return nil
}
