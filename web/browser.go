package web

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
)

// Browser guards the routes that browsers use: a post must come from the origin that receives it.
//
// Over HTTPS, a browser says so itself in Sec-Fetch-Site. Otherwise Origin must match Host or, since a proxy may have
// rewritten Host, the origin that ownOrigin gives.
func Browser(ownOrigin func(*fiber.Ctx) string) fiber.Handler {
	guard := http.NewCrossOriginProtection()
	return func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderXFrameOptions, "DENY")
		c.Set(fiber.HeaderReferrerPolicy, "strict-origin")
		c.Set(fiber.HeaderXRobotsTag, "noindex")
		SetPolicy(c, "", false)
		origin, fetchSite := c.Get(fiber.HeaderOrigin), c.Get("Sec-Fetch-Site")
		request := &http.Request{Method: c.Method(), Host: string(c.Request().Host()), Header: http.Header{
			"Origin": {origin}, "Sec-Fetch-Site": {fetchSite},
		}}
		isOwn := fetchSite == "" && origin != "" && origin == ownOrigin(c)
		if !isOwn && guard.Check(request) != nil {
			return problem.New(problem.Forbidden, "This form was sent from another site.")
		}
		return c.Next()
	}
}

// SiteOrigin is the origin of the public URL that a request came to, or "" if the request may have come to another host.
func SiteOrigin(c *fiber.Ctx) string { return PlaceOf(c).trustedOrigin }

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
