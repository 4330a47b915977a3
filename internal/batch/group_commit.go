package batch

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// maxWait is the longest that a batch gathers requests. It then starts anyway, so a slow batch blocks no other.
	maxWait = 10 * time.Millisecond
	// maxSize bounds the number of locks that one transaction holds.
	maxSize = 16
)

// GroupCommit lets concurrent requests share a transaction. A batch starts as soon as it has as many requests as are
// already running. So on an idle node a request runs at once, with no fixed wait as in a Batcher, and batches grow with the load.
type GroupCommit[Request, Result any] struct {
	run func(context.Context, []*Call[Request, Result]) error
	// runningSets has the slots of the batches that DoAll runs.
	runningSets chan struct{}

	mu sync.Mutex
	// open is the batch that is gathering requests, or nil.
	open *group[Request, Result]
	// running is the number of requests in the batches that have started and not yet finished.
	running int
}

// Call is one request in a batch.
type Call[Request, Result any] struct {
	Request Request

	ctx        context.Context //nolint:containedctx // a batch must know the deadline of each of its requests
	isAnswered bool
	result     Result
	err        error
}

// Answer sets the result and the error that Do returns for this call.
func (c *Call[Request, Result]) Answer(result Result, err error) {
	c.isAnswered, c.result, c.err = true, result, err
}

type group[Request, Result any] struct {
	calls []*Call[Request, Result]
	// ready gets a value when the batch is large enough to start, and done is closed when it has run.
	ready, done chan struct{}
}

// NewGroupCommit takes the function that runs a batch. In a batch of several calls, that function may leave any
// call unanswered, or fail. Each unanswered call is then run again as a batch of one, so one request's failure
// does not fail the others. In a batch of one, the function must answer the call or return an error.
func NewGroupCommit[Request, Result any](run func(context.Context, []*Call[Request, Result]) error) *GroupCommit[Request, Result] {
	return &GroupCommit[Request, Result]{run: run, runningSets: make(chan struct{}, concurrentSetBatches)}
}

// Do runs a request in the next batch, and returns its result. It returns when ctx ends, even if a shared batch is still running.
func (g *GroupCommit[Request, Result]) Do(ctx context.Context, request Request) (Result, error) {
	call := &Call[Request, Result]{Request: request, ctx: ctx}
	joined, isFirst := g.join(call)
	if isFirst {
		g.gather(joined)
		if len(joined.calls) == 1 {
			defer g.finish(joined)
			return g.runAlone(ctx, call)
		}
		go func() {
			defer g.finish(joined)
			g.runShared(ctx, joined.calls)
		}()
	}

	select {
	case <-joined.done:
	case <-ctx.Done():
		var none Result
		return none, fmt.Errorf("wait for the requests that came at the same time: %w", ctx.Err())
	}
	if !call.isAnswered {
		return g.runAlone(ctx, call)
	}
	return call.result, call.err
}

func (g *GroupCommit[Request, Result]) join(call *Call[Request, Result]) (joined *group[Request, Result], isFirst bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	isFirst = g.open == nil || len(g.open.calls) == maxSize
	if isFirst {
		g.open = &group[Request, Result]{ready: make(chan struct{}, 1), done: make(chan struct{})}
	}
	joined = g.open
	joined.calls = append(joined.calls, call)
	g.signalIfReady()
	return joined, isFirst
}

// gather waits until a batch is ready to start, or for maxWait, and then closes it to further calls.
func (g *GroupCommit[Request, Result]) gather(led *group[Request, Result]) {
	select {
	case <-led.ready:
	case <-time.After(maxWait):
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	// Requests come in bursts, so other goroutines are often about to join. Let them run for as long as the batch grows.
	// That makes batches about half as large again, and costs nothing when no other goroutine is runnable.
	for size := 0; size < len(led.calls); {
		size = len(led.calls)
		g.mu.Unlock()
		runtime.Gosched()
		g.mu.Lock()
	}
	g.running += len(led.calls)
	if g.open == led {
		g.open = nil
	}
}

// finish wakes a batch's other callers. With fewer requests running, the open batch may now be large enough to start.
func (g *GroupCommit[Request, Result]) finish(led *group[Request, Result]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running -= len(led.calls)
	g.signalIfReady()
	close(led.done)
}

// signalIfReady wakes the open batch's first caller if the batch is full, or has as many requests as are running.
// The caller must hold g.mu.
func (g *GroupCommit[Request, Result]) signalIfReady() {
	if g.open == nil || len(g.open.calls) < min(g.running, maxSize) {
		return
	}
	select {
	case g.open.ready <- struct{}{}:
	default: // it has been woken already
	}
}

func (g *GroupCommit[Request, Result]) runAlone(ctx context.Context, call *Call[Request, Result]) (Result, error) {
	if err := g.run(ctx, []*Call[Request, Result]{call}); err != nil {
		var none Result
		return none, err
	}
	return call.result, call.err
}

// runShared runs a batch under the latest of its requests' deadlines, so that one request's early deadline does not fail the others.
func (g *GroupCommit[Request, Result]) runShared(ctx context.Context, calls []*Call[Request, Result]) {
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), lastDeadline(calls))
	defer cancel()
	defer func() {
		// After a panic, each unanswered call is run alone. The faulty call panics again in its own request, where the server recovers.
		if cause := recover(); cause != nil {
			slog.ErrorContext(ctx, "a batch of requests panicked", "cause", cause)
		}
	}()

	waiting := slices.DeleteFunc(slices.Clone(calls), func(call *Call[Request, Result]) bool { return call.ctx.Err() != nil })
	if len(waiting) == 0 {
		return
	}
	if err := g.run(ctx, waiting); err != nil {
		slog.InfoContext(ctx, "a batch failed, so its requests are run one by one", "error", err)
	}
}

func lastDeadline[Request, Result any](calls []*Call[Request, Result]) (last time.Time) {
	for _, call := range calls {
		deadline, hasDeadline := call.ctx.Deadline()
		if !hasDeadline {
			deadline = time.Now().Add(TimeLimit)
		}
		if deadline.After(last) {
			last = deadline
		}
	}
	return last
}
