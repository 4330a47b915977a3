package web

import (
	"container/list"
	"context"
	"io"
	"sync"
	"time"
)

const (
	// patience is how long a client may keep us waiting before it can lose its place to a newcomer.
	// It applies only while the room is full.
	patience = time.Second
	// lookAgainAfter is how often a newcomer to a full room tries again.
	lookAgainAfter = 50 * time.Millisecond
)

// room bounds something that clients hold together, such as connections or the bytes of bodies. A plain limit
// would let whoever fills it lock everyone out. So a full room hangs up on the client that has kept us waiting longest.
type room struct {
	size int

	mu   sync.Mutex
	used int
	// waitedFor has the places whose client we are waiting for, the longest first.
	waitedFor list.List
}

// place is one client's share of a room.
type place struct {
	room   *room
	size   int
	socket io.Closer

	// inLine is nil while we work for the client.
	inLine *list.Element
	since  time.Time
	left   bool
}

// enter returns a place at which we wait for the client. It fails only if ctx ends first.
func (r *room) enter(ctx context.Context, socket io.Closer, size int) (*place, error) {
	p := &place{room: r, size: size, socket: socket}
	for !r.admit(p) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lookAgainAfter):
		}
	}
	return p, nil
}

func (r *room) admit(p *place) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.used+p.size > r.size {
		first := r.waitedFor.Front()
		if first == nil || time.Since(first.Value.(*place).since) < patience {
			return false
		}
		slowest := first.Value.(*place)
		_ = slowest.socket.Close()
		r.remove(slowest)
	}
	r.used += p.size
	r.addToLine(p)
	return true
}

func (r *room) isHalfFull() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.used >= r.size/2
}

// keep says that we are working for the client, who can't lose the place meanwhile.
func (p *place) keep() {
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	p.room.takeFromLine(p)
}

// awaitClient says that it is the client's turn again.
func (p *place) awaitClient() {
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	p.room.addToLine(p)
}

// leave may be called for a place that was already lost.
func (p *place) leave() {
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	p.room.remove(p)
}

// The rest is called with the room's lock held.

func (r *room) addToLine(p *place) {
	if p.inLine == nil && !p.left {
		p.since = time.Now()
		p.inLine = r.waitedFor.PushBack(p)
	}
}

func (r *room) takeFromLine(p *place) {
	if p.inLine != nil {
		r.waitedFor.Remove(p.inLine)
		p.inLine = nil
	}
}

func (r *room) remove(p *place) {
	if !p.left {
		r.takeFromLine(p)
		r.used -= p.size
		p.left = true
	}
}
