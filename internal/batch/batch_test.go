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

// The tests run on synctest's clock, which moves only when every goroutine waits.
const wait = time.Second

type outcome struct {
	items    []int
	err      error
	panicked bool
}

// callApart calls the batcher once for each delay, that long after the start, with the call's index as its item.
func callApart(ctx context.Context, b *Batcher[int, []int], delays ...time.Duration) []outcome {
	outcomes := make([]outcome, len(delays))
	var calls sync.WaitGroup
	for i, delay := range delays {
		calls.Go(func() {
			defer func() { outcomes[i].panicked = recover() != nil }()
			time.Sleep(delay)
			outcomes[i].items, outcomes[i].err = b.Do(ctx, i)
		})
	}
	calls.Wait()
	return outcomes
}

func TestCallersWithinTheWaitShareARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(wait, func(_ context.Context, items []int) ([]int, error) {
			time.Sleep(wait) // so the third caller comes while the first batch runs
			return items, nil
		})
		want := [][]int{{0, 1}, {0, 1}, {2}}
		for i, got := range callApart(t.Context(), b, 0, wait/2, wait*3/2) {
			if got.err != nil || !slices.Equal(got.items, want[i]) {
				t.Errorf("caller %d got %v, %v; want %v", i, got.items, got.err, want[i])
			}
		}
	})
}

func TestEveryCallerGetsTheBatchsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(wait, func(ctx context.Context, _ []int) ([]int, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
		for i, got := range callApart(t.Context(), b, 0, wait/2) {
			if !errors.Is(got.err, context.DeadlineExceeded) {
				t.Errorf("caller %d got %v from a run that hung", i, got.err)
			}
		}
	})
}

func TestPanicInABatchIsNoSuccessForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(wait, func(_ context.Context, items []int) ([]int, error) {
			if len(items) > 1 {
				panic("a fault")
			}
			return items, nil
		})
		got := callApart(t.Context(), b, 0, wait/2, 2*wait)
		if !got[0].panicked || got[1].err == nil {
			t.Errorf("the first caller got %+v, and the second %+v", got[0], got[1])
		}
		if got[2].err != nil || len(got[2].items) != 1 {
			t.Errorf("the next batch gave %+v", got[2])
		}
	})
}

func TestBatchOutlivesItsFirstCallersContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		b := New(wait, func(ctx context.Context, items []int) ([]int, error) { return items, ctx.Err() })
		if got := callApart(cancelled, b, 0)[0]; got.err != nil {
			t.Errorf("the run was cancelled: %v", got.err)
		}
	})
}
