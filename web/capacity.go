package web

import (
	"container/list"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofiber/fiber/v2"
)

const (
	// maxConnections is for each listener. One holds up to some 70 KiB in buffers and stack.
	maxConnections = 2048
	// connectionGrace gives a burst of new connections the time to be served, before any counts as slow.
	connectionGrace = time.Second
	// maxBodies is for the large bodies of callers with no API key. They have no grace: the oldest unfinished one goes.
	maxBodies = 16 << 20
	// lingerTime is how long a refused client may go on sending.
	lingerTime = time.Second
)

// Serve answers an app's requests until it is shut down. No app of New works without it.
func Serve(app *fiber.App, sockets net.Listener) error {
	return app.Listener(&listener{
		Listener:    sockets,
		connections: capacity{size: maxConnections, grace: connectionGrace},
		bodies:      capacity{size: maxBodies},
	})
}

type listener struct {
	net.Listener
	connections capacity
	bodies      capacity
}

// Accept waits for capacity. Those who come meanwhile wait in the system's own queue.
func (l *listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	share, err := l.connections.acquire(context.Background(), 1, func() { _ = socket.Close() })
	return &connection{Conn: socket, listener: l, share: share}, err
}

type connection struct {
	net.Conn
	listener *listener
	share    *share
	// hasUnread says that the client was answered before it had sent all.
	hasUnread atomic.Bool
}

func connectionOf(c *fiber.Ctx) *connection { return c.Context().Conn().(*connection) }

// Close first discards what a refused client is still sending. Closing on unread bytes resets the
// connection, and the client would see a network error in place of the reason.
func (conn *connection) Close() error {
	defer conn.share.release()
	if tcp, ok := conn.Conn.(*net.TCPConn); ok && conn.hasUnread.Load() {
		_ = tcp.CloseWrite()
		_ = tcp.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, tcp, 4*maxReport)
	}
	return conn.Conn.Close()
}

// holdConnection keeps a request's connection while we work on it.
func holdConnection(c *fiber.Ctx) error {
	conn := connectionOf(c)
	conn.share.markWorking()
	defer conn.share.markWaiting()
	err := c.Next()
	// Whoever keeps asking would keep a connection for good. In a crowd, only callers with a key may.
	if !hasKey(c) && conn.listener.connections.isHalfUsed() {
		c.Context().SetConnectionClose()
	}
	return err
}

// AcceptKey notes that the request has a good API key, which frees it from the limits on strangers.
func AcceptKey(c *fiber.Ctx) { c.Locals(hasKeyLocal, true) }

func hasKey(c *fiber.Ctx) bool { return c.Locals(hasKeyLocal) != nil }

// WhileConnected is WithTimeout for work that is of use only to this request's reader. It also ends when they leave.
func WhileConnected(c *fiber.Ctx, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := WithTimeout(c, d)
	conn := connectionOf(c)
	go func() {
		defer cancel()
		for ctx.Err() == nil && !conn.clientHasLeft() {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return ctx, cancel
}

// clientHasLeft peeks at the socket, since fasthttp reads nothing while a handler runs.
func (conn *connection) clientHasLeft() bool {
	tcp, ok := conn.Conn.(*net.TCPConn)
	if !ok {
		return false
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return true
	}
	isOpen := false
	_ = raw.Control(func(fd uintptr) { // it doesn't run on a closed socket
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		isOpen = n > 0 || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR)
	})
	return !isOpen
}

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
