// Package batch lets callers who arrive at about the same time share one statement (Batcher) or one transaction (GroupCommit).
package batch

import (
	"context"
	"errors"
	"sync"
	"time"
)

// TimeLimit is how long a batch may run when no caller's deadline applies to it.
const TimeLimit = 5 * time.Second

var errPanicked = errors.New("the caller that ran this batch panicked")

// Batcher gathers the items that arrive within a short wait, and runs one function for all of them. Under load,
// that saves a third of the database's work for a mail, and most of the work for a poll.
type Batcher[Item, Result any] struct {
	// wait is how long the first caller waits for others to join.
	wait time.Duration
	run  func(context.Context, []Item) (Result, error)

	mu   sync.Mutex
	open *batch[Item, Result]
}

type batch[Item, Result any] struct {
	items  []Item
	done   chan struct{}
	result Result
	err    error
}

// New returns a Batcher. The first caller of each batch waits for the given time, and then calls run with the items of all who joined.
func New[Item, Result any](wait time.Duration, run func(context.Context, []Item) (Result, error)) *Batcher[Item, Result] {
	return &Batcher[Item, Result]{wait: wait, run: run}
}

// Do adds an item to the open batch, and returns the whole batch's result. The batch runs in the goroutine of its first caller.
func (b *Batcher[Item, Result]) Do(ctx context.Context, item Item) (Result, error) {
	joined, isFirst := b.join(item)
	if isFirst {
		b.lead(ctx, joined)
	}
	<-joined.done
	return joined.result, joined.err
}

func (b *Batcher[Item, Result]) join(item Item) (joined *batch[Item, Result], isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFirst = b.open == nil
	if isFirst {
		// The result of run replaces errPanicked. If run panics, the other callers get this error, and not an empty success.
		b.open = &batch[Item, Result]{done: make(chan struct{}), err: errPanicked}
	}
	b.open.items = append(b.open.items, item)
	return b.open, isFirst
}

func (b *Batcher[Item, Result]) lead(ctx context.Context, led *batch[Item, Result]) {
	defer close(led.done)
	time.Sleep(b.wait)
	b.mu.Lock()
	b.open = nil
	b.mu.Unlock()

	// The other callers depend on this work, so it continues even if the first caller's context is cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), TimeLimit)
	defer cancel()
	led.result, led.err = b.run(ctx, led.items)
}
