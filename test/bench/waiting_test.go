//go:build bench

package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	waitingSignups = 5000
	// The targets, beside 5,000 tabs that each ask every two seconds.
	targetMailMilliseconds = 100
	targetMiB              = 256
	targetAnswered         = 0.99
)

// waiter is one signup's browser, with the path of its waiting page.
type waiter struct {
	browser
	page string
}

func everyTwoSeconds(time.Duration) time.Duration { return 2 * time.Second }

// asTheScriptDoes restates pauseAfter in static/pages.js.
func asTheScriptDoes(age time.Duration) time.Duration {
	if age < 2*time.Minute {
		return 2 * time.Second
	}
	return min(age/20, time.Minute)
}

// BenchmarkWaiting measures a new person's wait for their mail, beside a crowd of waiting pages.
func BenchmarkWaiting(b *testing.B) {
	eachBinary(b, func(b *testing.B, binary string, isOurs bool) {
		r := newRig(b, Install(b, binary, OwnServer(b).Empty(b), behindProxy), 0)
		waiters := make([]waiter, waitingSignups)
		drive(len(waiters), func(i int) {
			br := r.browser(i)
			page := br.must(b, http.StatusSeeOther, "POST", "/signup", signupForm(fmt.Sprint("waiting", i)))
			br.close()
			waiters[i] = waiter{browser: *br, page: page}
		})
		r.sink.await(b, len(waiters))
		r.Settle()

		mail, answered := r.besideTabs(waiters, 5000, everyTwoSeconds)
		if !isOurs {
			return
		}
		if mail > targetMailMilliseconds || r.PeakRSS() > targetMiB || answered < targetAnswered {
			b.Errorf("the targets are %d ms, %d MiB and %v of the polls answered", targetMailMilliseconds, targetMiB, targetAnswered)
		}
		r.besideTabs(waiters, 20_000, asTheScriptDoes)
	})
}

// besideTabs returns the median milliseconds from a signup to its mail, and the share of polls that got their answer.
// The tabs were opened at any time in the last ten minutes, and all are in view.
func (r rig) besideTabs(waiters []waiter, tabs int, pauseAt func(age time.Duration) time.Duration) (mail, answered float64) {
	ctx, closeTabs := context.WithCancel(r.b.Context())
	var open sync.WaitGroup
	var polls, answers atomic.Int64
	for i := range tabs {
		open.Go(func() {
			tab, opened := waiters[i%len(waiters)], time.Now().Add(-rand.N(10*time.Minute))
			defer tab.close()
			next := time.After(rand.N(pauseAt(time.Since(opened))))
			for {
				select {
				case <-ctx.Done():
					return
				case <-next:
				}
				next = time.After(pauseAt(time.Since(opened)))
				if status, _ := tab.send("GET", tab.page+"/status", ""); status == http.StatusOK {
					answers.Add(1)
				}
				polls.Add(1)
			}
		})
	}
	began := time.Now()
	time.Sleep(5 * time.Second)

	var took []float64
	for i := 0; time.Since(began) < 35*time.Second; i++ {
		took = append(took, r.timeSignup(tabs+i))
		time.Sleep(200 * time.Millisecond)
	}
	closeTabs()
	open.Wait()
	answered = float64(answers.Load()) / float64(polls.Load())
	fmt.Printf("\n%s, %d tabs: %.0f polls a second, %.1f%% answered; signup to mail p50 %.0f ms, p99 %.0f ms of %d; peak RSS %.0f MiB\n",
		r.b.Name(), tabs, float64(polls.Load())/time.Since(began).Seconds(), 100*answered, median(took), quantile(took, 0.99), len(took), r.PeakRSS())
	return median(took), answered
}

// timeSignup presses again after a 503, as the person would.
func (r rig) timeSignup(n int) float64 {
	br, began := r.browser(1<<20+n), time.Now()
	defer br.close()
	Eventually(r.b, "a signup to be taken", func() bool {
		status, _ := br.send("POST", "/signup", signupForm(fmt.Sprint("new", n)))
		return status == http.StatusSeeOther
	})
	return r.sink.await(r.b, 1).Sub(began).Seconds() * 1000
}
