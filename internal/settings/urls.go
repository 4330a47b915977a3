package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const maxURL = 2000

var hostName = regexp.MustCompile(`^[A-Za-z0-9._:\[\]-]+$`)

// ParseWebURL accepts an absolute http or https URL that a browser would read the same way.
func ParseWebURL(typed string) (*url.URL, error) {
	if !text.Plain(typed, maxURL) || strings.ContainsAny(typed, `\ `) {
		return nil, fmt.Errorf("a URL has at most %d characters, and no spaces, controls or backslashes", maxURL)
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("a URL starts with https:// or http:// and a host")
	case u.User != nil:
		return nil, errors.New("a URL may not hold a user name or password")
	case !hostName.MatchString(u.Host):
		return nil, errors.New("a URL's host is in ASCII: use the xn-- form of an international name")
	}
	return u, nil
}

// destination is the part of a URL that a return URL must match.
func destination(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + " " + strings.ToLower(u.Hostname()) + " " + port + " " + cmp.Or(u.EscapedPath(), "/")
}

// CheckReturnURL refuses a return URL that is not on the list. An empty one is no return URL.
func (s *Settings) CheckReturnURL(given string) error {
	if given == "" {
		return nil
	}
	u, err := ParseWebURL(given)
	if err != nil {
		return problem.New(problem.InvalidReturnURL, "return_url is not usable: %v.", err)
	}
	if query := u.Query(); query.Has("result") || query.Has("state") {
		return problem.New(problem.InvalidReturnURL, "return_url has result or state in its query, which are added after proof.")
	}
	for _, entry := range s.ReturnURLs {
		if allowed, err := url.Parse(entry); err == nil && destination(allowed) == destination(u) {
			return nil
		}
	}
	return problem.New(problem.InvalidReturnURL, "return_url is not allowed: its scheme, host, port and path match no entry of the return_urls setting.")
}

func parseReturnURLs(s *Settings, typed string) (string, error) {
	s.ReturnURLs = strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || text.Invisible(r) })
	for _, entry := range s.ReturnURLs {
		if _, err := ParseWebURL(entry); err != nil {
			return "", fmt.Errorf("%q: %w", entry, err)
		}
	}
	return strings.Join(s.ReturnURLs, ","), nil
}

func parseLinkURL(s *Settings, typed string) (string, error) {
	if s.LinkURL = typed; typed == "" {
		return "", nil
	}
	if !strings.Contains(typed, "{token}") {
		return "", errors.New("the URL needs {token} where the token goes")
	}
	_, err := ParseWebURL(typed)
	return typed, err
}

func parseLogoURL(s *Settings, typed string) (string, error) {
	if s.LogoURL = typed; typed == "" {
		return "", nil
	}
	_, err := ParseWebURL(typed)
	return typed, err
}
