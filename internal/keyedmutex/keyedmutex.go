// Package keyedmutex lets one caller at a time work on a thing, while the others wait in memory.
//
// It decides nothing: other nodes don't see it, and the database's locks still do that. But a request that
// waits for a lock holds a connection, so a crowd on one person would hold them all. Here it holds one.
package keyedmutex

import (
	"context"
	"fmt"
	"sync"
)

// Mutex has a line for each name that someone is waiting for. The zero value is ready to use.
type Mutex struct {
	mu     sync.Mutex
	byName map[string]*line
}

type line struct {
	// taken is full during a turn. A channel serves its waiters in the order that they came.
	taken chan struct{}
	// callers counts the one whose turn it is, and those who wait.
	callers int
}

// Wait returns once it is the caller's turn at each name. The caller must then call done.
// Callers who give several names must give them in the same order.
func (l *Mutex) Wait(ctx context.Context, names ...string) (done func(), err error) {
	for i, name := range names {
		if err := l.take(ctx, name); err != nil {
			l.giveBack(names[:i])
			return nil, fmt.Errorf("wait behind other requests of the same kind: %w", err)
		}
	}
	return func() { l.giveBack(names) }, nil
}

func (l *Mutex) take(ctx context.Context, name string) error {
	select {
	case l.join(name).taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		l.leave(name)
		return ctx.Err()
	}
}

func (l *Mutex) giveBack(names []string) {
	for _, name := range names {
		<-l.leave(name).taken
	}
}

func (l *Mutex) join(name string) *line {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string]*line{}
	}
	if l.byName[name] == nil {
		l.byName[name] = &line{taken: make(chan struct{}, 1)}
	}
	l.byName[name].callers++
	return l.byName[name]
}

func (l *Mutex) leave(name string) *line {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.byName[name]
	left.callers--
	if left.callers == 0 {
		delete(l.byName, name)
	}
	return left
}
