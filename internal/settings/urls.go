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

// CheckWayBack refuses a return URL or a continue URL that is not on the list. Either may be empty.
func (s *Settings) CheckWayBack(returnURL, continueURL string) error {
	if err := s.checkListed("return_url", returnURL); err != nil {
		return err
	}
	return s.checkListed("continue_url", continueURL)
}

// IfListed returns a stored return URL or continue URL, or "" if it has since left the list.
func (s *Settings) IfListed(stored string) string {
	if s.checkListed("the URL", stored) != nil {
		return ""
	}
	return stored
}

func (s *Settings) checkListed(field, given string) error {
	if given == "" {
		return nil
	}
	u, err := ParseWebURL(given)
	if err != nil {
		return problem.New(problem.InvalidReturnURL, "%s is not usable: %v.", field, err)
	}
	if query := u.Query(); query.Has("result") || query.Has("state") {
		return problem.New(problem.InvalidReturnURL, "%s has result or state in its query, which only a proof may add.", field)
	}
	for _, entry := range s.ReturnURLs {
		if allowed, err := url.Parse(entry); err == nil && destination(allowed) == destination(u) {
			return nil
		}
	}
	return problem.New(problem.InvalidReturnURL, "%s is not allowed: its scheme, host, port and path match no entry of the return_urls setting.", field)
}

// AppLink is where a person with no result goes back to the app, or "" if no app is known.
func (s *Settings) AppLink(returnURL, continueURL string) string {
	return cmp.Or(s.IfListed(continueURL), s.AppURL, originOf(s.IfListed(returnURL)), s.onlyOrigin())
}

// onlyOrigin is the origin that all return URLs share, or "" if they have several.
func (s *Settings) onlyOrigin() string {
	var only string
	for _, entry := range s.ReturnURLs {
		if only != "" && originOf(entry) != only {
			return ""
		}
		only = originOf(entry)
	}
	return only
}

func originOf(webURL string) string {
	u, err := ParseWebURL(webURL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host + "/"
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

func optionalURL(bounds string, field func(*Settings) *string) Kind {
	return Kind{Bounds: bounds, parse: func(s *Settings, typed string) (string, error) {
		*field(s) = typed
		if typed == "" {
			return "", nil
		}
		_, err := ParseWebURL(typed)
		return typed, err
	}}
}
