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
	// maxConnections is the limit for each listener. A connection holds up to about 70 KiB in buffers and stack.
	maxConnections = 2048
	// connectionGrace is how long an idle connection is safe from being dropped, so that a burst of new clients is served.
	connectionGrace = time.Second
	// maxBodies limits the total bytes of large bodies from callers with no API key. At the limit, the oldest unfinished
	// body is dropped at once.
	maxBodies = 16 << 20
	// lingerTime is how long Close keeps reading from a client that was refused while it was still sending.
	lingerTime = time.Second
)

// Serve answers requests until the app is shut down. An app made by New must be served through this function, because its
// middleware expects this package's connection type.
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

// Accept returns the next connection once there is capacity for it. Meanwhile, later clients wait in the kernel's queue.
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
	// hasUnread is true if the client was answered before it had sent its whole request.
	hasUnread atomic.Bool
}

func connectionOf(c *fiber.Ctx) *connection { return c.Context().Conn().(*connection) }

// Close closes the connection, after discarding whatever a refused client is still sending. Closing a socket with unread
// bytes resets the connection, and the client would then see a network error instead of our response.
func (conn *connection) Close() error {
	defer conn.share.release()
	if tcp, ok := conn.Conn.(*net.TCPConn); ok && conn.hasUnread.Load() {
		_ = tcp.CloseWrite()
		_ = tcp.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, tcp, 4*largestBody)
	}
	return conn.Conn.Close()
}

// holdConnection is middleware that protects a connection from being dropped while its request is being handled.
func holdConnection(c *fiber.Ctx) error {
	conn := connectionOf(c)
	conn.share.markWorking()
	defer conn.share.markWaiting()
	err := c.Next()
	// A client that sends request after request could hold a connection forever. So once half of the connections are in
	// use, only callers with an API key get keep-alive.
	if !hasKey(c) && conn.listener.connections.isHalfUsed() {
		c.Context().SetConnectionClose()
	}
	return err
}

// AcceptKey records that the request has a valid API key, which exempts it from the limits on anonymous clients,
// and lets it continue its caller's trace.
func AcceptKey(c *fiber.Ctx) {
	c.Locals(hasKeyLocal, true)
	joinCallersTrace(c)
}

func hasKey(c *fiber.Ctx) bool { return c.Locals(hasKeyLocal) != nil }

// WhileConnected is like WithTimeout, but the context is also cancelled when the client disconnects. Use it for work
// whose only purpose is the response.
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

// clientHasLeft reports whether the client has closed the connection. It peeks at the socket, because fasthttp does not
// read from the socket while a handler runs.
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
	_ = raw.Control(func(fd uintptr) { // not called if the socket is closed, so isOpen stays false
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		isOpen = n > 0 || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR)
	})
	return !isOpen
}

// retryPause is how often acquire tries again while the capacity is used up.
const retryPause = 50 * time.Millisecond

// capacity limits a resource that all clients share, such as connections or memory for bodies. With a plain limit, an
// attacker who filled it would lock everyone else out. So at the limit, the client that has kept us waiting longest is
// dropped.
type capacity struct {
	size int
	// grace is how long we wait for a client before it may be dropped.
	grace time.Duration

	mu   sync.Mutex
	used int
	// waiting lists the shares whose client we are waiting for, with the longest wait first.
	waiting list.List
}

// share is the part of a capacity that one client holds.
type share struct {
	of   *capacity
	size int
	// drop takes the resource away from the client, for example by closing its connection.
	drop func()

	// inWaiting is this share's element of capacity.waiting. It is nil while the client's request is being handled.
	inWaiting    *list.Element
	waitingSince time.Time
	released     bool
}

// acquire reserves size units of the resource for one client, and blocks until they are free or ctx ends. Until markWorking is
// called, the returned share may be taken away, by calling drop, to make room for another client.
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

// markWorking records that the client's request is being handled. Meanwhile, the client can't be dropped to make room for another.
func (s *share) markWorking() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.removeFromWaiting(s)
}

// markWaiting records that we are waiting for the client again, so after the grace period it may be dropped to make room for another.
func (s *share) markWaiting() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.addToWaiting(s)
}

// release frees the client's share of the limited resource. It does nothing if the share was already released or dropped.
func (s *share) release() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.of.remove(s)
}

// The methods below must be called with the capacity's lock held.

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
