package pages

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/internal/weburl"
	"counterfoil/static"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// This file holds what the waiting page does differently inside <counterfoil-verify>, which shows it in a frame on the app's
// own page, the host page. The handlers and the views are those of the ordinary waiting page.

// embedRoute is the embedded waiting page. It ends in the origin that the host page claims to have, so that a request still
// names that origin when its verification can't be read.
const embedRoute = "/embed/:id/:scheme/:host"

var errNotEmbeddable = problem.New(problem.NotFound,
	"There is no such verification from the API with an http(s) return_url that is in return_urls.")

// embedding describes a request from the frame.
type embedding struct {
	// claimedOrigin comes from the path, so anyone may have chosen it. It is "" if the path has no valid origin.
	claimedOrigin string
	// origin is that of the verification's return URL. It is "" until the verification has been read and found embeddable.
	origin string
}

type embeddingLocal struct{}

// embeddingOf returns nil for a request that is not from the frame.
func embeddingOf(c *fiber.Ctx) *embedding {
	e, _ := c.Locals(embeddingLocal{}).(*embedding)
	return e
}

// enterFrame is middleware that marks a request as the frame's. It drops all cookies in both directions, so that the frame
// behaves the same whether or not the browser blocks third-party cookies.
func enterFrame(c *fiber.Ctx) error {
	e := &embedding{}
	if claimed, err := weburl.Parse(c.Params("scheme") + "://" + c.Params("host")); err == nil {
		e.claimedOrigin = weburl.Origin(claimed)
	}
	c.Locals(embeddingLocal{}, e)
	c.Request().Header.DelAllCookies()
	defer c.Response().Header.DelAllCookies()
	return c.Next()
}

// byFrame returns a handler that calls handle with the verification whose id is in the path, if it may be embedded.
func (p *Pages) byFrame(handle accessHandler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		record, err := p.service(c).Get(c.UserContext(), web.IDOrNil(c.Params("id")))
		if err != nil && !web.IsRefusal(err) {
			return err
		}
		if err != nil || record.Hosted() {
			return errNotEmbeddable
		}
		returnURL, err := weburl.Parse(p.settings(c).IfListed(record.ReturnURL))
		if err != nil {
			return errNotEmbeddable
		}
		embeddingOf(c).origin = weburl.Origin(returnURL)
		return p.withMailboxLock(c, access{Record: record, path: embedPath(c), isEmbedded: true}, handle)
	}
}

// embedPath returns the path of the embedded waiting page that the request's route is under.
func embedPath(c *fiber.Ctx) string {
	page := url.URL{Path: "/embed/" + c.Params("id") + "/" + c.Params("scheme") + "/" + c.Params("host")}
	return page.EscapedPath()
}

// allowHost lets the host page frame the response, and returns what the page tells its script about the host. It returns nil
// for a request that is not from the frame.
//
// An error may come before the verification is read: the client is rate limited, the database is down, or the id is unknown.
// Such a page shows nothing about any verification, so the claimed origin may frame it if some app lists that origin.
func (p *Pages) allowHost(c *fiber.Ctx) *view.Embed {
	e := embeddingOf(c)
	if e == nil {
		return nil
	}
	origin := e.origin
	if origin == "" && p.isListedOrigin(e.claimedOrigin) {
		origin = e.claimedOrigin
	}
	if origin != "" {
		web.AllowFramingBy(c, origin)
	}
	return &view.Embed{Origin: origin}
}

// isListedOrigin reports whether an app that this node has served has a return URL with this origin. It needs no database.
func (p *Pages) isListedOrigin(origin string) bool {
	for _, app := range p.lastSeen.Range {
		for _, returnURL := range app.(pageApp).settings.ReturnURLs {
			if weburl.IsWeb(returnURL) && weburl.Origin(returnURL) == origin {
				return true
			}
		}
	}
	return false
}

// eventOf returns what the host page is told when the frame shows a verification without having just confirmed it.
func eventOf(record verification.Record) view.HostEvent {
	switch {
	case record.VerifiedAt != nil:
		return view.HostElsewhere
	case !record.Open(), record.IsClosedToPages():
		return view.HostEnded
	}
	return ""
}

// handToHost answers the frame that has just confirmed a code. The result is in this response's body and nowhere else, so
// there is no redirect. If the response is lost, the frame's script repeats the post with the same idempotency key.
func (p *Pages) handToHost(c *fiber.Ctx, a access, use verification.Use) error {
	if use.Result == "" {
		return web.SeeOther(c, a.path)
	}
	frame := p.frameOf(c, use.Record)
	frame.Embed.Event, frame.Embed.Result, frame.Embed.State = view.HostVerified, use.Result, use.State
	message := view.Message{Tone: ui.Good, Title: "verified_title", Body: "verified_body"}
	if use.Purpose.IsSingleUse() {
		message = view.Message{Tone: ui.Good, Title: "code_accepted_title"}
	}
	return web.Render(c, view.MessagePage(frame, message))
}

// embedAsset serves the element's script or its types to any site. The URL has no version, so browsers keep it only briefly.
func embedAsset(name, contentType string) fiber.Handler {
	return func(c *fiber.Ctx) error {
		content, err := static.Files.ReadFile(name)
		if err != nil {
			return err
		}
		c.Set(fiber.HeaderContentType, contentType)
		c.Set(fiber.HeaderCacheControl, "public, max-age=600")
		c.Set(fiber.HeaderCrossOriginResourcePolicy, "cross-origin")
		c.Set(fiber.HeaderAccessControlAllowOrigin, "*")
		return c.Send(content)
	}
}
