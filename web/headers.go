package web

import (
	"bytes"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/problem"
)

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
