package web

// A public URL may have a path, such as /verify, and each app may have its own URL. Routes are registered without that
// path: it is removed from a request before routing, and added to each link, redirect and cookie.

import (
	"cmp"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/apps"
	"counterfoil/internal/weburl"
)

// Place describes the public URL that a request came to.
type Place struct {
	// Site.Path is the prefix that was removed from the request's path. It is empty if Outside is true.
	apps.Site
	// Outside says that the request is under no public URL.
	Outside bool
	// SharesOrigin is true if scripts that are not ours may run on this origin: the host is an app's, or we have only a
	// path on it.
	SharesOrigin bool
	// MayBeAnyApp is true if there are several apps and this is the installation's URL, which any of them may use.
	MayBeAnyApp bool

	trustedOrigin string
}

// PlaceOf returns the public URL that the request came to, or the zero Place if Mount was not called on the app.
func PlaceOf(c *fiber.Ctx) Place {
	place, _ := c.Locals(placeLocal).(Place)
	return place
}

// Local puts the path of the request's public URL in front of a route's path. It returns an absolute URL unchanged.
func Local(c *fiber.Ctx, path string) string {
	if strings.HasPrefix(path, "/") {
		return PlaceOf(c).Path + path
	}
	return path
}

// OnlyUnderPublicURL is middleware that answers 404 to a request whose path is under none of the public URLs.
func OnlyUnderPublicURL(c *fiber.Ctx) error {
	if PlaceOf(c).Outside {
		return fiber.ErrNotFound
	}
	return c.Next()
}

// Mount serves a Fiber app's routes under each public URL. Call it after the last route has been registered.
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
	// roots holds the first path segment of every route, such as "verify" or "v1".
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
	// A proxy that rewrites Host may pass the original in X-Forwarded-Host. The header needs no trust: it can only turn
	// SharesOrigin on, so a client that forges it only hides the console from itself.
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

// siteOn returns an app's own public URL that is on this host, or nil if no app has one there.
func (m mounts) siteOn(host string) *apps.Site {
	for _, site := range m.sites.Own() {
		if site.Host == host {
			return &site
		}
	}
	return nil
}

// find returns the Place of the public URL that best matches a request's host and path.
func (m mounts) find(host, path string) Place {
	installation := m.sites.Installation
	isKnownHost := host == installation.Host || m.siteOn(host) != nil

	// The site with the longest path wins. Among equal paths, a site on the request's host wins, and otherwise the first.
	var found *apps.Site
	for _, site := range m.sites.All() {
		// The installation's main public URL matches on any host. If the host is unknown, a proxy may have rewritten it, so any
		// other public URL that has a path may match too.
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

	// On a host that belongs to an app, a page outside the app's path still belongs to that app.
	if own := m.siteOn(host); own != nil && place.Host != host && place.Path == "" {
		place.Slug = own.Slug
	}
	place.SharesOrigin = m.isShared(host) || place.Path != ""
	place.MayBeAnyApp = m.sites.HasSeveralApps() && place.Site == m.sites.Installation
	return place
}

// isUnder reports whether path is the site's path, alone or followed by one of our routes. Requiring a route settles an
// ambiguity: with one site at /verify and another at the root, "/verify/TOKEN" is a mail's link to the site at the root.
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
