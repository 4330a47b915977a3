package web

// A small body is read with its headers. A larger one stays on the wire until its route asks for it,
// which the route does after its rate limit or its key check. Until then the request seems to have none.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/problem"
)

const (
	// MaxBody is far above any form or JSON body of ours.
	MaxBody = 64 << 10
	// maxReport fits SendGrid's largest batch of events, which is 768 kB.
	maxReport = 1 << 20
	// maxUpload is for the console's forms under uploadsPath, which carry a file or two beside their fields.
	maxUpload   = 512 << 10
	uploadsPath = "/admin/settings/"
	// smallBody is what fasthttp reads of any body before a handler runs. A larger one is read in pieces of this size.
	smallBody = 8 << 10
	// capacityWait is how long a body waits while complete ones fill the capacity.
	capacityWait = 2 * time.Second
)

var (
	errTooLarge       = problem.New(problem.BodyTooLarge, "A body has at most %d KiB, and a bounce report %d KiB.", MaxBody>>10, maxReport>>10)
	errFormTooLarge   = problem.New(problem.BodyTooLarge, "A form has at most %d KiB, in at most %d fields. Nothing was done.", MaxBody>>10, maxFields)
	errUploadTooLarge = problem.New(problem.BodyTooLarge, "The file is too large: a form and its files have at most %d KiB. Nothing was done. Go back, and choose a smaller one.", maxUpload>>10)
	errTooManyBodies  = problem.New(problem.Unavailable, "Too many large requests are arriving at once. Send this one again.")
)

func tooLargeFor(c *fiber.Ctx) error {
	if IsAPI(c.Path()) {
		return errTooLarge
	}
	if takesUploads(c) {
		return errUploadTooLarge
	}
	return errFormTooLarge
}

func takesUploads(c *fiber.Ctx) bool { return strings.HasPrefix(c.Path(), uploadsPath) }

// unreadBody is what a route has yet to read, or the reason why it can't.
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
	case c.Get(bodyTooLargeHeader) != "" && IsAPI(c.Path()): // it has no rate limit to come first
		closeAfterAnswer(c)
		return errTooLarge
	case c.Get(bodyTooLargeHeader) != "":
		body.refusal = tooLargeFor(c)
	case body.stream == nil || body.length == 0:
		return c.Next()
	case body.length > 0 && body.length <= smallBody:
		if body.refusal = body.read(c, body.stream, smallBody); body.refusal == nil {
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

// ReadBody is the handler that reads a form or a JSON body.
func ReadBody(c *fiber.Ctx) error { return readUpTo(c, MaxBody) }

// ReadConsoleForm is ReadBody with room for a file, where a form has one.
func ReadConsoleForm(c *fiber.Ctx) error {
	if takesUploads(c) {
		return readUpTo(c, maxUpload)
	}
	return ReadBody(c)
}

// ReadReport is ReadBody for the bounce routes.
func ReadReport(c *fiber.Ctx) error { return readUpTo(c, maxReport) }

func readUpTo(c *fiber.Ctx, limit int) error {
	body, isUnread := c.Locals(unreadBodyLocal).(*unreadBody)
	switch {
	case !isUnread:
		return c.Next()
	case body.refusal != nil:
		return body.refusal
	case body.length > limit:
		return tooLargeFor(c)
	}

	conn := connectionOf(c)
	stream := &countedStream{stream: body.stream, conn: conn, isExempt: hasKey(c)}
	defer stream.release()
	conn.share.markWaiting()
	if err := body.read(c, stream, limit); err != nil {
		return err
	}
	conn.share.markWorking()
	stream.markWorking()
	c.Locals(unreadBodyLocal, nil)

	// The time that the client took to send is not the database's.
	ctx, cancel := WithTimeout(c, Deadline)
	defer cancel()
	c.SetUserContext(ctx)
	return c.Next()
}

// read gives the request its body. The buffer grows as the bytes come, whatever length was declared.
func (b *unreadBody) read(c *fiber.Ctx, stream io.Reader, limit int) error {
	content, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1))
	switch {
	case errors.Is(err, errTooManyBodies):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fiber.ErrRequestTimeout
	case err != nil, len(content) < b.length:
		return fiber.ErrBadRequest
	case len(content) > limit, !IsAPI(c.Path()) && countFields(c, content) > maxFields:
		return tooLargeFor(c)
	}
	c.Request().SetBodyRaw(content)
	return nil
}

// countFields parses nothing. In a form of parts, an ampersand is only text, such as that of a layout's &nbsp;.
func countFields(c *fiber.Ctx, content []byte) int {
	if boundary := c.Request().Header.MultipartFormBoundary(); len(boundary) > 0 {
		return bytes.Count(content, boundary) - 1
	}
	return bytes.Count(content, []byte("&")) + 1
}

