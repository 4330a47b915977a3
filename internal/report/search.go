package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/queries/reports"
)

// MaxQuery is the length of the longest search, in characters.
const MaxQuery = 1000

var (
	anyID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// reference matches "1A2B-3C4D", with or without a word such as "Ref:" before it. An O may stand for a zero.
	reference = regexp.MustCompile(`(?i)^(?:\pL+\PL+)??([0-9a-fo]{4})[\s\p{Pd}]*([0-9a-fo]{4})\.?$`)
)

// Found is who matched a search.
type Found struct {
	// Asked is the address that was searched for, as it is compared, or else the whole text in lower case.
	Asked  string
	People []Match
	// Near says that nobody matched exactly, and these have a similar address.
	Near bool
}

// Match is a person, with their newest verification of the address that matched.
type Match struct {
	App            ledger.AppID
	UserID         uuid.UUID
	ExternalID     string
	Origin         ledger.Origin
	VerificationID uuid.UUID
	Email          string
	Status         ledger.Status
	Method         *ledger.Method
	StartedAt      time.Time
	// address is empty if their user_id matched.
	address string
}

// AddressFor is the address that the search asks about, for one who matched. It is empty if the search names none.
func (f Found) AddressFor(m Match) string {
	if (f.Near || m.address == "") && strings.Contains(f.Asked, "@") {
		return f.Asked
	}
	return m.address
}

// Search takes an address in any text, a user id, a reference, an idempotency key, or any id of ours, alone or in a URL.
func (r *AppReader) Search(ctx context.Context, typed string) (Found, error) {
	query := text.Trim(typed)
	if utf8.RuneCountInString(query) > MaxQuery {
		return Found{}, problem.New(problem.InvalidField, "A search has at most %d characters.", MaxQuery)
	}
	if query == "" {
		return Found{}, nil
	}
	found := Found{Asked: strings.ToLower(query)}
	var addresses []string
	for _, reading := range readingsOf(query) {
		if addresses = reading.Addresses; len(addresses) > 0 {
			found.Asked = addresses[0]
		}
		reading.AppID = r.app
		hits, err := r.db.SearchExact(ctx, reading)
		if err != nil {
			return Found{}, fmt.Errorf("search for an exact match: %w", err)
		}
		if len(hits) > 0 {
			return r.withPeople(ctx, found, hits)
		}
	}
	if len(addresses) > 1 {
		return r.searchNearAny(ctx, query, addresses)
	}
	return r.searchNear(ctx, found.Asked)
}

// readingsOf takes a query as a whole first, and then as text with addresses in it.
func readingsOf(query string) []reports.SearchExactParams {
	whole := exactParams(query)
	inText := reports.SearchExactParams{Addresses: convert(address.FindAll(query), address.Address.Folded)}
	if len(inText.Addresses) == 0 || slices.Equal(inText.Addresses, whole.Addresses) {
		return []reports.SearchExactParams{whole}
	}
	return []reports.SearchExactParams{whole, inText}
}

