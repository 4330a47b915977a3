package batch

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// lanes is how many groups are worked on at once before more callers gather. With two, one is at the
	// database while the other is answered.
	lanes = 2
	// patience is the longest that a group waits for a lane, so that a slow group holds nobody up.
	patience = 5 * time.Millisecond
	// maxGroup bounds the locks of one transaction, and the sizes of statement that a connection prepares.
	maxGroup = 16
)

// Rush lets requests that could each be served alone share the work while there are many. Unlike a Batcher,
// it makes nobody wait while there is little to do: requests gather only while earlier ones are being served.
type Rush[Request, Result any] struct {
	alone    func(context.Context, Request) (Result, error)
	together func(context.Context, []*Call[Request, Result]) error
	lanes    chan struct{}

	mu   sync.Mutex
	open *group[Request, Result]
}

// Call is one request in a group.
type Call[Request, Result any] struct {
	Request Request

	isAnswered bool
	result     Result
	err        error
}

// Answer ends the call. One that gets no answer from its group goes on alone.
func (c *Call[Request, Result]) Answer(result Result, err error) {
	c.isAnswered, c.result, c.err = true, result, err
}

type group[Request, Result any] struct {
	calls []*Call[Request, Result]
	done  chan struct{}
}

// NewRush takes the two ways to serve. together answers the calls that it can, under the context of the first.
func NewRush[Request, Result any](
	alone func(context.Context, Request) (Result, error),
	together func(context.Context, []*Call[Request, Result]) error,
) *Rush[Request, Result] {
	return &Rush[Request, Result]{alone: alone, together: together, lanes: make(chan struct{}, lanes)}
}

// Do serves a request in one way or the other.
func (r *Rush[Request, Result]) Do(ctx context.Context, request Request) (Result, error) {
	call := &Call[Request, Result]{Request: request}
	joined, isFirst := r.join(call)
	if isFirst {
		r.lead(ctx, joined)
	} else if err := joined.await(ctx); err != nil {
		var none Result
		return none, err
	}
	if !call.isAnswered {
		return r.alone(ctx, request)
	}
	return call.result, call.err
}

// await ends at the caller's own deadline, which may be earlier than that of the group's first.
func (g *group[Request, Result]) await(ctx context.Context) error {
	select {
	case <-g.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for the requests that came at the same time: %w", ctx.Err())
	}
}

func (r *Rush[Request, Result]) join(call *Call[Request, Result]) (joined *group[Request, Result], isFirst bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isFirst = r.open == nil || len(r.open.calls) == maxGroup
	if isFirst {
		r.open = &group[Request, Result]{done: make(chan struct{})}
	}
	r.open.calls = append(r.open.calls, call)
	return r.open, isFirst
}

func (r *Rush[Request, Result]) lead(ctx context.Context, led *group[Request, Result]) {
	defer close(led.done)
	select {
	case r.lanes <- struct{}{}:
		defer func() { <-r.lanes }()
	case <-time.After(patience):
	}
	r.mu.Lock()
	if r.open == led {
		r.open = nil
	}
	r.mu.Unlock()

	if len(led.calls) == 1 {
		// It keeps the lane meanwhile, or nobody would ever gather.
		led.calls[0].Answer(r.alone(ctx, led.calls[0].Request))
	} else if err := r.together(ctx, led.calls); err != nil {
		slog.InfoContext(ctx, "a group of requests goes on one by one", "error", err)
	}
}
