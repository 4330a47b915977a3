package settings

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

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
