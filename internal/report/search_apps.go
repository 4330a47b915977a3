package report

// The console's search, which looks in every app: a customer doesn't say which one they mean.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"counterfoil/internal/ledger"
)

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
