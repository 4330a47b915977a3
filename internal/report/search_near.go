package report

// The search for similar addresses, when nobody has the one that was asked for.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"counterfoil/internal/address"
	"counterfoil/queries/reports"
)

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
