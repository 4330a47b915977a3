package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/queries"
	"counterfoil/queries/reports"
)

// MaxQuery is the length of the longest search, in characters.
const MaxQuery = 1000

// Found is the result of a search.
type Found struct {
	// Asked is the folded form of the address that was searched for. If the query is not an address,
	// it is the query in lower case.
	Asked  string
	People []Match
	// Near is true if nobody matched exactly. People then lists those who have a similar address.
	Near bool
	// Purpose is set if the query was an id, a reference or a key, and is the purpose of the verification that it names.
	Purpose ledger.Purpose
}

// Match is a person, with their newest verification of the address that matched.
type Match struct {
	App            ledger.AppID
	UserID         uuid.UUID
	ExternalID     string
	Origin         ledger.Origin
	VerificationID uuid.UUID
	Email          string
	Purpose        ledger.Purpose
	Status         ledger.Status
	Method         *ledger.Method
	StartedAt      time.Time
	// address is the folded address that matched. It is empty if the search matched the person's user_id.
	address string
	// isProven is true if the person has shown that they read mail at the address.
	isProven bool
}

// AddressFor returns the address to diagnose for one of the matches. That is the address that matched exactly, or
// else the address that was searched for. It returns "" if the query was a user_id that doesn't look like an address.
func (f Found) AddressFor(m Match) string {
	if (f.Near || m.address == "") && strings.Contains(f.Asked, "@") {
		return f.Asked
	}
	return m.address
}

// Search finds people by an address, a user_id, a support reference such as 1A2B-3C4D, an idempotency key, or one of our
// UUIDs. Each may stand inside other text. If nobody matches exactly, it looks for similar addresses.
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
		if len(reading.Addresses) > 0 {
			addresses = reading.Addresses
			found.Asked = addresses[0]
		}
		reading.AppID = r.app
		hits, err := r.db.SearchExact(ctx, reading)
		if err != nil {
			return Found{}, fmt.Errorf("search for an exact match: %w", err)
		}
		if len(hits) > 0 {
			found.Purpose = purposeNamedBy(hits)
			return r.withPeople(ctx, found, hits)
		}
	}
	if len(addresses) > 1 {
		return r.searchNearAny(ctx, query, addresses)
	}
	return r.searchNear(ctx, found.Asked, isNear)
}

// purposeNamedBy returns the purpose that all hits have, or "" if they have none or differ.
func purposeNamedBy(hits []reports.SearchExactRow) ledger.Purpose {
	if slices.ContainsFunc(hits, func(hit reports.SearchExactRow) bool { return hit.NamedPurpose != hits[0].NamedPurpose }) {
		return ""
	}
	return ledger.Purpose(hits[0].NamedPurpose)
}

func isAddress(email *string, folded string) bool {
	return email != nil && address.Stored(*email).Folded() == folded
}

