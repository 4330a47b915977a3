// Package admin renders the console's HTML.
package admin

import (
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// PersonPath is the path of a person's page.
func PersonPath(user uuid.UUID) string { return "/admin/people/" + user.String() }

// PersonPathAbout returns the path of the console's page about a person, set to explain what happened to the mail for one of
// their addresses and one purpose. An empty address means their latest address, and an empty purpose their latest request.
func PersonPathAbout(user uuid.UUID, address string, purpose ledger.Purpose) string {
	query := url.Values{}
	if address != "" {
		query.Set("address", address)
	}
	return withPurpose(PersonPath(user), query, purpose)
}

// SearchPath is the path of a search's results. The purpose may be empty.
func SearchPath(query string, purpose ledger.Purpose) string {
	return withPurpose("/admin/search", url.Values{"q": {query}}, purpose)
}

func withPurpose(path string, query url.Values, purpose ledger.Purpose) string {
	if purpose != "" {
		query.Set("purpose", string(purpose))
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// TasksPath is the path of the list of bulk actions.
const TasksPath = "/admin/tasks"

// TaskPath is the path of the page with one bulk action's progress.
func TaskPath(id uuid.UUID) string { return TasksPath + "/" + id.String() }

// FormatMoment encodes a time for a link or a hidden field, in Unix microseconds.
func FormatMoment(moment time.Time) string { return strconv.FormatInt(moment.UnixMicro(), 10) }
