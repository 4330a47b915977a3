package web

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// retryPause is how often a new client tries again while the capacity is used up.
const retryPause = 50 * time.Millisecond

// capacity bounds something that clients hold together, such as connections or the bytes of bodies. A plain limit
// would let whoever fills it lock everyone out. So when it is used up, the client that we have waited for longest is dropped.
type capacity struct {
	size int
	// grace is how long we wait for a client before it may be dropped.
	grace time.Duration

	mu   sync.Mutex
	used int
	// waiting has the shares whose client we are waiting for, the longest first.
	waiting list.List
}

// share is what one client holds of a capacity.
type share struct {
	of   *capacity
	size int
	// drop makes the client give up what the share stands for.
	drop func()

	// inWaiting is nil while we work for the client.
	inWaiting    *list.Element
	waitingSince time.Time
	released     bool
}

// acquire returns a share whose client we are waiting for. It fails only if ctx ends first.
func (c *capacity) acquire(ctx context.Context, size int, drop func()) (*share, error) {
	s := &share{of: c, size: size, drop: drop}
	for !c.tryToAdd(s) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
	return s, nil
}

func (c *capacity) tryToAdd(s *share) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.used+s.size > c.size {
		if c.waiting.Len() == 0 {
			return false
		}
		slowest := c.waiting.Front().Value.(*share)
		if time.Since(slowest.waitingSince) < c.grace {
			return false
		}
		slowest.drop()
		c.remove(slowest)
	}
	c.used += s.size
	c.addToWaiting(s)
	return true
}

func (c *capacity) isHalfUsed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used >= c.size/2
}

// markWorking says that we are working for the client, who can't be dropped meanwhile.
func (s *share) markWorking() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.removeFromWaiting(s)
}

// markWaiting says that we are waiting for the client again.
func (s *share) markWaiting() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.addToWaiting(s)
}

// release may also be called for a share that was dropped.
func (s *share) release() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.remove(s)
}

// The rest is called with the capacity's lock held.

func (c *capacity) addToWaiting(s *share) {
	if s.inWaiting == nil && !s.released {
		s.waitingSince = time.Now()
		s.inWaiting = c.waiting.PushBack(s)
	}
}

func (c *capacity) removeFromWaiting(s *share) {
	if s.inWaiting != nil {
		c.waiting.Remove(s.inWaiting)
		s.inWaiting = nil
	}
}

func (c *capacity) remove(s *share) {
	if !s.released {
		c.removeFromWaiting(s)
		c.used -= s.size
		s.released = true
	}
}
