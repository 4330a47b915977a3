package batch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

// serveBehindFullLanes makes n requests at once while every lane is stuck. Alone, a request's result is itself.
func serveBehindFullLanes(t *testing.T, n int, together func([]*Call[int, int]) error) []int {
	const stuck = -1
	entered, release := make(chan struct{}), make(chan struct{})
	alone := func(_ context.Context, request int) (int, error) {
		if request == stuck {
			entered <- struct{}{}
			<-release
		}
		return request, nil
	}
	rush := NewRush(alone, func(_ context.Context, calls []*Call[int, int]) error { return together(calls) })
	defer close(release)
	for range lanes {
		go func() { _, _ = rush.Do(t.Context(), stuck) }()
		<-entered
	}

	results := make([]int, n)
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() { results[i], _ = rush.Do(t.Context(), i) })
	}
	callers.Wait()
	return results
}

func TestEachRequestOfARushGetsItsOwnAnswer(t *testing.T) {
	const shared = 1_000_000
	var largest atomic.Int32
	results := serveBehindFullLanes(t, 1000, func(calls []*Call[int, int]) error {
		if size := int32(len(calls)); size > largest.Load() {
			largest.Store(size)
		}
		for _, call := range calls {
			if call.Request%2 == 0 {
				call.Answer(shared+call.Request, nil)
			}
		}
		return errors.New("the odd ones were left")
	})
	for i, result := range results {
		if result%shared != i || i%2 == 1 && result != i {
			t.Errorf("request %d got %d", i, result)
		}
	}
	if size := largest.Load(); size < 2 || size > maxGroup {
		t.Errorf("the largest group had %d requests", size)
	}
}

func TestARequestEndsAtItsOwnDeadlineThoughItsGroupGoesOn(t *testing.T) {
	// A group that somebody has opened, and that never ends.
	rush := NewRush[int, int](nil, nil)
	led, _ := rush.join(&Call[int, int]{})
	expired, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := rush.Do(expired, 1); !errors.Is(err, context.Canceled) || len(led.calls) != 2 {
		t.Errorf("the second of %d requests got %v", len(led.calls), err)
	}
}
