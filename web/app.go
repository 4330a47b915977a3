// Package web holds what all HTTP routes share: limits, request ids, sessions, and the mapping from errors to responses.
// Its subpackages hold the handlers, which parse a request, call one use case, and render the result.
package web

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/recover"

	"counterfoil/static"
)

// New returns a Fiber app with the shared limits and middleware. Its only routes are the health checks and the assets.
func New(checkDatabase func(context.Context) error, trustedProxies Proxies) *fiber.App {
	app := fiber.New(fiber.Config{
		Immutable:                    true,
		DisableStartupMessage:        true,
		DisablePreParseMultipartForm: true,
		StreamRequestBody:            true, // see limits.go
		BodyLimit:                    largestBody,
		ReadBufferSize:               maxHeaders,
		ErrorHandler:                 answerError,
		ReadTimeout:                  15 * time.Second,
		WriteTimeout:                 10 * time.Minute, // for an export
		// Keep idle connections longer than the 60 s of common proxies, so that the proxy closes first and loses no request.
		IdleTimeout: 75 * time.Second,
	})
	limitRequests(app)
	app.Use(holdConnection, observe(trustedProxies), recover.New(recover.Config{EnableStackTrace: true}), deferBody, refuseEncodedBody)
	app.Get("/healthz", func(c *fiber.Ctx) error { return c.SendString("ok\n") })
	app.Get("/readyz", func(c *fiber.Ctx) error {
		if err := checkDatabase(c.UserContext()); err != nil {
			return err
		}
		return c.SendString("ok\n")
	})
	app.Get("/static/:name", serveAsset)
	return app
}

// WithTimeout returns a context that has the request's values but a new deadline, for work that may outlast the request's.
func WithTimeout(c *fiber.Ctx, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(c.UserContext()), d)
}

// CacheForever lets clients cache the response for a year. Use it only where the URL changes with the content.
func CacheForever(c *fiber.Ctx) {
	c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
}

func serveAsset(c *fiber.Ctx) error {
	name := c.Params("name")
	content, err := static.Files.ReadFile(name)
	if err != nil {
		return fiber.ErrNotFound
	}
	// A page that was loaded before an upgrade asks for an asset by its old checksum. The new content must not be cached
	// under that old URL.
	if strings.HasSuffix(c.OriginalURL(), static.Path(name)) {
		CacheForever(c)
	}
	return c.Type(path.Ext(name), "utf-8").Send(content)
}
