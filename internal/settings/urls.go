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

// refuseWildcard rejects a * in new return URLs, because wildcards are not supported. A * in a stored URL is matched literally.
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

// CheckReturnURLs refuses a return URL or a continue URL that the return_urls setting does not allow. Either may be empty.
func (s *Settings) CheckReturnURLs(returnURL, continueURL string) error {
	if err := s.checkListed("return_url", returnURL); err != nil {
		return err
	}
	return s.checkListed("continue_url", continueURL)
}

// IfListed returns a stored return URL or continue URL if the return_urls setting still allows it, and otherwise "".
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

// AppLink returns the URL that leads back to the app when there is no verification result to pass to it. In order of preference, that is
// the continue URL, app_url, the return URL's home page, or the home page that all return_urls share. It may be "".
func (s *Settings) AppLink(returnURL, continueURL string) string {
	if link := cmp.Or(s.IfListed(continueURL), s.AppURL); link != "" {
		return link
	}
	if u, err := weburl.ParseReturn(s.IfListed(returnURL)); err == nil {
		return homeOf(u)
	}
	return s.sharedHome()
}

// homeOf returns the home page of a return URL's site. A mobile app may have no home page, so its URL is returned unchanged.
func homeOf(returnURL *url.URL) string {
	if weburl.IsWeb(returnURL) {
		return weburl.Origin(returnURL) + "/"
	}
	return returnURL.String()
}

// sharedHome returns the home page that all of the return_urls have in common, or "" if their home pages differ.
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