// countedStream counts a body's bytes, as they come, against the listener's capacity for bodies.
type countedStream struct {
	stream io.Reader
	conn   *connection
	// isExempt is for a caller with an API key, whom strangers must not crowd out.
	isExempt bool

	uncounted int
	shares    []*share
	dropped   atomic.Bool
}

func (s *countedStream) Read(p []byte) (int, error) {
	n, err := s.stream.Read(p[:min(len(p), smallBody)])
	s.uncounted += n
	if s.dropped.Load() {
		return n, errTooManyBodies
	}
	if s.isExempt || s.uncounted < smallBody {
		return n, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), capacityWait)
	defer cancel()
	piece, noCapacity := s.conn.listener.bodies.acquire(ctx, s.uncounted, s.drop)
	if noCapacity != nil {
		return n, errTooManyBodies
	}
	s.shares, s.uncounted = append(s.shares, piece), 0
	return n, err
}

// drop ends the read that is under way, and leaves the connection open for the refusal.
func (s *countedStream) drop() {
	s.dropped.Store(true)
	_ = s.conn.SetReadDeadline(time.Now())
}

func (s *countedStream) markWorking() {
	for _, piece := range s.shares {
		piece.markWorking()
	}
}

func (s *countedStream) release() {
	for _, piece := range s.shares {
		piece.release()
	}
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

const (
	// maxHeaders leaves room for the cookies of other apps on the same domain.
	maxHeaders = 16 << 10
	// maxFields is for a form, and for the query, the headers and the cookies together. Once parsed, a
	// field of two bytes takes some hundred. A browser keeps at most 180 cookies for a host.
	maxFields = 300

	// bodyTooLargeHeader is screenHeaders' note to deferBody. A client that sends it only refuses itself.
	bodyTooLargeHeader = "Counterfoil-Body-Too-Large"
)

// errLongHeaders is answered as JSON on every path, because fasthttp does not say which path or
// format a request asked for when its headers do not fit the buffer.
var errLongHeaders = problem.New(problem.HeadersTooLarge,
	"The URL and the headers have at most %d KiB together, in at most %d fields and cookies. "+
		"In a browser, delete this site's cookies and try again, or use a private window.", maxHeaders>>10, maxFields)

// hasTooManyFields counts separators in the bytes that were received, so that it need not parse the query or the cookies.
func hasTooManyFields(header *fasthttp.RequestHeader) bool {
	uri, raw := header.RequestURI(), header.RawHeaders()
	return bytes.Count(uri, []byte("&"))+bytes.Count(raw, []byte("\n"))+bytes.Count(raw, []byte(";")) > maxFields
}

// refuseManyFields answers outside the middleware, where a request may have to wait for a lock. In a flood,
// the parsed headers of the waiting requests would fill the node's memory.
func refuseManyFields(app *fiber.App, request *fasthttp.RequestCtx) {
	dropBuffers(request)
	c := app.AcquireCtx(request)
	defer app.ReleaseCtx(c)
	closeAfterAnswer(c)
	_ = answerError(c, errLongHeaders) // it only encodes a fixed value as JSON
}

// screenHeaders runs before fasthttp waits for the start of a body. It can't answer, so it skips the body of a
// request that is past a limit. That request is then refused at once, and holds no memory while its client stalls.
func screenHeaders(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	switch length := header.ContentLength(); {
	case hasTooManyFields(header):
		skipBody(header)
	case length > maxReport, length > MaxBody && !mayBeLarge(header.RequestURI()):
		header.Set(bodyTooLargeHeader, "true")
		skipBody(header)
	}
	return fasthttp.RequestConfig{}
}

func skipBody(header *fasthttp.RequestHeader) {
	header.Del(fiber.HeaderExpect)
	header.SetContentLength(0)
	header.SetConnectionClose() // or the body would be read as the next request
}

// mayBeLarge lets a request through to the routes that take more than MaxBody. Any other route refuses it later.
func mayBeLarge(uri []byte) bool {
	return bytes.Contains(bytes.ToLower(uri), []byte("/v1/bounces")) || bytes.HasPrefix(uri, []byte(uploadsPath))
}

// limitRequests puts the limits into the server itself.
func limitRequests(app *fiber.App) {
	server := app.Server()
	server.HeaderReceived = screenHeaders
	handle, handleError := server.Handler, server.ErrorHandler
	server.Handler = func(request *fasthttp.RequestCtx) {
		if hasTooManyFields(&request.Request.Header) {
			refuseManyFields(app, request)
			return
		}
		handle(request)
		if request.UserValue(hasKeyLocal) == nil {
			dropBuffers(request)
		}
	}
	server.ErrorHandler = func(request *fasthttp.RequestCtx, err error) {
		request.Conn().(*connection).hasUnread.Store(true)
		handleError(request, err)
		dropBuffers(request)
	}
}

// dropBuffers keeps fasthttp from reusing them, since each would keep the largest size that a stranger has given it.
func dropBuffers(request *fasthttp.RequestCtx) { request.Request = fasthttp.Request{} }
