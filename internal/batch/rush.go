package batch

import (
	"context"
	"sync"
	"time"
)

const (
	// lanes is how many groups are worked on at once before more callers gather. With two, one is at the
	// database while the other is answered.
	lanes = 2
	// patience is the longest that a group waits for a lane, so that a slow group holds nobody up.
	patience = 5 * time.Millisecond
	// maxGroup bounds the locks and the rows of one transaction.
	maxGroup = 32
)

// Rush is a Batcher that makes nobody wait while there is little to do. Callers gather only while earlier ones are being worked on.
type Rush[Item any] struct {
	run   func(context.Context, []Item)
	lanes chan struct{}

	mu   sync.Mutex
	open *group[Item]
}

type group[Item any] struct {
	items []Item
	done  chan struct{}
}

// NewRush takes the work for a group. That leaves each caller's result in their item.
func NewRush[Item any](run func(context.Context, []Item)) *Rush[Item] {
	return &Rush[Item]{run: run, lanes: make(chan struct{}, lanes)}
}

// Do returns once the item's group has been worked on, under the context of its first caller.
func (r *Rush[Item]) Do(ctx context.Context, item Item) {
	joined, isFirst := r.join(item)
	if isFirst {
		r.lead(ctx, joined)
	}
	<-joined.done
}

func (r *Rush[Item]) join(item Item) (joined *group[Item], isFirst bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isFirst = r.open == nil || len(r.open.items) == maxGroup
	if isFirst {
		r.open = &group[Item]{done: make(chan struct{})}
	}
	r.open.items = append(r.open.items, item)
	return r.open, isFirst
}

func (r *Rush[Item]) lead(ctx context.Context, led *group[Item]) {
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
	r.run(ctx, led.items)
}
