package web

// This file limits the size of a request's headers and body. A small body is read at once. A larger body stays unread
// until its route calls ReadBody, after the rate limit or the API key check. Until then, the request appears to have no
// body.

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
	// maxUpload is the body limit of the console's forms under uploadsPath, which may carry files. It fits a style sheet and
	// a layout of the largest size twice over, because the form also carries those that were loaded before and not yet saved.
	maxUpload   = 1536 << 10
	uploadsPath = "/admin/settings/"
	// largestBody is the limit of the routes that take the most.
	largestBody = max(maxReport, maxUpload)
	// smallBody is how much of any body fasthttp reads before a handler runs. Larger bodies are read in pieces of this size.
	smallBody = 8 << 10
	// capacityWait is how long a body waits for memory while fully received bodies, which can't be dropped, use all of it.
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

// unreadBody is a request body that its route has not read yet, or the error with which the route must refuse it.
type unreadBody struct {
	stream io.Reader
	// length is negative for a body that comes in chunks.
	length  int
	refusal error
}

// deferBody is middleware that reads a small body at once, and sets a larger body aside for ReadBody. It detaches the
// stream from the request, because fasthttp would otherwise read the whole body at the first access to a form field.
func deferBody(c *fiber.Ctx) error {
	request := c.Request()
	body := &unreadBody{stream: request.BodyStream(), length: request.Header.ContentLength()}
	request.ResetBody()
	switch {
	case c.Get(bodyTooLargeHeader) != "" && IsAPI(c.Path()): // API routes have no rate limit to check first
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

// ReadBody is middleware that reads a form or a JSON body of up to MaxBody bytes.
func ReadBody(c *fiber.Ctx) error { return readUpTo(c, MaxBody) }

// ReadConsoleForm is like ReadBody, but allows maxUpload bytes on the console's routes that accept files.
func ReadConsoleForm(c *fiber.Ctx) error {
	if takesUploads(c) {
		return readUpTo(c, maxUpload)
	}
	return ReadBody(c)
}

// ReadReport is like ReadBody, but allows the maxReport bytes that the bounce routes need.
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

	// Restart the deadline, so that a slow upload does not use up the time that the handler has for the database.
	ctx, cancel := WithTimeout(c, Deadline)
	defer cancel()
	c.SetUserContext(ctx)
	return c.Next()
}

// read reads up to limit bytes from stream, and sets them as the request's body. The buffer grows as bytes arrive, so a
// client can't reserve memory just by declaring a large length.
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

// countFields estimates the number of a form's fields by counting separators, without parsing it. In a multipart form it
// counts boundaries, since an ampersand there is ordinary text, such as the &nbsp; in an uploaded layout.
func countFields(c *fiber.Ctx, content []byte) int {
	if boundary := c.Request().Header.MultipartFormBoundary(); len(boundary) > 0 {
		return bytes.Count(content, boundary) - 1
	}
	return bytes.Count(content, []byte("&")) + 1
}

// countedStream reads a body, and charges its bytes, as they arrive, to the listener's memory limit for bodies.
type countedStream struct {
	stream io.Reader
	conn   *connection
	// isExempt is true for a caller with an API key. Its bytes are not charged, so anonymous clients can't crowd it out.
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

// drop interrupts the read in progress. It leaves the connection open, so that the client can still be sent an error.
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

// refuseEncodedBody rejects a compressed body. The limits count bytes as received, so decompression would evade them.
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
	// maxFields limits a form's fields, and separately the total of query parameters, headers and cookies. Once parsed, a
	// field of two bytes takes about a hundred bytes of memory. A browser keeps at most 180 cookies for a host.
	maxFields = 300

	// bodyTooLargeHeader is set on a request by screenHeaders, to tell deferBody that the body was skipped for its size. A
	// client that sends this header itself only gets its own request refused.
	bodyTooLargeHeader = "Counterfoil-Body-Too-Large"
)

// errLongHeaders is answered as JSON on every path, because fasthttp does not say which path or
// format a request asked for when its headers do not fit the buffer.
var errLongHeaders = problem.New(problem.HeadersTooLarge,
	"The URL and the headers have at most %d KiB together, in at most %d fields and cookies. "+
		"In a browser, delete this site's cookies and try again, or use a private window.", maxHeaders>>10, maxFields)

// hasTooManyFields reports whether the query parameters, headers and cookies together exceed maxFields. It counts
// separators in the raw bytes, so that nothing has to be parsed.
func hasTooManyFields(header *fasthttp.RequestHeader) bool {
	uri, raw := header.RequestURI(), header.RawHeaders()
	return bytes.Count(uri, []byte("&"))+bytes.Count(raw, []byte("\n"))+bytes.Count(raw, []byte(";")) > maxFields
}

// refuseManyFields answers 431 without running any middleware. Middleware may make a request wait for a lock, and in a
// flood the parsed headers of the waiting requests would fill the node's memory.
func refuseManyFields(app *fiber.App, request *fasthttp.RequestCtx) {
	dropBuffers(request)
	c := app.AcquireCtx(request)
	defer app.ReleaseCtx(c)
	closeAfterAnswer(c)
	_ = answerError(c, errLongHeaders) // it only encodes a fixed value as JSON
}

// screenHeaders is the hook that fasthttp calls before it waits for a body. The hook can't send a response, so it tells
// fasthttp to skip the body of a request that exceeds a limit. The request is then refused at once, and holds no memory
// while its client stalls.
func screenHeaders(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	switch length := header.ContentLength(); {
	case hasTooManyFields(header):
		skipBody(header)
	case length > bodyLimitOf(header.RequestURI()):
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

// bodyLimitOf returns the largest body that a request for this URI may have. A false match is harmless, because each route
// checks its own limit when it reads the body.
func bodyLimitOf(uri []byte) int {
	switch {
	case bytes.HasPrefix(uri, []byte(uploadsPath)):
		return maxUpload
	case bytes.Contains(bytes.ToLower(uri), []byte("/v1/bounces")):
		return maxReport
	}
	return MaxBody
}

// limitRequests installs the header and body limits in the fasthttp server, so that they apply before any middleware.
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

// dropBuffers discards the request's buffers. fasthttp would otherwise reuse them, and each would stay as large as the
// largest request that an anonymous client has ever sent.
func dropBuffers(request *fasthttp.RequestCtx) { request.Request = fasthttp.Request{} }
