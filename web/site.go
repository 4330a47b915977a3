package web

// A public URL may have a path, and each app may have its own. The routes know nothing of that: the path is
// taken off a request before it is routed, and put back on each link, redirect and cookie.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/apps"
)

// Place is where a request came in.
type Place struct {
	// Site's path is what was taken off the request's, and so may be empty where the site has one.
	apps.Site
	// Outside says that the request is under no public URL.
	Outside bool
	// SharesOrigin says that the host is an app's own, or has other programs beside our path.
	SharesOrigin bool
}

// PlaceOf is zero on a listener that is not mounted.
func PlaceOf(c *fiber.Ctx) Place {
	place, _ := c.Locals(placeLocal).(Place)
	return place
}

// Local turns one of the routes' paths into the one that this browser needs. It leaves any other URL as it is.
func Local(c *fiber.Ctx, path string) string {
	if strings.HasPrefix(path, "/") {
		return PlaceOf(c).Path + path
	}
	return path
}

// OnlyUnderPublicURL hides the routes after it from any other request.
func OnlyUnderPublicURL(c *fiber.Ctx) error {
	if PlaceOf(c).Outside {
		return fiber.ErrNotFound
	}
	return c.Next()
}

// Mount serves an app's routes under each public URL. It must come after the last route.
func Mount(app *fiber.App, sites *apps.Sites) {
	m := mounts{sites: sites, roots: map[string]bool{}}
	for _, route := range app.GetRoutes(true) {
		m.roots[firstPart(route.Path)] = true
	}
	delete(m.roots, "")
	server := app.Server()
	handle := server.Handler
	server.Handler = func(request *fasthttp.RequestCtx) {
		m.enter(request)
		handle(request)
	}
}

type mounts struct {
	sites *apps.Sites
	// roots are the first parts of all routes' paths.
	roots map[string]bool
}

func firstPart(path string) string {
	part, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return strings.ToLower(part)
}

func (m mounts) enter(request *fasthttp.RequestCtx) {
	uri := request.URI()
	path := string(uri.PathOriginal())
	place := m.find(cleanHost(string(uri.Host())), path)
	// A proxy that rewrites Host may pass it on here. Anyone can send this, but only shuts themselves out by it.
	forwarded, _, _ := strings.Cut(string(request.Request.Header.Peek(fiber.HeaderXForwardedHost)), ",")
	place.SharesOrigin = place.SharesOrigin || m.isShared(cleanHost(forwarded))
	request.SetUserValue(placeLocal, place)
	if place.Path != "" {
		uri.SetPath(cmp.Or(path[len(place.Path):], "/"))
	}
}

func cleanHost(host string) string {
	host = strings.ToLower(strings.TrimSpace(host))
	return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}

func (m mounts) isShared(host string) bool {
	if installation := m.sites.Installation; installation.Path != "" && installation.Host == host {
		return true
	}
	return slices.ContainsFunc(m.sites.Own(), func(site apps.Site) bool { return site.Host == host })
}

// find prefers a site on the request's host. But a proxy may have rewritten that, so any site's path will do.
func (m mounts) find(host, path string) Place {
	place := Place{Site: m.sites.Installation, Outside: true, SharesOrigin: m.isShared(host)}
	place.Path = ""
	best := -1
	consider := func(site apps.Site, mayBeAnyHost bool) {
		onHost := site.Host == host
		rank := 2 * len(site.Path)
		if onHost {
			rank++
		}
		if rank > best && (onHost || mayBeAnyHost) && m.isUnder(site, path, onHost) {
			best, place.Site, place.Outside = rank, site, false
		}
	}
	for _, site := range m.sites.Own() {
		consider(site, site.Path != "")
	}
	consider(m.sites.Installation, true)
	place.SharesOrigin = place.SharesOrigin || place.Path != ""
	return place
}

// isUnder wants one of our routes after the site's path. So under a site at /verify, /verify/TOKEN is still a link of the site at the root.
func (m mounts) isUnder(site apps.Site, path string, onHost bool) bool {
	rest, hasPrefix := strings.CutPrefix(path, site.Path)
	switch {
	case site.Path == "":
		return true
	case !hasPrefix:
		return false
	case rest == "" || rest == "/":
		return onHost
	}
	return rest[0] == '/' && m.roots[firstPart(rest)]
}
