package story

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/postgres"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const (
	maxQuery = 500
	// Longer addresses get no spellings tried: there are some eighty for each character.
	maxSlipped = 80
	maxSlips   = 2
)

var (
	anyID     = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	reference = regexp.MustCompile(`(?i)^(?:\pL+\PL+)??([0-9a-fo]{4})[\s\p{Pd}]*([0-9a-fo]{4})\.?$`)
)

// Found is who matched a search.
type Found struct {
	People []queries.SearchSummariesRow
	// Near says that nobody matched exactly, and these have a similar address.
	Near bool
}

// Search takes an address, a user id, a reference, a request key, or any id of ours, alone or in a URL.
func Search(ctx context.Context, db *postgres.DB, typed string) (found Found, err error) {
	query := text.Trim(typed)
	if query == "" || len(query) > maxQuery {
		return found, nil
	}
	exact := exactParams(query)
	users, err := db.Reports.SearchExact(ctx, exact)
	if err == nil && len(users) == 0 {
		found.Near = true
		users, err = near(ctx, db, exact.Address)
	}
	if err == nil {
		found.People, err = db.Reports.SearchSummaries(ctx, users)
	}
	found.People = eachPersonOnce(found.People)
	return found, err
}

// eachPersonOnce keeps the first row of a person who has both a hosted user and the API's.
func eachPersonOnce(rows []queries.SearchSummariesRow) (people []queries.SearchSummariesRow) {
	seen := map[string]bool{}
	for _, row := range rows {
		if !seen[row.User.ExternalID] {
			people = append(people, row)
		}
		seen[row.User.ExternalID] = true
	}
	return people
}

func exactParams(query string) queries.SearchExactParams {
	params := queries.SearchExactParams{Text: query, Address: strings.ToLower(query)}
	// An address copied out of a sentence brings its quotes and its full stop along.
	for _, spelling := range []string{query, strings.Trim(query, `"'“”‘’().`)} {
		if parsed, err := address.Parse(spelling); err == nil {
			params.Address = parsed.Folded()
			break
		}
	}
	if id, err := uuid.Parse(anyID.FindString(query)); err == nil {
		params.ID, params.FirstID, params.LastID = &id, &id, &id
	} else if match := reference.FindStringSubmatch(query); match != nil {
		// Read aloud, a zero is often an O.
		prefix := strings.ReplaceAll(strings.ToLower(match[1]+match[2]), "o", "0")
		params.FirstID, params.LastID = new(uuid.MustParse(prefix+strings.Repeat("0", 24))), new(uuid.MustParse(prefix+strings.Repeat("f", 24)))
	}
	return params
}

// near finds addresses a slip or two away, those with the same local part, and those that begin so.
func near(ctx context.Context, db *postgres.DB, wanted string) (users []uuid.UUID, err error) {
	var spellings []string
	if len(wanted) <= maxSlipped {
		spellings = address.Slips(wanted)
	}
	rows, err := db.Reports.SearchNear(ctx, spellings, wanted)
	for _, row := range rows {
		similar := address.Distance(row.Address, wanted) <= maxSlips || address.Stored(row.Address).Local == address.Stored(wanted).Local
		if (similar || strings.HasPrefix(row.Address, wanted)) && !slices.Contains(users, row.UserID) {
			users = append(users, row.UserID)
		}
	}
	return users, err
}
