package batch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type intCall = Call[int, int]

// busyGroupCommit is already running a full batch, so new requests gather until they fill one too, or for maxWait.
// In a batch of one, a request's result is the request itself.
func busyGroupCommit(runSeveral func(context.Context, []*intCall) error) *GroupCommit[int, int] {
	g := NewGroupCommit(func(ctx context.Context, calls []*intCall) error {
		if len(calls) > 1 {
			return runSeveral(ctx, calls)
		}
		calls[0].Answer(calls[0].Request, nil)
		return nil
	})
	g.running = maxSize
	return g
}

const fromABatch = 1_000_000

func TestEachRequestOfABatchGetsItsOwnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := busyGroupCommit(func(_ context.Context, calls []*intCall) error {
			if len(calls) != maxSize {
				t.Errorf("a batch had %d requests", len(calls))
			}
			for _, call := range calls {
				if call.Request%2 == 0 {
					call.Answer(fromABatch+call.Request, nil)
				}
			}
			return errors.New("the odd requests were left")
		})

		var callers sync.WaitGroup
		for request := range 10 * maxSize {
			callers.Go(func() {
				want := request
				if request%2 == 0 {
					want += fromABatch
				}
				if result, err := g.Do(t.Context(), request); result != want || err != nil {
					t.Errorf("request %d got %d, %v", request, result, err)
				}
			})
		}
		callers.Wait()
	})
}

func TestBatchStartsOnceItHasAsManyRequestsAsAreRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		release := make(chan struct{})
		g := NewGroupCommit(func(_ context.Context, calls []*intCall) error {
			sizes = append(sizes, len(calls))
			<-release
			for _, call := range calls {
				call.Answer(call.Request, nil)
			}
			return nil
		})
		expectSizes := func(when string, want ...int) {
			synctest.Wait()
			if !slices.Equal(sizes, want) {
				t.Errorf("%s, the batches had %v requests, want %v", when, sizes, want)
			}
		}
		var callers sync.WaitGroup
		arrive := func(requests int) {
			for request := range requests {
				callers.Go(func() { _, _ = g.Do(t.Context(), request) })
				synctest.Wait()
			}
		}

		arrive(3*maxSize + 3)
		expectSizes("at once", 1, 1, 2, 4, 8, maxSize, maxSize)
		time.Sleep(maxWait)
		expectSizes("after the longest wait", 1, 1, 2, 4, 8, maxSize, maxSize, 3)
		sizes = nil
		arrive(5)
		expectSizes("while the others run")
		close(release)
		expectSizes("when the others have finished", 5)
		callers.Wait()
	})
}

func TestOneRequestsDeadlineEndsOnlyThatRequest(t *testing.T) {
	const hasty, work = 0, time.Second
	for _, order := range [][]int{{hasty, 1}, {1, hasty}} {
		synctest.Test(t, func(t *testing.T) {
			g := busyGroupCommit(func(ctx context.Context, calls []*intCall) error {
				time.Sleep(work)
				for _, call := range calls {
					call.Answer(fromABatch, ctx.Err())
				}
				return nil
			})

			soon, cancel := context.WithTimeout(t.Context(), work/2)
			defer cancel()
			began := time.Now()
			var callers sync.WaitGroup
			for _, request := range order {
				callers.Go(func() {
					if request == hasty {
						if _, err := g.Do(soon, request); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) >= work {
							t.Errorf("the hasty request got %v after %v", err, time.Since(began))
						}
					} else if result, err := g.Do(t.Context(), request); result != fromABatch || err != nil {
						t.Errorf("the patient request got %d, %v", result, err)
					}
				})
				synctest.Wait()
			}
			callers.Wait()
		})
	}
}

func TestRequestsOfABatchThatPanicsAreRunAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := busyGroupCommit(func(context.Context, []*intCall) error { panic("a bug") })
		var callers sync.WaitGroup
		for request := range 2 {
			callers.Go(func() {
				if result, err := g.Do(t.Context(), request); result != request || err != nil {
					t.Errorf("request %d got %d, %v", request, result, err)
				}
			})
		}
		callers.Wait()
	})
}
