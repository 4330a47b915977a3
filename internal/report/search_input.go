package report

// This file finds what to search for in the text that a support agent has pasted.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/text/width"

	"counterfoil/internal/address"
	"counterfoil/queries/reports"
)

// maxParts is how many quotations, UUIDs and references of each kind are searched for in one query.
const maxParts = 3

var (
	anyID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// reference matches "1A2B-3C4D", with or without a word such as "Ref:" before it. An O may stand for a zero.
	reference = regexp.MustCompile(`(?i)^(?:\pL+\PL+)??([0-9a-fo]{4})[\s\p{Pd}]*([0-9a-fo]{4})\.?$`)
	// referenceInText is stricter about the middle of a reference, because it is looked for among other words.
	referenceInText = regexp.MustCompile(`(?i)\b[0-9a-fo]{4}[\p{Pd} ]?[0-9a-fo]{4}\b`)
	quotation       = regexp.MustCompile(`\B["'\x60„\p{Pi}\p{Pf}「]([^"'\x60\p{Pi}\p{Pf}」]+)["'\x60\p{Pi}\p{Pf}」]`)
)

// readingsOf returns the exact searches to try, in order: the query as a whole, the addresses inside it, and then the
// other parts that may name somebody.
func readingsOf(query string) []reports.SearchExactParams {
	readings := []reports.SearchExactParams{exactParams(query)}
	addresses := convert(address.FindAll(query), address.Address.Folded)
	if len(addresses) > 0 && !slices.Equal(addresses, readings[0].Addresses) {
		readings = append(readings, reports.SearchExactParams{Addresses: addresses})
	}
	for _, part := range partsOf(query) {
		if !slices.ContainsFunc(readings, func(tried reports.SearchExactParams) bool { return tried.Text == part }) {
			reading := exactParams(part)
			reading.Addresses = nil // the addresses have been tried
			// Text with an address is about that address. An order's number beside it may be somebody else's user_id by chance.
			if len(addresses) > 0 && reading.ID == nil && !strings.Contains(part, "@") {
				reading.Text = ""
			}
			readings = append(readings, reading)
		}
	}
	return readings
}

// partsOf returns the parts of a query that may be a key, a user_id or a reference.
func partsOf(query string) []string {
	var parts []string
	if bare := strings.Trim(query, "#()[]<>.,;: "); bare != "" {
		parts = append(parts, bare)
	}
	for _, match := range quotation.FindAllStringSubmatch(query, maxParts) {
		parts = append(parts, match[1])
	}
	// An app's keys and user ids are compared as text, but a UUID means the same in either case.
	for _, id := range anyID.FindAllString(query, maxParts) {
		parts = append(parts, strings.ToLower(id), strings.ToUpper(id))
	}
	// The groups of a UUID look like references.
	withoutIDs := anyID.ReplaceAllString(width.Fold.String(query), " ")
	return append(parts, referenceInText.FindAllString(withoutIDs, maxParts)...)
}

// exactParams interprets a text in every possible way at once: as plain text, as an address, and as a UUID or a reference.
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
		// A support reference is the first 8 of a verification id's 32 hex digits, so it names a range of ids.
		prefix := strings.ReplaceAll(strings.ToLower(match[1]+match[2]), "o", "0")
		params.FirstID = new(uuid.MustParse(prefix + strings.Repeat("0", 24)))
		params.LastID = new(uuid.MustParse(prefix + strings.Repeat("f", 24)))
	}
	return params
}
