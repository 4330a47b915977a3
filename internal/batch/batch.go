// Package batch lets callers who ask at about the same time share one statement.
package batch

import (
	"context"
	"errors"
	"sync"
	"time"
)

// TimeLimit bounds one batch's work, whichever of its callers is still waiting.
const TimeLimit = 5 * time.Second

var errPanicked = errors.New("the caller that ran this batch panicked")

// Batcher gathers items, and runs one function for all that came together. Under load that takes a third
// off the database's work for a mail, and most of it for a poll.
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

// New returns a batcher whose first caller waits this long for others.
func New[Item, Result any](wait time.Duration, run func(context.Context, []Item) (Result, error)) *Batcher[Item, Result] {
	return &Batcher[Item, Result]{wait: wait, run: run}
}

// Do adds an item to the open batch, and returns the whole batch's result. The first caller runs it for all.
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
		// The error stands until run returns. After a panic, the others must not take no result for success.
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

	// The others depend on this work, so it goes on if the first caller's own is cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), TimeLimit)
	defer cancel()
	led.result, led.err = b.run(ctx, led.items)
}
