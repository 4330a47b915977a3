// Package weburl reads the URLs that we send browsers or requests to.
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
	// plainPath has nothing that a proxy or a browser would spell in another way.
	plainPath    = regexp.MustCompile(`^(/[A-Za-z0-9_][A-Za-z0-9._~-]*)*$`)
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// ErrWildcard refuses a * that was meant to stand for any text.
var ErrWildcard = errors.New("a wildcard (*) is not supported: give each URL in full")

var errHasLogin = errors.New("a URL may not hold a user name or password")

// IsWeb reports whether a URL's scheme is http or https.
func IsWeb(u *url.URL) bool { return defaultPorts[u.Scheme] != "" }

// IsLoopback reports whether a URL's host, without its port, is localhost or a loopback address. It looks no name up.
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

// Parse accepts an absolute http or https URL that a browser would read the same way.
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

// ParseBase reads a URL that others begin with. It spells it as a browser does, with no slash at its end.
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

// Origin spells a URL's scheme, host and port as a browser does.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	return u.Scheme + "://" + strings.TrimSuffix(host, ":"+defaultPorts[u.Scheme])
}

// CleanHost spells a host for comparison: in lower case, and without the default port of either scheme.
func CleanHost(host string) string {
	host = strings.ToLower(strings.TrimSpace(host))
	return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}

// SamePage reports whether two URLs differ only in their query and fragment.
func SamePage(a, b *url.URL) bool {
	return Origin(a) == Origin(b) && cmp.Or(a.EscapedPath(), "/") == cmp.Or(b.EscapedPath(), "/")
}

// browserSchemes make the browser run or read something itself, or open any app with anything.
var browserSchemes = []string{"javascript", "data", "vbscript", "blob", "file", "about", "intent", "filesystem", "view-source"}

var errNoReturnURL = errors.New("a URL starts with https:// and a host, or with an app's own scheme, as acme://verified does")

// ParseReturn accepts what Parse does, and a URL with a mobile app's own scheme.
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
	// With no slash after the colon, localhost:3000 would pass for a scheme.
	case u.Scheme == "", u.Host == "" && u.Path == "":
		return nil, errNoReturnURL
	case strings.Trim(u.Scheme, "htps") == "":
		return nil, fmt.Errorf("the scheme %s looks like a mistyped https", u.Scheme)
	case u.User != nil:
		return nil, errHasLogin
	}
	return u, nil
}
