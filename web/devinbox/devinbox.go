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

// Register adds the routes.
func Register(app *fiber.App, origin string, in *inbox.Inbox) {
	routes := app.Group(Path, web.Browser(origin))
	routes.Get("/", func(c *fiber.Ctx) error {
		messages := in.Messages(c.Query("to"), 0)
		open := find(messages, c.QueryInt("open"))
		if open == nil && len(messages) > 0 {
			open = &messages[len(messages)-1]
		}
		c.Set(fiber.HeaderContentSecurityPolicy, c.GetRespHeader(fiber.HeaderContentSecurityPolicy)+"; frame-src 'self'")
		return web.Render(c, view.Page(messages, open))
	})
	routes.Get("/messages", func(c *fiber.Ctx) error {
		after, err := strconv.Atoi(cmp.Or(c.Query("after"), "0"))
		if err != nil {
			return problem.New(problem.InvalidField, "after must be the cursor of a message.")
		}
		return c.JSON(map[string][]inbox.Message{"messages": in.Messages(c.Query("to"), after)})
	})
	routes.Delete("/messages", func(c *fiber.Ctx) error {
		in.Empty(c.Query("to"))
		c.Status(fiber.StatusNoContent)
		return nil
	})
	routes.Get("/:cursor/html", func(c *fiber.Ctx) error {
		cursor, _ := c.ParamsInt("cursor")
		message := find(in.Messages("", 0), cursor)
		if message == nil {
			return problem.New(problem.NotFound, "There is no such message.")
		}
		// Any local program may have sent this HTML, so it gets no script. Its links leave the frame.
		c.Set(fiber.HeaderXFrameOptions, "SAMEORIGIN")
		c.Set(fiber.HeaderContentSecurityPolicy, "default-src 'none'; img-src *; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'self'")
		return c.Type("html", "utf-8").SendString(strings.Replace(message.HTML, "<head>", `<head><base target="_top">`, 1))
	})
}

func find(messages []inbox.Message, cursor int) *inbox.Message {
	for _, message := range messages {
		if message.Cursor == cursor {
			return &message
		}
	}
	return nil
}