// withPeople adds the people behind the hits to found, with the most similar address first. Each person is listed
// once, even if two of their user rows or several of their addresses matched.
func (r *AppReader) withPeople(ctx context.Context, found Found, hits []reports.SearchExactRow) (Found, error) {
	if len(hits) == 0 {
		return found, nil
	}
	users := convert(hits, func(hit reports.SearchExactRow) uuid.UUID { return hit.UserID })
	addresses := convert(hits, func(hit reports.SearchExactRow) string { return hit.Address })
	rows, err := r.db.SearchSummaries(ctx, users, addresses)
	if err != nil {
		return Found{}, fmt.Errorf("read who matched: %w", err)
	}
	matches := convert(rows, matchOf)
	for i, row := range rows {
		// A user of the hosted signup form has only one address. If any of their signups verified it, even in another browser, show
		// them as verified, with that signup's method.
		if row.Origin == ledger.OriginHosted && row.UserVerifiedAt != nil && matches[i].Status != ledger.StatusVerified {
			matches[i].Status = ledger.StatusVerified
			if matches[i].Method, err = r.proofMethod(ctx, matches[i].UserID, *row.UserVerifiedAt); err != nil {
				return Found{}, err
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return compareNearness(a.address, b.address, found.Asked) })
	for _, match := range matches {
		if !slices.ContainsFunc(found.People, func(m Match) bool { return m.ExternalID == match.ExternalID }) {
			found.People = append(found.People, match)
		}
	}
	return found, nil
}

// proofMethod returns the method by which a user was verified at a time, or nil if that verification is gone.
func (r *Reader) proofMethod(ctx context.Context, user uuid.UUID, verifiedAt time.Time) (method *ledger.Method, err error) {
	err = r.db.Snapshot(ctx, func(tx pgx.Tx) error {
		found, err := postgres.Optional(queries.New(tx).UserProofMethod(ctx, []uuid.UUID{user}, verifiedAt))
		if err != nil {
			return fmt.Errorf("read how a person was verified: %w", err)
		}
		if found != nil {
			method = *found
		}
		return nil
	})
	return method, err
}

func matchOf(row reports.SearchSummariesRow) Match {
	v := ledger.Verification(row.Verification)
	return Match{
		App:            v.AppID,
		UserID:         v.UserID,
		ExternalID:     row.ExternalID,
		Origin:         row.Origin,
		VerificationID: v.ID,
		Email:          v.Email,
		Purpose:        v.Purpose,
		Status:         v.StatusAt(row.Now, row.LinkExpiresAt),
		Method:         v.Method,
		StartedAt:      v.CreatedAt,
		address:        row.FoundAddress,
		isProven:       v.VerifiedAt != nil || isAddress(row.VerifiedEmail, v.Address),
	}
}

const (
	// maxLengthForTypos is the longest address whose misspellings are searched for. Each character adds about eighty of them.
	maxLengthForTypos = 80
	maxTypos          = 2
	// maxNearSearches is how many of the addresses in one query get a search for similar addresses.
	maxNearSearches = 3
)

// searchNearAny handles a query with several addresses, such as a pasted mail header. It searches for addresses
// similar to each in turn, and returns the first result that has a likely match.
func (r *AppReader) searchNearAny(ctx context.Context, query string, addresses []string) (Found, error) {
	for _, wanted := range addresses[:min(len(addresses), maxNearSearches)] {
		if found, err := r.searchNear(ctx, wanted, isNear); err != nil || len(found.likelyMatches()) > 0 {
			return found, err
		}
	}
	return Found{Asked: strings.ToLower(query), Near: true}, nil
}

// laterTypo looks for the value of History.LaterTypo. It searches only if the address that was asked about has an expired, unproven attempt.
func (r *AppReader) laterTypo(ctx context.Context, h *History) (*Match, error) {
	own := h.Subject()
	token := h.newestTokenOf(own.ID)
	isProven := slices.ContainsFunc(h.Verifications, func(v ledger.Verification) bool { return v.Address == own.Address && v.VerifiedAt != nil })
	endedAt := own.CreatedAt.Add(own.Purpose.Rules().DefaultLifetime) // for an attempt that has no token, or has lost it to retention
	if token != nil {
		endedAt = token.ExpiresAt
	}
	if own.Address != h.Asked || endedAt.After(h.Now) || isProven && !own.Purpose.IsSingleUse() {
		return nil, nil
	}
	near, err := r.searchNear(ctx, own.Address, isTypoOf)
	if err != nil {
		return nil, err
	}
	return first(near.People, func(m Match) bool {
		isOpen := m.Status == ledger.StatusPending || m.Status == ledger.StatusExpired
		return isOpen && !m.isProven && m.Purpose == own.Purpose && m.StartedAt.After(endedAt) && m.StartedAt.After(h.lastRequested(own))
	}), nil
}

// searchNear finds the addresses that resemble wanted, by the rule resembles.
func (r *AppReader) searchNear(ctx context.Context, wanted string, resembles func(stored, wanted string) bool) (Found, error) {
	spellings := address.Stored(wanted).OtherSpellings()
	if len(wanted) <= maxLengthForTypos {
		spellings = append(spellings, address.Typos(wanted)...)
	}
	untagged := address.Stored(wanted).UntaggedLocal()
	rows, err := r.db.SearchNear(ctx, reports.SearchNearParams{AppID: r.app, Spellings: spellings, Address: wanted, Untagged: untagged})
	if err != nil {
		return Found{}, fmt.Errorf("search for near matches: %w", err)
	}
	var hits []reports.SearchExactRow
	for _, row := range rows {
		if resembles(row.Address, wanted) {
			hits = append(hits, reports.SearchExactRow{UserID: row.UserID, Address: row.Address})
		}
	}
	return r.withPeople(ctx, Found{Asked: wanted, Near: true}, hits)
}

// isNear reports whether a stored address is within two typos of wanted, has the same mailbox or local part, or starts with wanted.
func isNear(stored, wanted string) bool {
	return address.Distance(stored, wanted) <= maxTypos ||
		isSameMailbox(stored, wanted) ||
		address.Stored(stored).Local == address.Stored(wanted).Local ||
		strings.HasPrefix(stored, wanted)
}

// likelyMatches returns the people whom the search is probably about. Those are all exact matches or, among similar
// addresses, the ones with the fewest typos. An address with more than maxTypos is never likely.
func (f Found) likelyMatches() []Match {
	if !f.Near {
		return f.People
	}
	for typos := range maxTypos + 1 {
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

func isTypoOf(stored, asked string) bool {
	typos := typosBetween(stored, asked)
	return typos > 0 && typos <= maxTypos
}

// typosBetween returns the edit distance between two addresses, but 0 if they are spellings of the same mailbox. If
// asked is not an address, it returns the largest int.
func typosBetween(stored, asked string) int {
	switch {
	case !strings.Contains(asked, "@"):
		return math.MaxInt
	case isSameMailbox(stored, asked):
		return 0
	}
	return address.Distance(stored, asked)
}

// compareNearness is a sort comparison that puts first whichever of a and b is more similar to the address asked.
func compareNearness(a, b, asked string) int {
	return cmp.Or(
		cmp.Compare(typosBetween(a, asked), typosBetween(b, asked)),
		cmp.Compare(address.Distance(a, asked), address.Distance(b, asked)),
	)
}

// InquireAmong searches several apps and diagnoses the person that it finds. The console uses it because customers
// rarely say which app they mean. An exact match in any app takes priority over similar addresses.
func (r *Reader) InquireAmong(ctx context.Context, apps []ledger.App, typed string, purpose ledger.Purpose, zone *time.Location) (Inquiry, error) {
	byApp := make([]Found, len(apps))
	searches := make([]func(*Reader) error, len(apps))
	for i, app := range apps {
		searches[i] = func(r *Reader) (err error) {
			byApp[i], err = r.For(app.ID).Search(ctx, typed)
			return err
		}
	}
	if err := r.together(ctx, searches...); err != nil {
		return Inquiry{}, err
	}
	var exact, near Found
	for _, found := range byApp {
		if found.Near {
			near = near.with(found)
		} else {
			exact = exact.with(found)
		}
	}
	if len(exact.People) == 0 {
		return r.diagnose(ctx, apps, near, purpose, zone)
	}
	inquiry, err := r.diagnose(ctx, apps, exact, purpose, zone)
	// Somebody who is verified in one app may have mistyped their address in another.
	inquiry.Elsewhere = slices.DeleteFunc(near.likelyMatches(), func(m Match) bool { return m.isProven })
	return inquiry, err
}

// with merges another app's matches into f. It sorts them by how similar the address is, and then newest first.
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
