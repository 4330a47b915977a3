package web

// A public URL may have a path, and each app may have its own. The routes know nothing of that: the path is
// taken off a request before it is routed, and put back on each link, redirect and cookie.

import (
	"cmp"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/apps"
	"counterfoil/internal/weburl"
)

// Place is where a request came in.
type Place struct {
	// Site's path is what was taken off the request's, and so may be empty where the site has one.
	apps.Site
	// Outside says that the request is under no public URL.
	Outside bool
	// SharesOrigin says that the host is an app's own, or has other programs beside our path.
	SharesOrigin bool
	// MayBeAnyApp says that several apps may have their links here.
	MayBeAnyApp bool

	trustedOrigin string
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
	place := m.find(weburl.CleanHost(string(uri.Host())), path)
	// A proxy that rewrites Host may pass it on here. Anyone can send this, but only shuts themselves out by it.
	forwarded, _, _ := strings.Cut(string(request.Request.Header.Peek(fiber.HeaderXForwardedHost)), ",")
	place.SharesOrigin = place.SharesOrigin || m.isShared(weburl.CleanHost(forwarded))
	request.SetUserValue(placeLocal, place)
	if place.Path != "" {
		uri.SetPath(cmp.Or(path[len(place.Path):], "/"))
	}
}

func (m mounts) isShared(host string) bool {
	if installation := m.sites.Installation; installation.Path != "" && installation.Host == host {
		return true
	}
	return m.siteOn(host) != nil
}

// siteOn is nil unless an app has that host.
func (m mounts) siteOn(host string) *apps.Site {
	for _, site := range m.sites.Own() {
		if site.Host == host {
			return &site
		}
	}
	return nil
}

// find chooses a public URL by host and path together.
func (m mounts) find(host, path string) Place {
	installation := m.sites.Installation
	isKnownHost := host == installation.Host || m.siteOn(host) != nil

	// The site with the longest path wins. Of two with the same path, the first on the request's host wins, or else the first.
	var found *apps.Site
	for _, site := range m.sites.All() {
		// The installation's pages are served on every host. So are all others if a proxy may have rewritten the host.
		mayServeHost := site.Host == host || site == installation || !isKnownHost && site.Path != ""
		if !mayServeHost || !m.isUnder(site, path) {
			continue
		}
		if found == nil || len(site.Path) > len(found.Path) || site.Path == found.Path && site.Host == host && found.Host != host {
			found = &site
		}
	}
	place := Place{Site: installation, Outside: found == nil}
	if found == nil {
		place.Path = ""
	} else {
		place.Site = *found
	}
	if place.Host == host || place.Site == installation && !isKnownHost {
		place.trustedOrigin = place.Origin()
	}

	// On an app's own host, even a page outside its path is that app's.
	if own := m.siteOn(host); own != nil && place.Host != host && place.Path == "" {
		place.Slug = own.Slug
	}
	place.SharesOrigin = m.isShared(host) || place.Path != ""
	place.MayBeAnyApp = m.sites.HasSeveralApps() && place.Site == m.sites.Installation
	return place
}

// isUnder wants one of our routes after a site's path. So beside a site at /verify, /verify/TOKEN is still a link of the site at the root.
func (m mounts) isUnder(site apps.Site, path string) bool {
	rest, hasPrefix := strings.CutPrefix(path, site.Path)
	switch {
	case !hasPrefix:
		return false
	case site.Path == "", rest == "", rest == "/":
		return true
	}
	return rest[0] == '/' && m.roots[firstPart(rest)]
}
