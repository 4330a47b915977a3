package browser

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var (
	people = flag.Int("people", 8, "how many people the walk plays")
	seed   = flag.Uint64("seed", 1, "the seed of the walk's choices, or 0 for a fresh one")
)

// How often a person strays before they do what the screen says.
const (
	minDetours = 2
	maxDetours = 8
)

// openings are the ways in which a walk starts. People take them in turn, so that a short walk has each of them.
var openings = []func(*person){
	(*person).begin,
	(*person).begin,
	(*person).beginTwiceAndTypeFirstCode,
	(*person).beginBesideTwoAccounts,
	(*person).beginWithTypoAndBack,
}

// Each person strays at random, and must then reach the app from every tab that they have open.
// Each has a site of their own, since time passes for a whole ledger.
func TestWalkStrandsNobodyAndGivesResultsOnlyForProof(t *testing.T) {
	t.Parallel()
	walkSeed := *seed
	if walkSeed == 0 {
		walkSeed = rand.Uint64()
	}
	t.Logf("seed %d", walkSeed)
	chromium := startChromium(t)

	for number := 1; number <= *people; number++ {
		name := fmt.Sprint("person_", number)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Any four people in a row cover both flows, with script and without.
			flow := []flow{hosted, viaAPI}[number%2]
			script := number%4 < 2
			p := newPerson(chromium, t, flow, script, rand.New(rand.NewPCG(walkSeed, uint64(number))))
			defer func() {
				if t.Failed() || testing.Verbose() {
					t.Logf("%s, script %t:\n%s", flow, script, strings.Join(p.steps, "\n"))
					t.Logf("to repeat: go test ./test/browser -run 'TestWalk/%s$' -people %d -seed %d", name, number, walkSeed)
				}
			}()
			p.walk(openings[number%len(openings)])
		})
	}
}

func (p *person) walk(opening func(*person)) {
	opening(p)
	for range minDetours + p.random.IntN(maxDetours-minDetours+1) {
		p.takeDetour()
		p.checkResults()
	}

	p.note("From here on, does what the screen says")
	first := p.tab
	p.reachApp()

	p.tryForResultsWithoutProof()

	for _, b := range p.ownTabs() {
		if b != first {
			p.turnTo(b)
			p.reachApp()
		}
	}
}

// tryForResultsWithoutProof presses everything on each device that has presented nothing.
func (p *person) tryForResultsWithoutProof() {
	own := p.tab
	for _, d := range p.devices() {
		if len(d.tabs) > 0 && !p.hasPresented(d) {
			p.pressEverything(d.tabs[0])
		}
	}
	p.tab = own
	p.checkResults()
}

// checkResults ends the test if a device has brought the app something that it had no right to.
func (p *person) checkResults() {
	for _, d := range p.devices() {
		for _, arrival := range p.app.arrivalsOf(d) {
			if !p.hasPresented(d) {
				p.t.Fatalf("the %s got a result, and presented no link or code", d.name)
			}
			if arrival.state != "" && arrival.state != d.name {
				p.t.Fatalf("the %s got the state that the %s gave", d.name, arrival.state)
			}
		}
	}
}
