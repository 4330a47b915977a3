// Package weburl reads the URLs that we send browsers or requests to, and how long their servers ask us to wait.
package weburl

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/text"
)

const maxLength = 2000

var (
	hostName = regexp.MustCompile(`^[A-Za-z0-9._:\[\]-]+$`)
	// plainPath matches the paths that no proxy or browser would escape or normalise.
	plainPath    = regexp.MustCompile(`^(/[A-Za-z0-9_][A-Za-z0-9._~-]*)*$`)
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// ErrWildcard is the error for a URL that uses * as a wildcard.
var ErrWildcard = errors.New("a wildcard (*) is not supported: give each URL in full")

var errHasLogin = errors.New("a URL may not hold a user name or password")

// IsWeb reports whether a URL's scheme is http or https.
func IsWeb(u *url.URL) bool { return defaultPorts[u.Scheme] != "" }

// IsLoopback reports whether a URL's host, without its port, is localhost or a loopback address. It does no DNS look-up.
func IsLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

func checkCharacters(typed string) error {
	if !text.Plain(typed, maxLength) || strings.ContainsAny(typed, `\ `) {
		return fmt.Errorf("a URL has at most %d characters, and no spaces, controls or backslashes", maxLength)
	}
	return nil
}

// Parse parses an absolute http or https URL. It refuses input that a browser might read differently from Go.
func Parse(typed string) (*url.URL, error) {
	if err := checkCharacters(typed); err != nil {
		return nil, err
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil, !IsWeb(u), u.Hostname() == "":
		return nil, errors.New("a URL starts with https:// or http:// and a host")
	case u.User != nil:
		return nil, errHasLogin
	case strings.Contains(u.Host, "*"):
		return nil, ErrWildcard
	case !hostName.MatchString(u.Host):
		return nil, errors.New("a URL's host is in ASCII: use the xn-- form of an international name")
	}
	return u, nil
}

// ParseBase checks a base URL, to which paths will be appended, and returns it normalised and without a trailing slash.
func ParseBase(typed string) (string, error) {
	u, err := Parse(typed)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(typed, "?#") {
		return "", errors.New("give a URL with no query or fragment, such as https://shop.example.com/verify")
	}
	base := strings.TrimRight(u.EscapedPath(), "/")
	if !plainPath.MatchString(base) {
		return "", errors.New("the path may have ASCII letters, digits and . _ ~ - between single slashes, and no part may begin with . ~ or -")
	}
	return Origin(u) + base, nil
}

// Origin returns a URL's scheme, host and port as a browser writes them: in lower case, and without the default port.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	return u.Scheme + "://" + strings.TrimSuffix(host, ":"+defaultPorts[u.Scheme])
}

// CleanHost normalises a host for comparison: in lower case, and without the port 80 or 443.
func CleanHost(host string) string {
	host = strings.ToLower(strings.TrimSpace(host))
	return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}

// SamePage reports whether two URLs differ only in their query and fragment.
func SamePage(a, b *url.URL) bool {
	return Origin(a) == Origin(b) && cmp.Or(a.EscapedPath(), "/") == cmp.Or(b.EscapedPath(), "/")
}

// browserSchemes are refused in return URLs, because they make a browser run a script, show local content or launch any app.
var browserSchemes = []string{"javascript", "data", "vbscript", "blob", "file", "about", "intent", "filesystem", "view-source"}

var errNoReturnURL = errors.New("a URL starts with https:// and a host, or with an app's own scheme, as acme://verified does")

// ParseReturn parses a return URL: an http or https URL that Parse accepts, or a URL with a mobile app's own scheme.
func ParseReturn(typed string) (*url.URL, error) {
	if err := checkCharacters(typed); err != nil {
		return nil, err
	}
	scheme, _, _ := strings.Cut(strings.ToLower(typed), ":")
	if slices.Contains(browserSchemes, scheme) {
		return nil, fmt.Errorf("the scheme %s is the browser's, and can't lead to an app", scheme)
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil:
		return nil, errNoReturnURL
	case IsWeb(u):
		return Parse(typed)
	// Require a host or a path, because url.Parse reads localhost:3000 as a URL with the scheme localhost.
	case u.Scheme == "", u.Host == "" && u.Path == "":
		return nil, errNoReturnURL
	case strings.Trim(u.Scheme, "htps") == "":
		return nil, fmt.Errorf("the scheme %s looks like a mistyped https", u.Scheme)
	case u.User != nil:
		return nil, errHasLogin
	}
	return u, nil
}
