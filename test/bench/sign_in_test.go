//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"

	. "counterfoil/test/bed"
)

const earlierSignIns = 10_000

// flow is a create request and its confirmation, which a group of users makes in every round.
type flow struct {
	name    string
	purpose string
	// isRepeated is true if the same users come back in every round. Otherwise each round has new users.
	isRepeated bool
	// sends and confirms have each round's milliseconds, for the whole group.
	sends, confirms []float64
}

// play takes a group of users through the flow, and returns their verifications. The names of new users begin with group.
func (f *flow) play(r rig, group string, users int) []string {
	if f.isRepeated {
		group = "regular"
	}
	ids := make([]string, users)
	sent := timed(func() {
		drive(users, func(i int) {
			ids[i] = r.createUnder(fmt.Sprint(group, "-", i), fmt.Sprint(f.purpose, len(f.sends)), `,"purpose":"`+f.purpose+`","return_url":"`+DoneURL+`"`)
		})
	})
	// The mail of a small group mostly waits for the queue's next fetch, which says nothing about its cost.
	if delivered := timed(func() { r.sink.await(r.b, users) }); users > connections {
		sent += delivered
	}
	r.Settle()
	links := r.tokens(ids)
	confirmed := timed(func() {
		drive(users, func(i int) {
			r.post(createPath+"/confirm", "", `{"token":"`+links[i]+`","purpose":"`+f.purpose+`"}`, `"status":"verified"`)
		})
	})
	f.sends, f.confirms = append(f.sends, sent), append(f.confirms, confirmed)
	return ids
}

// BenchmarkSignIn compares a sign-in with a verification on one node. It does so for a crowd of new users, and then for one
// user on each connection, which is as many users with a long history as the database is given.
func BenchmarkSignIn(b *testing.B) {
	site := Install(b, Binary(b), OwnServer(b).Empty(b))
	fill(b, site.DB, *filled)
	r := newRig(b, site, 0)
	r.Set("return_urls=" + DoneURL)

	regular := &flow{name: fmt.Sprint("sign-in after ", earlierSignIns), purpose: "sign_in", isRepeated: true}
	for _, id := range regular.play(r, "", connections) {
		r.DB.AddEarlierProofs(id, earlierSignIns)
	}
	r.DB.Exec("VACUUM ANALYZE")
	r.DB.Exec("CHECKPOINT")

	newUsers := func() []*flow {
		return []*flow{{name: "verification", purpose: "verify"}, {name: "first sign-in", purpose: "sign_in"}}
	}
	compareFlows(r, *people, max(*rounds/3, 1), newUsers())
	compareFlows(r, connections, *rounds, append(newUsers(), regular))
	r.Command("audit")
}

// compareFlows plays the flows in turns, and prints each one's time over that of the first. It divides the times of the same
// round, since only those met the machine at the same speed.
func compareFlows(r rig, users, rounds int, flows []*flow) {
	order := slices.Clone(flows)
	// One more round is played first. It doesn't count, since connections open and statements are prepared in it.
	for round := range rounds + 1 {
		for i, f := range order {
			f.play(r, fmt.Sprintf("of%d-r%d-%d", users, round, i), users)
		}
		order = append(order[1:], order[0])
	}

	fmt.Printf("\n%d users at a time. A cost is the time over that of a verification, so below 1 is cheaper.\n", users)
	fmt.Printf("%-20s %8s %6s %11s %6s\n", "", "sends/s", "cost", "confirms/s", "cost")
	summary := func(own, baseline []float64) (perSecond, cost float64) {
		own, baseline = own[len(own)-rounds:], baseline[len(baseline)-rounds:]
		var ratios []float64
		for round := range rounds {
			ratios = append(ratios, own[round]/baseline[round])
		}
		return 1000 * float64(users) / median(own), median(ratios)
	}
	for _, f := range flows {
		sends, sendCost := summary(f.sends, flows[0].sends)
		confirms, confirmCost := summary(f.confirms, flows[0].confirms)
		fmt.Printf("%-20s %8.0f %6.2f %11.0f %6.2f\n", f.name, sends, sendCost, confirms, confirmCost)
	}
}
