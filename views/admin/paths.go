// Package admin lays out the console.
package admin

import (
	"net/url"

	"github.com/google/uuid"
)

// PersonPath is the path of a person's page.
func PersonPath(user uuid.UUID) string { return "/admin/people/" + user.String() }

// PersonPathAbout is the same page, with its diagnosis about one address. That may be empty.
func PersonPathAbout(user uuid.UUID, address string) string {
	if address == "" {
		return PersonPath(user)
	}
	return PersonPath(user) + "?address=" + url.QueryEscape(address)
}

// SearchPath is the path of a search's results.
func SearchPath(query string) string { return "/admin/search?q=" + url.QueryEscape(query) }
