package delivery

import (
	"context"
	"errors"
	"sync"
	"time"
)

// batchTime bounds one batch's work, whichever of its callers is still waiting.
const batchTime = 5 * time.Second

var errBatchPanicked = errors.New("the worker that ran this batch panicked")

// batcher lets workers that ask at about the same time share one statement. Under load that takes
// a third off the database's work for each mail.
type batcher[Item, Result any] struct {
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

func newBatcher[Item, Result any](wait time.Duration, run func(context.Context, []Item) (Result, error)) *batcher[Item, Result] {
	return &batcher[Item, Result]{wait: wait, run: run}
}

// do adds an item to the open batch, and returns the whole batch's result. The first caller runs it for all.
func (b *batcher[Item, Result]) do(ctx context.Context, item Item) (Result, error) {
	joined, isFirst := b.join(item)
	if isFirst {
		b.lead(ctx, joined)
	}
	<-joined.done
	return joined.result, joined.err
}

func (b *batcher[Item, Result]) join(item Item) (joined *batch[Item, Result], isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFirst = b.open == nil
	if isFirst {
		// The error stands until run returns. After a panic, the others must not take no result for success.
		b.open = &batch[Item, Result]{done: make(chan struct{}), err: errBatchPanicked}
	}
	b.open.items = append(b.open.items, item)
	return b.open, isFirst
}

func (b *batcher[Item, Result]) lead(ctx context.Context, led *batch[Item, Result]) {
	defer close(led.done)
	time.Sleep(b.wait)
	b.mu.Lock()
	b.open = nil
	b.mu.Unlock()

	// The others depend on this work, so it goes on if the first caller's job is cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTime)
	defer cancel()
	led.result, led.err = b.run(ctx, led.items)
}
