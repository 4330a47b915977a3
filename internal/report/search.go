package report

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/text"
	"counterfoil/queries/reports"
)

const (
	maxQuery = 500
	// A longer address gets no misspellings tried, since there are some eighty for each character.
	maxLengthForSlips = 80
	maxSlips          = 2
)

var (
	anyID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// reference matches "1A2B-3C4D", with or without a word such as "Ref:" before it. An O may stand for a zero.
	reference = regexp.MustCompile(`(?i)^(?:\pL+\PL+)??([0-9a-fo]{4})[\s\p{Pd}]*([0-9a-fo]{4})\.?$`)
)

// Found is who matched a search.
type Found struct {
	People []Match
	// Near says that nobody matched exactly, and these have a similar address.
	Near bool
}

// Match is a person, with their newest verification.
type Match struct {
	UserID         uuid.UUID
	ExternalID     string
	Origin         ledger.Origin
	VerificationID uuid.UUID
	Email          string
	Status         ledger.Status
	Method         *ledger.Method
	StartedAt      time.Time
}

// Search takes an address, a user id, a reference, an idempotency key, or any id of ours, alone or in a URL.
func (r *Reader) Search(ctx context.Context, typed string) (Found, error) {
	query := text.Trim(typed)
	if query == "" || len(query) > maxQuery {
		return Found{}, nil
	}
	exact := exactParams(query)
	users, err := r.db.SearchExact(ctx, exact)
	if err != nil {
		return Found{}, fmt.Errorf("search for an exact match: %w", err)
	}
	found := Found{Near: len(users) == 0}
	if found.Near {
		if users, err = r.usersNear(ctx, exact.Address); err != nil {
			return Found{}, err
		}
	}
	rows, err := r.db.SearchSummaries(ctx, users)
	if err != nil {
		return Found{}, fmt.Errorf("read who matched: %w", err)
	}
	for _, row := range rows {
		// A person may have both a hosted user and the API's. The more recent comes first.
		if !slices.ContainsFunc(found.People, func(m Match) bool { return m.ExternalID == row.ExternalID }) {
			found.People = append(found.People, matchOf(row))
		}
	}
	return found, nil
}

func matchOf(row reports.SearchSummariesRow) Match {
	v := ledger.Verification(row.Verification)
	return Match{
		UserID:         v.UserID,
		ExternalID:     row.ExternalID,
		Origin:         row.Origin,
		VerificationID: v.ID,
		Email:          v.Email,
		Status:         v.StatusAt(row.Now, row.LinkExpiresAt),
		Method:         v.Method,
		StartedAt:      v.CreatedAt,
	}
}

// exactParams reads a query as everything that it could be.
func exactParams(query string) reports.SearchExactParams {
	params := reports.SearchExactParams{Text: query, Address: strings.ToLower(query)}
	// An address copied out of a sentence brings its quotes and its full stop along.
	for _, spelling := range []string{query, strings.Trim(query, `"'“”‘’().`)} {
		if parsed, err := address.Parse(spelling); err == nil {
			params.Address = parsed.Folded()
			break
		}
	}
	if id, err := uuid.Parse(anyID.FindString(query)); err == nil {
		params.ID = &id
		params.FirstID = &id
		params.LastID = &id
	} else if match := reference.FindStringSubmatch(query); match != nil {
		// A reference is the first 8 of an id's 32 digits, so it names a range of ids.
		prefix := strings.ReplaceAll(strings.ToLower(match[1]+match[2]), "o", "0")
		params.FirstID = new(uuid.MustParse(prefix + strings.Repeat("0", 24)))
		params.LastID = new(uuid.MustParse(prefix + strings.Repeat("f", 24)))
	}
	return params
}

// usersNear finds addresses a slip or two away, those with the same local part, and those that begin so.
func (r *Reader) usersNear(ctx context.Context, wanted string) ([]uuid.UUID, error) {
	var spellings []string
	if len(wanted) <= maxLengthForSlips {
		spellings = address.Slips(wanted)
	}
	rows, err := r.db.SearchNear(ctx, spellings, wanted)
	if err != nil {
		return nil, fmt.Errorf("search for near matches: %w", err)
	}
	var users []uuid.UUID
	for _, row := range rows {
		if isNear(row.Address, wanted) && !slices.Contains(users, row.UserID) {
			users = append(users, row.UserID)
		}
	}
	return users, nil
}

func isNear(stored, wanted string) bool {
	return address.Distance(stored, wanted) <= maxSlips ||
		address.Stored(stored).Local == address.Stored(wanted).Local ||
		strings.HasPrefix(stored, wanted)
}
