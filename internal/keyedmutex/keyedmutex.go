// Package keyedmutex has a mutex for each key, so that callers who work on the same thing wait in memory.
//
// It saves connections, and is not needed for correctness: other nodes don't see it, so the database's locks still decide.
// A request that waits for a database lock holds a connection, so many requests for one person would use up the pool.
// If they lock this mutex first, they hold only one connection between them.
package keyedmutex

import (
	"context"
	"fmt"
	"sync"
)

// Mutex is a set of locks, one for each key that a caller holds or waits for. The zero value is ready to use.
type Mutex struct {
	mu    sync.Mutex
	byKey map[string]*keyLock
}

type keyLock struct {
	// held is full while the key is locked. A channel serves its waiters in the order that they came.
	held chan struct{}
	// callers counts the holder and the waiters. The key leaves the map when the count reaches 0.
	callers int
}

// Lock waits until it has locked every key, and the caller must then call unlock. If ctx ends first, Lock returns an
// error and holds no key. Callers who lock several keys must list them in the same order, or they may deadlock.
func (m *Mutex) Lock(ctx context.Context, keys ...string) (unlock func(), err error) {
	for i, key := range keys {
		if err := m.lock(ctx, key); err != nil {
			m.unlock(keys[:i])
			return nil, fmt.Errorf("wait behind other requests of the same kind: %w", err)
		}
	}
	return func() { m.unlock(keys) }, nil
}

func (m *Mutex) lock(ctx context.Context, key string) error {
	select {
	case m.addCaller(key).held <- struct{}{}:
		return nil
	case <-ctx.Done():
		m.removeCaller(key)
		return ctx.Err()
	}
}

func (m *Mutex) unlock(keys []string) {
	for _, key := range keys {
		<-m.removeCaller(key).held
	}
}

func (m *Mutex) addCaller(key string) *keyLock {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[string]*keyLock{}
	}
	if m.byKey[key] == nil {
		m.byKey[key] = &keyLock{held: make(chan struct{}, 1)}
	}
	m.byKey[key].callers++
	return m.byKey[key]
}

func (m *Mutex) removeCaller(key string) *keyLock {
	m.mu.Lock()
	defer m.mu.Unlock()
	lock := m.byKey[key]
	lock.callers--
	if lock.callers == 0 {
		delete(m.byKey, key)
	}
	return lock
}
