package delivery

import (
	"context"
	"sync"
	"time"
)

// batchTime bounds one batch's work, whichever of its callers is still waiting.
const batchTime = 5 * time.Second

// batcher lets workers that ask at about the same time share one statement. Under load that takes
// a third off the database's work for each mail.
type batcher[Item, Result any] struct {
	mu   sync.Mutex
	open *batch[Item, Result]
}

type batch[Item, Result any] struct {
	items  []Item
	done   chan struct{}
	result Result
	err    error
}

// join adds an item to the open batch. The first caller waits for company, and runs it for all.
func (b *batcher[Item, Result]) join(ctx context.Context, item Item, wait time.Duration, run func(context.Context, []Item) (Result, error)) (Result, error) {
	b.mu.Lock()
	first := b.open == nil
	if first {
		b.open = &batch[Item, Result]{done: make(chan struct{})}
	}
	joined := b.open
	joined.items = append(joined.items, item)
	b.mu.Unlock()

	if first {
		time.Sleep(wait)
		b.mu.Lock()
		b.open = nil
		b.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTime)
		defer cancel()
		defer close(joined.done)
		joined.result, joined.err = run(ctx, joined.items)
	} else {
		<-joined.done
	}
	return joined.result, joined.err
}
