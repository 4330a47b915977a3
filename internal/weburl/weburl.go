// Package weburl reads the URLs that we send browsers or requests to.
package weburl

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"counterfoil/internal/text"
)

const maxLength = 2000

var (
	hostName     = regexp.MustCompile(`^[A-Za-z0-9._:\[\]-]+$`)
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// Parse accepts an absolute http or https URL that a browser would read the same way.
func Parse(typed string) (*url.URL, error) {
	if !text.Plain(typed, maxLength) || strings.ContainsAny(typed, `\ `) {
		return nil, fmt.Errorf("a URL has at most %d characters, and no spaces, controls or backslashes", maxLength)
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil, defaultPorts[u.Scheme] == "", u.Hostname() == "":
		return nil, errors.New("a URL starts with https:// or http:// and a host")
	case u.User != nil:
		return nil, errors.New("a URL may not hold a user name or password")
	case !hostName.MatchString(u.Host):
		return nil, errors.New("a URL's host is in ASCII: use the xn-- form of an international name")
	}
	return u, nil
}

// Origin spells a URL's scheme, host and port as a browser does.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	return u.Scheme + "://" + strings.TrimSuffix(host, ":"+defaultPorts[u.Scheme])
}

// SamePage reports whether two URLs differ only in their query and fragment.
func SamePage(a, b *url.URL) bool {
	return Origin(a) == Origin(b) && cmp.Or(a.EscapedPath(), "/") == cmp.Or(b.EscapedPath(), "/")
}
