package web

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
)

// Browser guards the routes that browsers use: it refuses cross-site posts.
// Our own origin is trusted by name, since a proxy may have rewritten Host.
func Browser(ownOrigin func(*fiber.Ctx) string) fiber.Handler {
	guard := http.NewCrossOriginProtection()
	return func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderXFrameOptions, "DENY")
		c.Set(fiber.HeaderReferrerPolicy, "strict-origin")
		c.Set(fiber.HeaderXRobotsTag, "noindex")
		SetPolicy(c, "", false)
		request := &http.Request{Method: c.Method(), Host: string(c.Request().Host()), Header: http.Header{
			"Origin": {c.Get(fiber.HeaderOrigin)}, "Sec-Fetch-Site": {c.Get("Sec-Fetch-Site")},
		}}
		isOwn := c.Get(fiber.HeaderOrigin) != "" && c.Get(fiber.HeaderOrigin) == ownOrigin(c)
		if !isOwn && guard.Check(request) != nil {
			return problem.New(problem.Forbidden, "This form was sent from another site.")
		}
		return c.Next()
	}
}

// SiteOrigin is that of the public URL that a request came by.
func SiteOrigin(c *fiber.Ctx) string { return PlaceOf(c).Origin() }

// Render answers with a page.
func Render(c *fiber.Ctx, page templ.Component) error {
	c.Set(fiber.HeaderContentType, fiber.MIMETextHTMLCharsetUTF8)
	c.Response().ResetBody()
	// Not the request's context: an error page is due when that has expired.
	ctx, cancel := WithTimeout(c, Deadline)
	defer cancel()
	return page.Render(ctx, c)
}

// SeeOther ends a form's post.
func SeeOther(c *fiber.Ctx, location string) error {
	return c.Redirect(Local(c, location), fiber.StatusSeeOther)
}

// WithQuery adds a query to a path, unless it is empty.
func WithQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
