package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
)

// Browser returns the middleware for routes that browsers use. It sets security headers, and refuses cross-origin posts.
//
// Over HTTPS, a browser reports a cross-origin request in Sec-Fetch-Site. Without that header, Origin must match either
// Host or the result of ownOrigin, since a proxy may have rewritten Host.
func Browser(ownOrigin func(*fiber.Ctx) string) fiber.Handler {
	guard := http.NewCrossOriginProtection()
	return func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderXFrameOptions, "DENY")
		c.Set(fiber.HeaderReferrerPolicy, "strict-origin")
		c.Set(fiber.HeaderXRobotsTag, "noindex")
		SetPolicy(c, "")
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

// SiteOrigin returns the origin of the public URL that the request came to, or "" if it may have come to another host.
func SiteOrigin(c *fiber.Ctx) string { return PlaceOf(c).trustedOrigin }

// Render answers with a page.
func Render(c *fiber.Ctx, page templ.Component) error {
	c.Set(fiber.HeaderContentType, fiber.MIMETextHTMLCharsetUTF8)
	c.Response().ResetBody()
	// Use a new deadline, because an error page must still render after the request's deadline has passed.
	ctx, cancel := WithTimeout(c, Deadline)
	defer cancel()
	return page.Render(ctx, c)
}

// SeeOther redirects with status 303. A location that begins with a slash gets the public URL's path in front of it.
func SeeOther(c *fiber.Ctx, location string) error {
	return c.Redirect(Local(c, location), fiber.StatusSeeOther)
}

// WithQuery returns the path followed by the query, or the path alone if the query is empty.
func WithQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// contentPolicy has no form-action directive, because browsers also apply that directive to the redirect after a form,
// and our forms redirect to the app's site.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

// SetPolicy sets the Content-Security-Policy header, and allows images from the logo's host.
func SetPolicy(c *fiber.Ctx, logoURL string) {
	c.Set(fiber.HeaderContentSecurityPolicy, contentPolicy+"; "+imagePolicy(logoURL))
}

// AllowSources adds sources to one directive of the response's Content-Security-Policy. Call it after SetPolicy.
func AllowSources(c *fiber.Ctx, name, sources string) {
	directives := strings.Split(c.GetRespHeader(fiber.HeaderContentSecurityPolicy), "; ")
	if i := slices.IndexFunc(directives, func(directive string) bool { return strings.HasPrefix(directive, name+" ") }); i >= 0 {
		directives[i] = strings.TrimSuffix(directives[i], " 'none'") + " " + sources
	} else {
		directives = append(directives, name+" "+sources)
	}
	c.Set(fiber.HeaderContentSecurityPolicy, strings.Join(directives, "; "))
}

// SetPolicyForMail is SetPolicy for a page that shows a mail, which needs style attributes and same-origin frames.
func SetPolicyForMail(c *fiber.Ctx, logoURL string) {
	SetPolicy(c, logoURL)
	AllowSources(c, "style-src-attr", "'unsafe-inline'")
	AllowSources(c, "frame-src", "'self'")
}

// AllowFramingBy lets pages of one origin, and no others, show the response in a frame. Call it after SetPolicy.
func AllowFramingBy(c *fiber.Ctx, origin string) {
	c.Response().Header.Del(fiber.HeaderXFrameOptions) // this older header can't name an origin
	AllowSources(c, "frame-ancestors", origin)
}

func imagePolicy(logoURL string) string {
	if logo, err := url.Parse(logoURL); err == nil && logo.Host != "" {
		return "img-src 'self' " + logo.Scheme + "://" + logo.Host
	}
	return "img-src 'self'"
}

// framedPolicy is the policy of a page that is shown in a frame. The sandbox blocks scripts and gives the page an opaque
// origin, even if someone opens the page outside its frame.
const framedPolicy = "sandbox; default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

// SendFramedMail answers with a mail's HTML, for a frame. Like a mail program, it loads images from anywhere.
func SendFramedMail(c *fiber.Ctx, html string) error {
	allowFraming(c, "style-src 'unsafe-inline'; img-src https: http: data:")
	// The base tag makes links open in a new tab, which the sandbox forbids. So clicking a link does nothing.
	return c.Type("html", "utf-8").SendString(html + `<base target="_blank">`)
}

// RenderFramedPage answers with a public page, for the console's preview frame. It allows style sheets in data URLs,
// because a draft's style sheet is not stored and so has no other URL.
func RenderFramedPage(c *fiber.Ctx, logoURL string, page templ.Component) error {
	allowFraming(c, "style-src 'self' data:; "+imagePolicy(logoURL))
	return Render(c, page)
}

func allowFraming(c *fiber.Ctx, sources string) {
	c.Set(fiber.HeaderXFrameOptions, "SAMEORIGIN")
	c.Set(fiber.HeaderContentSecurityPolicy, framedPolicy+"; "+sources)
}
