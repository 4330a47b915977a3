//go:build bench

package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var (
	rounds        = flag.Int("rounds", 90, "rounds of the speed benchmark")
	people        = flag.Int("people", 500, "new people for each binary in each round")
	filled        = flag.Int("filled", 100_000, "verifications that each database starts with")
	against       = flag.String("against", "earlier", "what to call the binary to compare with")
	againstBinary = flag.String("against-binary", "", "the path of a binary to compare with")
)

// The floor takes longer than a round, so only some rounds measure it. The number is odd, so that
// the binaries take turns at following it.
const roundsPerFloor = 15

// contender is one binary, with a node and a database of its own.
type contender struct {
	rig
	name    string
	results map[string]*series // by the call's name

	// The verifications of the current round, and their links.
	ids   []string
	links []string
}

// series is what the rounds measured of one call to one binary.
type series struct {
	rates     []float64 // calls a second, for each round
	floors    []float64 // the floor's rate, for each round that measured it
	shares    []float64 // the rate over the floor's, for those rounds
	latencies []float64 // milliseconds, for each request
}

// call is one of the three things that every person of a round does.
type call struct {
	name        string
	floorScript string
	// run makes the call for each person, and returns each one's milliseconds.
	run func(c *contender, round int) []float64
}

// The floor's resend sends the first time that it runs, and is suppressed the second time.
var calls = []call{
	{"send", "resend.sql", (*contender).sendToAll},
	{"suppressed", "resend.sql", (*contender).resendToAll},
	{"confirm", "confirm.sql", (*contender).confirmAll},
}

func (c *contender) sendToAll(round int) []float64 {
	c.ids = make([]string, *people)
	c.links = nil
	latencies := drive(*people, func(i int) { c.ids[i] = c.create(fmt.Sprintf("r%d-%d", round, i)) })
	c.sink.await(c.b, *people)
	return latencies
}

func (c *contender) resendToAll(int) []float64 {
	return drive(*people, func(i int) { c.resendEarly(c.ids[i]) })
}

func (c *contender) confirmAll(int) []float64 {
	return drive(*people, func(i int) { c.confirm(c.links[i]) })
}

// catchUp does what is not timed. It waits for the node's last writes, which would slow the other binary's turn.
func (c *contender) catchUp() {
	c.Settle()
	if c.links == nil {
		c.links = c.tokens(c.ids)
	}
}

func newContender(b *testing.B, name, binary string, db *Database, variables ...string) *contender {
	site := Install(b, binary, db, variables...)
	fill(b, site.DB, *filled)
	c := &contender{rig: newRig(b, site, 0), name: name, results: map[string]*series{}}
	for _, call := range calls {
		c.results[call.name] = &series{}
	}
	return c
}

// warmUp plays a round that doesn't count, in which connections open and statements are prepared.
func (c *contender) warmUp() {
	for _, call := range calls {
		call.run(c, -1)
		c.catchUp()
	}
}

// measure times one call. floorRate is 0 in a round that doesn't measure the floor.
func (c *contender) measure(call call, round int, floorRate float64) {
	began := time.Now()
	latencies := call.run(c, round)
	rate := float64(*people) / time.Since(began).Seconds()
	c.catchUp()

	s := c.results[call.name]
	s.rates = append(s.rates, rate)
	s.latencies = append(s.latencies, latencies...)
	if floorRate > 0 {
		s.floors = append(s.floors, floorRate)
		s.shares = append(s.shares, rate/floorRate)
	}
}

// BenchmarkSpeed measures this working tree, and another binary if one is given. A machine's speed drifts,
// so the two make each call directly after each other, and swap places in every round.
func BenchmarkSpeed(b *testing.B) {
	server := OwnServer(b)
	contenders := []*contender{newContender(b, "this tree", Binary(b), server.Empty(b))}
	if *againstBinary != "" {
		contenders = append(contenders, newContender(b, *against, *againstBinary, server.Empty(b)))
	}
	for _, c := range contenders {
		c.warmUp()
	}

	order := slices.Clone(contenders)
	for round := range *rounds {
		var roundFloor *floor
		if round%roundsPerFloor == 0 {
			roundFloor = newFloor(b, server)
		}
		for _, call := range calls {
			var floorRate float64
			if roundFloor != nil {
				floorRate = roundFloor.rate(call.floorScript)
			}
			for _, c := range order {
				c.measure(call, round, floorRate)
			}
		}
		slices.Reverse(order)
	}

	for _, c := range contenders {
		printSpeed(c)
	}
	if len(contenders) == 2 {
		printRatios(contenders[0], contenders[1])
	}
	for _, c := range contenders {
		c.Command("audit")
	}
}

// BenchmarkDistantAPI makes the same calls with the database at each distance, in turns. Both go through the delaying proxy.
func BenchmarkDistantAPI(b *testing.B) {
	const rounds = 10
	server := OwnServer(b)
	var contenders []*contender
	for _, roundTrip := range distances {
		db := server.Empty(b)
		c := newContender(b, roundTrip.String(), Binary(b), db, db.Distant(b, roundTrip).Variable())
		c.warmUp()
		contenders = append(contenders, c)
	}
	for round := range rounds {
		for _, call := range calls {
			for _, c := range contenders {
				c.measure(call, round, 0)
			}
		}
	}
	fmt.Printf("\n%-12s %6s %10s %8s\n", "", "away", "per second", "p50 ms")
	for _, call := range calls {
		for _, c := range contenders {
			s := c.results[call.name]
			fmt.Printf("%-12s %6s %10.0f %8.1f\n", call.name, c.name, median(s.rates), median(s.latencies))
		}
	}
}
