//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// The target: behind a relay that takes 14 mails a second, this share of the people get their mail within this many seconds.
const (
	targetShare   = 0.95
	targetSeconds = 5
)

func newRateLimitedRig(b *testing.B) rig {
	site, mails := Plan(b, OwnServer(b).Migrated(b), behindProxy), newSink(b, 0)
	site.Start("COUNTERFOIL_SMTP_URL=smtp://" + mails.address + "?rate=14")
	return rigOf(b, site, mails)
}

// BenchmarkPriorityCampaign measures live signups while an app verifies its old users, whether or not it marks them as bulk.
func BenchmarkPriorityCampaign(b *testing.B) {
	const (
		oldUsers = 28_000
		// At least this many live signups are measured, even if the app has made its requests sooner.
		leastSignups = 20
	)
	for _, priority := range []string{"normal", "bulk"} {
		b.Run(priority, func(b *testing.B) {
			r := newRateLimitedRig(b)
			campaignQueued := make(chan struct{})
			go func() {
				defer close(campaignQueued)
				drive(oldUsers, func(i int) { r.createWith(fmt.Sprint("old", i), "priority", priority) })
			}()
			ticks := time.Tick(2 * time.Second)
			for i := 0; i < leastSignups || !isClosed(campaignQueued); i++ {
				<-ticks
				if name := fmt.Sprint("live", i); i%2 == 0 {
					r.createWith(name, "client_ip", addressOf(i))
				} else {
					r.signUp(i, name)
				}
			}
			r.reportWaits(fmt.Sprintf("live signups beside %d creates with priority %s", oldUsers, priority))
		})
	}
}

// BenchmarkPriorityFlood measures API users while anonymous clients post 50 hosted signups a second, each within its own budget.
func BenchmarkPriorityFlood(b *testing.B) {
	const (
		apiUsers    = 100
		junkPerUser = 15
	)
	r := newRateLimitedRig(b)
	var requests sync.WaitGroup
	ticks := time.Tick(time.Second / 50)
	for i := range apiUsers * junkPerUser {
		<-ticks
		requests.Go(func() { r.signUp(i, fmt.Sprint("junk", i)) })
		if i%junkPerUser == junkPerUser-1 {
			requests.Go(func() { r.create(fmt.Sprint("live", i)) })
		}
	}
	requests.Wait()
	r.reportWaits("API users beside 50 hosted signups a second")
}

func (r rig) createWith(user, field, value string) {
	r.post(createPath, "create", Fields{"user_id": user, "email": user + "@example.com", field: value}.String(), `"decision":"sent"`)
}

// signUp posts the hosted form from the nth client.
func (r rig) signUp(n int, name string) {
	br := r.browser(n)
	defer br.close()
	br.must(r.b, http.StatusSeeOther, "POST", "/signup", signupForm(name))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// reportWaits prints how long the people whose addresses begin with "live" waited for the relay to take their mail,
// and fails the benchmark if that misses the target. A mail that is still queued counts as late.
func (r rig) reportWaits(who string) {
	time.Sleep((targetSeconds + 1) * time.Second)
	var people, inTime int
	var middle, longest float64
	Must(fmt.Sscan(r.DB.Rows(`
		SELECT count(*), count(*) FILTER (WHERE wait <= $1), percentile_cont(0.5) WITHIN GROUP (ORDER BY wait), max(wait) FROM (
			SELECT extract(epoch FROM coalesce(e.settled_at, now()) - e.created_at)::float8 AS wait
			FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.email LIKE 'live%'
		) waits`, targetSeconds), &people, &inTime, &middle, &longest))(r.b)
	fmt.Printf("\n%s: %d of %d had their mail within %d s; median %.2f s, longest %.2f s\n", who, inTime, people, targetSeconds, middle, longest)
	if float64(inTime) < targetShare*float64(people) {
		r.b.Errorf("the target is %.0f%% within %d s", 100*targetShare, targetSeconds)
	}
}
