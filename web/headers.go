package web

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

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

	// refusedHeader is screenHeaders' note to the handlers. A client that sends it only refuses itself.
	refusedHeader = "Counterfoil-Refused"
	tooLarge      = "body"
	tooManyFields = "fields"
)

var errLongHeaders = problem.New(problem.HeadersTooLarge,
	"The URL and the headers have at most %d KiB together, in at most %d fields and cookies.", maxHeaders>>10, maxFields)

// errScreenedOut is too many fields, as the error by which Fiber knows headers that are too long.
var errScreenedOut = fmt.Errorf("too many fields: %w", &fasthttp.ErrSmallBuffer{})

// screenHeaders runs before any of a body is read. It can't answer, so it makes a request that is past
// a limit look as if it had no body. That request then reaches its refusal at once.
func screenHeaders(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	uri, raw := header.RequestURI(), header.RawHeaders()
	fields := bytes.Count(uri, []byte("&")) + bytes.Count(raw, []byte("\n")) + bytes.Count(raw, []byte(";"))
	switch length := header.ContentLength(); {
	case fields > maxFields:
		path, _, _ := bytes.Cut(uri, []byte("?"))
		method := header.Method()
		*header = fasthttp.RequestHeader{} // so that the error page parses none of them
		header.SetMethodBytes(method)
		header.SetRequestURIBytes(path)
		header.SetHost("refused")
		header.Set(refusedHeader, tooManyFields)
	case length > maxReport, length > MaxBody && !mayBeLarge(uri):
		header.Set(refusedHeader, tooLarge)
		header.Del(fiber.HeaderExpect)
		header.SetContentLength(0)
		header.SetConnectionClose() // or the body would be read as the next request
	}
	return fasthttp.RequestConfig{}
}

// mayBeLarge lets a request through to the routes that take more than MaxBody. Any other route refuses it later.
func mayBeLarge(uri []byte) bool {
	return bytes.Contains(bytes.ToLower(uri), []byte("/v1/bounces")) || bytes.HasPrefix(uri, []byte(uploadsPath))
}

// limitRequests puts the limits into the server itself.
func limitRequests(server *fasthttp.Server) {
	server.HeaderReceived = screenHeaders
	handle, handleError := server.Handler, server.ErrorHandler
	server.Handler = func(request *fasthttp.RequestCtx) {
		if string(request.Request.Header.Peek(refusedHeader)) == tooManyFields {
			request.SetConnectionClose()
			server.ErrorHandler(request, errScreenedOut)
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

// quotedRequestLine finds the method and the path in fasthttp's error, which quotes the start of a request that it couldn't read.
var quotedRequestLine = regexp.MustCompile(`contents: "([A-Z]+) (/[^ "?]*)`)

// LongHeadersAs shows a page to a browser with too many cookies. Such a request reaches no route.
func LongHeadersAs(app *fiber.App, page ErrorPage) {
	server := app.Server()
	answer := server.ErrorHandler
	server.ErrorHandler = func(request *fasthttp.RequestCtx, err error) {
		_, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err)
		if line := quotedRequestLine.FindStringSubmatch(err.Error()); tooLong && line != nil {
			request.Request.Header.SetMethod(line[1])
			request.Request.SetRequestURI(line[2])
		}
		if tooLong && !IsAPI(string(request.Path())) {
			request.SetUserValue(errorPageLocal, page)
		}
		answer(request, err)
	}
}
