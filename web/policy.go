package web

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
)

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
