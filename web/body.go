package web

// A small body is read with its headers. A larger one stays on the wire until its route asks for it,
// which the route does after its rate limit or its key check. Until then the request seems to have none.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
)

const (
	// MaxBody is far above any form or JSON body of ours.
	MaxBody = 64 << 10
	// maxReport fits SendGrid's largest batch of events, which is 768 kB.
	maxReport = 1 << 20
	// smallBody is what fasthttp reads of any body before a handler runs.
	smallBody = 8 << 10
	// roomWait is how long a stranger's body waits for room. It outlasts patience, so slow senders give way.
	roomWait = 2 * time.Second
)

var (
	errTooLarge = problem.New(problem.BodyTooLarge, "A body has at most %d KiB, and a bounce report %d KiB.", MaxBody>>10, maxReport>>10)

	errTooManyFields = problem.New(problem.BodyTooLarge, "A form has at most %d fields.", maxFields)
	errNoRoom        = problem.New(problem.Unavailable, "Too many large requests are arriving at once. Send this one again.")
)

// unreadBody is what ReadBody has yet to read, or the reason why it won't.
type unreadBody struct {
	stream io.Reader
	// length is negative for a body that comes in chunks.
	length  int
	refusal error
}

// deferBody takes the stream off the request, where any look at a form's field would read all of it.
func deferBody(c *fiber.Ctx) error {
	request := c.Request()
	body := &unreadBody{stream: request.BodyStream(), length: request.Header.ContentLength()}
	request.ResetBody()
	switch {
	case c.Get(refusedHeader) == tooLarge && IsAPI(c.Path()): // it has no rate limit to come first
		closeAfterAnswer(c)
		return errTooLarge
	case c.Get(refusedHeader) == tooLarge:
		body.refusal = errTooLarge
	case body.stream == nil || body.length == 0:
		return c.Next()
	case body.length > 0 && body.length <= smallBody:
		if body.refusal = body.read(c, smallBody); body.refusal == nil {
			return c.Next()
		}
	}

	c.Locals(unreadBodyLocal, body)
	err := c.Next()
	if !HasWholeBody(c) {
		closeAfterAnswer(c)
	}
	return err
}

func closeAfterAnswer(c *fiber.Ctx) {
	c.Context().SetConnectionClose()
	connectionOf(c).hasUnread.Store(true)
}

// HasWholeBody is false for a request that was refused before its body was read.
func HasWholeBody(c *fiber.Ctx) bool { return c.Locals(unreadBodyLocal) == nil }

// The handlers that read a body. Those for strangers share a bounded room, so that a caller with a key needs none.
var (
	ReadForm            = bodyReader(MaxBody, true)
	ReadStrangersReport = bodyReader(maxReport, true)
	ReadJSON            = bodyReader(MaxBody, false)
	ReadReport          = bodyReader(maxReport, false)
)

func bodyReader(limit int, fromStranger bool) fiber.Handler {
	return func(c *fiber.Ctx) error {
		body, isUnread := c.Locals(unreadBodyLocal).(*unreadBody)
		switch {
		case !isUnread:
			return c.Next()
		case body.refusal != nil:
			return body.refusal
		case body.length > limit:
			return errTooLarge
		}

		conn := connectionOf(c)
		conn.place.awaitClient()
		var share *place
		if fromStranger {
			var err error
			if share, err = body.findRoom(conn, limit); err != nil {
				return err
			}
			defer share.leave()
		}
		if err := body.read(c, limit); err != nil {
			return err
		}
		conn.place.keep()
		if share != nil {
			share.keep()
		}
		c.Locals(unreadBodyLocal, nil)

		// The time that the client took to send is not the database's.
		ctx, cancel := WithTimeout(c, Deadline)
		defer cancel()
		c.SetUserContext(ctx)
		return c.Next()
	}
}

func (b *unreadBody) findRoom(conn *connection, limit int) (*place, error) {
	size := b.length
	if size < 0 {
		size = limit
	}
	ctx, cancel := context.WithTimeout(context.Background(), roomWait)
	defer cancel()
	share, err := conn.listener.bodies.enter(ctx, conn.Conn, size)
	if err != nil {
		return nil, errNoRoom
	}
	return share, nil
}

// read gives the request its body.
func (b *unreadBody) read(c *fiber.Ctx, limit int) error {
	content := bytes.NewBuffer(make([]byte, 0, max(b.length, 0)+bytes.MinRead))
	_, err := content.ReadFrom(io.LimitReader(b.stream, int64(limit)+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fiber.ErrRequestTimeout
	case err != nil, content.Len() < b.length:
		return fiber.ErrBadRequest
	case content.Len() > limit:
		return errTooLarge
	case !IsAPI(c.Path()) && bytes.Count(content.Bytes(), []byte("&")) >= maxFields:
		return errTooManyFields
	}
	c.Request().SetBodyRaw(content.Bytes())
	return nil
}

// refuseEncodedBody keeps the body limits true: they count the bytes on the wire.
func refuseEncodedBody(c *fiber.Ctx) error {
	for _, encoding := range c.Request().Header.PeekAll(fiber.HeaderContentEncoding) {
		if len(encoding) > 0 {
			return problem.New(problem.UnsupportedEncoding, "Send the body without a Content-Encoding.")
		}
	}
	return c.Next()
}
