package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
)

func parseReturnURLs(s *Settings, typed string) (string, error) {
	entries := text.List(typed)
	var list []*url.URL
	for _, entry := range entries {
		u, err := weburl.ParseReturn(entry)
		if err != nil {
			return "", fmt.Errorf("%q: %w", entry, err)
		}
		list = append(list, u)
	}
	s.ReturnURLs = list
	return strings.Join(entries, ","), nil
}

// refuseWildcard is only for a save. In a stored path, a * stands for itself.
func refuseWildcard(typed string) error {
	if strings.Contains(typed, "*") {
		return weburl.ErrWildcard
	}
	return nil
}

func parsePublicURL(s *Settings, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	base, err := weburl.ParseBase(typed)
	if err != nil {
		return "", err
	}
	s.PublicURL = base
	return base, nil
}

func parseLinkURL(s *Settings, typed string) (string, error) {
	if typed != "" && !strings.Contains(typed, "{token}") {
		return "", errors.New("the URL needs {token} where the token goes")
	}
	return optionalURL("", func(s *Settings) *string { return &s.LinkURL }).parse(s, typed)
}

func optionalURL(bounds string, field func(*Settings) *string) Kind {
	return Kind{
		Bounds: bounds,
		parse: func(s *Settings, typed string) (string, error) {
			if typed == "" {
				return "", nil
			}
			if _, err := weburl.Parse(typed); err != nil {
				return "", err
			}
			*field(s) = typed
			return typed, nil
		},
	}
}

// The URLs by which a person may go back to the app.

// CheckReturnURLs refuses a return URL or a continue URL that is not on the list. Either may be empty.
func (s *Settings) CheckReturnURLs(returnURL, continueURL string) error {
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
	u, err := weburl.ParseReturn(given)
	if err != nil {
		return problem.New(problem.InvalidReturnURL, "%s is not usable: %v.", field, err)
	}
	if query := u.Query(); query.Has("result") || query.Has("state") {
		return problem.New(problem.InvalidReturnURL, "%s has result or state in its query, which only a proof may add.", field)
	}
	for _, listed := range s.ReturnURLs {
		if weburl.SamePage(listed, u) {
			return nil
		}
	}
	return problem.New(problem.InvalidReturnURL,
		"%s is not allowed: its scheme, host, port and path match no entry of the return_urls setting.", field)
}

// AppLink is where a person with no result goes back to the app, or "" if no app is known.
func (s *Settings) AppLink(returnURL, continueURL string) string {
	if link := cmp.Or(s.IfListed(continueURL), s.AppURL); link != "" {
		return link
	}
	if u, err := weburl.ParseReturn(s.IfListed(returnURL)); err == nil {
		return homeOf(u)
	}
	return s.sharedHome()
}

// homeOf is a web site's first page. A mobile app may have no such thing, so there it is the URL itself.
func homeOf(returnURL *url.URL) string {
	if weburl.IsWeb(returnURL) {
		return weburl.Origin(returnURL) + "/"
	}
	return returnURL.String()
}

// sharedHome is the one that all return URLs share, or "" if they have several.
func (s *Settings) sharedHome() string {
	var only string
	for _, listed := range s.ReturnURLs {
		home := homeOf(listed)
		if only != "" && home != only {
			return ""
		}
		only = home
	}
	return only
}
