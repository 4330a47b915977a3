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

// There is no form-action: browsers apply it to the redirect after a form, which goes to the app.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

// SetPolicy admits the logo's host, and for a page that shows a mail, style attributes and frames of ours.
func SetPolicy(c *fiber.Ctx, logoURL string, showsMail bool) {
	policy := contentPolicy + "; " + imagePolicy(logoURL)
	if showsMail {
		policy += "; style-src-attr 'unsafe-inline'; frame-src 'self'"
	}
	c.Set(fiber.HeaderContentSecurityPolicy, policy)
}

func imagePolicy(logoURL string) string {
	if logo, err := url.Parse(logoURL); err == nil && logo.Host != "" {
		return "img-src 'self' " + logo.Scheme + "://" + logo.Host
	}
	return "img-src 'self'"
}

// framedPolicy runs no script and gives no origin, even to a frame's page that is opened on its own.
const framedPolicy = "sandbox; default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

// SendFramedMail answers with a mail's HTML, for a frame. Like a mail program, it loads images from anywhere.
func SendFramedMail(c *fiber.Ctx, html string) error {
	allowFraming(c, "style-src 'unsafe-inline'; img-src https: http: data:")
	// The sandbox opens no new tab, so a press on a link does nothing.
	return c.Type("html", "utf-8").SendString(html + `<base target="_blank">`)
}

// RenderFramedPage answers with a public page, for a frame. Its style sheets may be data URLs, as a draft's are not stored.
func RenderFramedPage(c *fiber.Ctx, logoURL string, page templ.Component) error {
	allowFraming(c, "style-src 'self' data:; "+imagePolicy(logoURL))
	return Render(c, page)
}

func allowFraming(c *fiber.Ctx, sources string) {
	c.Set(fiber.HeaderXFrameOptions, "SAMEORIGIN")
	c.Set(fiber.HeaderContentSecurityPolicy, framedPolicy+"; "+sources)
}
