package weburl

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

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
