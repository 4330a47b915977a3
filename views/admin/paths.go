// Package admin renders the console's HTML.
package admin

import (
	"net/url"

	"github.com/google/uuid"
)

// PersonPath is the path of a person's page.
func PersonPath(user uuid.UUID) string { return "/admin/people/" + user.String() }

// PersonPathAbout returns the path of the console's page about a person, set to explain what happened to the mail for one of
// their addresses. An empty address means their latest address.
func PersonPathAbout(user uuid.UUID, address string) string {
	if address == "" {
		return PersonPath(user)
	}
	return PersonPath(user) + "?address=" + url.QueryEscape(address)
}

// SearchPath is the path of a search's results.
func SearchPath(query string) string { return "/admin/search?q=" + url.QueryEscape(query) }

// TasksPath is the path of the list of bulk actions.
const TasksPath = "/admin/tasks"

// TaskPath is the path of the page with one bulk action's progress.
func TaskPath(id uuid.UUID) string { return TasksPath + "/" + id.String() }
