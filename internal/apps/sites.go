package apps

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
)

// Site is a public URL, at which the pages and the API are served.
type Site struct {
	// Slug names the app whose signup form the site shows.
	Slug   string
	Scheme string
	// Host includes the port, unless it is the scheme's default port.
	Host string
	// Path is empty, or begins with a slash and doesn't end with one.
	Path string
}

// Origin is the site's scheme and host.
func (s Site) Origin() string { return s.Scheme + "://" + s.Host }

// URL is the site's public URL.
func (s Site) URL() string { return s.Origin() + s.Path }

// SiteAt returns the Site for an app's public URL. The URL must already have been normalised by weburl.ParseBase.
func SiteAt(publicURL, slug string) (Site, error) {
	u, err := url.Parse(publicURL)
	if err != nil {
		return Site{}, fmt.Errorf("read the public URL of the app %s: %w", slug, err)
	}
	return Site{Slug: slug, Scheme: u.Scheme, Host: u.Host, Path: u.Path}, nil
}

// Sites is a node's cache of all public URLs. They are needed to route every request, so they are not read from the
// database each time.
type Sites struct {
	db *postgres.DB
	// Installation is the site of COUNTERFOIL_PUBLIC_URL.
	Installation Site
	own          atomic.Pointer[[]Site]
	all          atomic.Pointer[[]Site]
	several      atomic.Bool
}

// ReadSites loads the current sites from the database. Run Follow to keep them up to date.
func ReadSites(ctx context.Context, db *postgres.DB, publicURL string) (*Sites, error) {
	installation, err := SiteAt(publicURL, ledger.DefaultSlug)
	if err != nil {
		return nil, err
	}
	sites := &Sites{db: db, Installation: installation}
	return sites, sites.refresh(ctx)
}

// Own lists the sites of the apps that have set their own public URL.
func (s *Sites) Own() []Site { return *s.own.Load() }

// All lists the installation's site, then the apps' own sites, and then the former sites. A former site is a public URL
// that has since been changed. It is still served, because mail that was already sent links to it.
func (s *Sites) All() []Site { return *s.all.Load() }

// HasSeveralApps reports whether there is any app besides the default one.
func (s *Sites) HasSeveralApps() bool { return s.several.Load() }

// Follow refreshes the cached sites periodically until ctx ends. While the database is unreachable, the cache keeps its last contents.
func (s *Sites) Follow(ctx context.Context) {
	ticks := time.Tick(settings.PublicURLLag / 2)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := s.refresh(ctx); err != nil {
			slog.DebugContext(ctx, "the apps' public URLs were not renewed", "error", err)
		}
	}
}

func (s *Sites) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	all, err := list(ctx, s.db.OnJobs())
	if err != nil {
		return err
	}
	var own []Site
	for _, app := range all {
		// Skip an app that uses the installation's URL. The console is never served on an app's own site, so it would become unreachable.
		if app.PublicURL == nil || *app.PublicURL == s.Installation.URL() {
			continue
		}
		site, err := SiteAt(*app.PublicURL, app.Slug)
		if err != nil {
			return err
		}
		own = append(own, site)
	}
	s.several.Store(len(all) > 1)
	if known := s.own.Load(); known != nil && slices.Equal(*known, own) {
		return nil
	}

	sites, err := s.withFormer(ctx, append([]Site{s.Installation}, own...))
	if err != nil {
		return err
	}
	s.all.Store(&sites)
	s.own.Store(&own)
	return nil
}

// withFormer records the current sites' URLs in the database. It returns those sites, followed by the sites that were recorded earlier and
// are no longer current.
func (s *Sites) withFormer(ctx context.Context, current []Site) ([]Site, error) {
	var urls, slugs []string
	for _, site := range current {
		urls, slugs = append(urls, site.URL()), append(slugs, site.Slug)
	}
	if err := s.db.OnJobs().PublicURLsRemember(ctx, urls, slugs); err != nil {
		return nil, fmt.Errorf("store the public URLs: %w", err)
	}
	former, err := s.db.OnJobs().PublicURLsExcept(ctx, urls)
	if err != nil {
		return nil, fmt.Errorf("read the former public URLs: %w", err)
	}
	sites := current
	for _, row := range former {
		site, err := SiteAt(row.URL, row.Slug)
		if err != nil {
			return nil, err
		}
		sites = append(sites, site)
	}
	return sites, nil
}