// exactParams reads a whole query as everything that it could be.
func exactParams(query string) reports.SearchExactParams {
	params := reports.SearchExactParams{Text: query}
	if parsed, err := address.Parse(query); err == nil {
		params.Addresses = []string{parsed.Folded()}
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

// withPeople lists each person once, though they may have two users and several addresses that matched.
func (r *AppReader) withPeople(ctx context.Context, found Found, hits []reports.SearchExactRow) (Found, error) {
	users := convert(hits, func(hit reports.SearchExactRow) uuid.UUID { return hit.UserID })
	addresses := convert(hits, func(hit reports.SearchExactRow) string { return hit.Address })
	rows, err := r.db.SearchSummaries(ctx, users, addresses)
	if err != nil {
		return Found{}, fmt.Errorf("read who matched: %w", err)
	}
	matches := convert(rows, matchOf)
	slices.SortStableFunc(matches, func(a, b Match) int { return compareNearness(a.address, b.address, found.Asked) })
	for _, match := range matches {
		if !slices.ContainsFunc(found.People, func(m Match) bool { return m.ExternalID == match.ExternalID }) {
			found.People = append(found.People, match)
		}
	}
	return found, nil
}

func matchOf(row reports.SearchSummariesRow) Match {
	v := ledger.Verification(row.Verification)
	match := Match{
		App:            v.AppID,
		UserID:         v.UserID,
		ExternalID:     row.ExternalID,
		Origin:         row.Origin,
		VerificationID: v.ID,
		Email:          v.Email,
		Status:         v.StatusAt(row.Now, row.LinkExpiresAt),
		Method:         v.Method,
		StartedAt:      v.CreatedAt,
		address:        row.FoundAddress,
	}
	// A hosted user has one address, which a signup in another browser may have proven.
	if row.Origin == ledger.OriginHosted && row.VerifiedEmail != nil {
		match.Status = ledger.StatusVerified
	}
	return match
}

// The search for similar addresses, when nobody has the one that was asked for.

const (
	// A longer address gets no misspellings tried, since there are some eighty for each character.
	maxLengthForSlips = 80
	maxSlips          = 2
	// maxNearSearches is how many of a text's addresses are tried.
	maxNearSearches = 3
)

// searchNearAny is for a text with several addresses, such as a mail's header, of which any may be the person's.
func (r *AppReader) searchNearAny(ctx context.Context, query string, addresses []string) (Found, error) {
	for _, wanted := range addresses[:min(len(addresses), maxNearSearches)] {
		if found, err := r.searchNear(ctx, wanted); err != nil || len(found.meant()) > 0 {
			return found, err
		}
	}
	return Found{Asked: strings.ToLower(query), Near: true}, nil
}

// searchNear finds addresses a slip or two away, those of the same mailbox or local part, and those that begin so.
func (r *AppReader) searchNear(ctx context.Context, wanted string) (Found, error) {
	spellings := address.Stored(wanted).OtherSpellings()
	if len(wanted) <= maxLengthForSlips {
		spellings = append(spellings, address.Typos(wanted)...)
	}
	untagged := address.Stored(wanted).UntaggedLocal()
	rows, err := r.db.SearchNear(ctx, reports.SearchNearParams{AppID: r.app, Spellings: spellings, Address: wanted, Untagged: untagged})
	if err != nil {
		return Found{}, fmt.Errorf("search for near matches: %w", err)
	}
	var hits []reports.SearchExactRow
	for _, row := range rows {
		if isNear(row.Address, wanted) {
			hits = append(hits, reports.SearchExactRow{UserID: row.UserID, Address: row.Address})
		}
	}
	return r.withPeople(ctx, Found{Asked: wanted, Near: true}, hits)
}

func isNear(stored, wanted string) bool {
	return address.Distance(stored, wanted) <= maxSlips ||
		isSameMailbox(stored, wanted) ||
		address.Stored(stored).Local == address.Stored(wanted).Local ||
		strings.HasPrefix(stored, wanted)
}

// meant is whom the search can be about. Of near matches, that is those whose address is the fewest typos away.
func (f Found) meant() []Match {
	if !f.Near {
		return f.People
	}
	for typos := range maxSlips + 1 {
		nearest := slices.DeleteFunc(slices.Clone(f.People), func(m Match) bool { return typosBetween(m.address, f.Asked) != typos })
		if len(nearest) > 0 {
			return nearest
		}
	}
	return nil
}

func isSameMailbox(stored, asked string) bool {
	return address.Stored(stored).Mailbox() == address.Stored(asked).Mailbox()
}

// typosBetween is 0 for two spellings of one mailbox. A text that is no address is far from every one.
func typosBetween(stored, asked string) int {
	switch {
	case !strings.Contains(asked, "@"):
		return math.MaxInt
	case isSameMailbox(stored, asked):
		return 0
	}
	return address.Distance(stored, asked)
}

// compareNearness puts first the address that is nearer to the one that was asked for.
func compareNearness(a, b, asked string) int {
	return cmp.Or(
		cmp.Compare(typosBetween(a, asked), typosBetween(b, asked)),
		cmp.Compare(address.Distance(a, asked), address.Distance(b, asked)),
	)
}

// The console's search, which looks in every app: a customer doesn't say which one they mean.

// InquireAmong is Inquire for several apps. An exact match in any of them comes before a near one.
func (r *Reader) InquireAmong(ctx context.Context, apps []ledger.App, typed string, zone *time.Location) (Inquiry, error) {
	var exact, near Found
	for _, app := range apps {
		found, err := r.For(app.ID).Search(ctx, typed)
		switch {
		case err != nil:
			return Inquiry{}, err
		case found.Near:
			near = near.with(found)
		default:
			exact = exact.with(found)
		}
	}
	if len(exact.People) == 0 {
		return r.diagnose(ctx, near, zone)
	}
	inquiry, err := r.diagnose(ctx, exact, zone)
	// Somebody who is verified in one app may have mistyped their address in another.
	inquiry.Elsewhere = slices.DeleteFunc(near.meant(), func(m Match) bool { return m.Status == ledger.StatusVerified })
	return inquiry, err
}

// with adds another app's matches. The nearest come first, and of those the newest.
func (f Found) with(more Found) Found {
	if len(f.People) == 0 {
		return more
	}
	f.People = slices.Concat(f.People, more.People)
	slices.SortStableFunc(f.People, func(a, b Match) int {
		return cmp.Or(compareNearness(a.address, b.address, f.Asked), b.StartedAt.Compare(a.StartedAt))
	})
	return f
}

func countApps(people []Match) int {
	apps := map[ledger.AppID]bool{}
	for _, person := range people {
		apps[person.App] = true
	}
	return len(apps)
}
