package web

import (
	"context"
	"errors"
	"io"
	"net"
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
