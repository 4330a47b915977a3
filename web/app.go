// Package web is what every HTTP surface shares: limits, request ids, sessions and the one mapping
// of errors. Its subpackages hold the handlers, which parse, call one use case, and render.
package web

import (
	"context"
	"net/netip"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/recover"

	"counterfoil/internal/problem"
)

const (
	// MaxBody is far above any form or JSON body of ours.
	MaxBody = 64 << 10
	// maxReport fits SendGrid's largest batch of events, which is 768 kB.
	maxReport = 1 << 20
	// maxHeaders leaves room for the cookies of other apps on the same domain.
	maxHeaders = 16 << 10
)

// New returns an app that answers health checks and serves the assets.
func New(pingDatabase func(context.Context) error, trustedProxies []netip.Prefix) *fiber.App {
	app := fiber.New(fiber.Config{
		Immutable:                    true,
		DisableStartupMessage:        true,
		DisablePreParseMultipartForm: true,
		BodyLimit:                    maxReport,
		ReadBufferSize:               maxHeaders,
		ErrorHandler:                 answerError,
		ReadTimeout:                  15 * time.Second,
		WriteTimeout:                 10 * time.Minute, // for an export
		// Longer than the 60 s of common proxies, so that they close first and lose no request.
		IdleTimeout: 75 * time.Second,
	})
	app.Use(observe(trustedProxies), recover.New(recover.Config{EnableStackTrace: true}), refuseEncodedBody)
	app.Get("/healthz", func(c *fiber.Ctx) error { return c.SendString("ok\n") })
	app.Get("/readyz", func(c *fiber.Ctx) error {
		if err := pingDatabase(c.UserContext()); err != nil {
			return err
		}
		return c.SendString("ok\n")
	})
	app.Get("/static/:name", serveAsset)
	return app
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

// LimitBody refuses a body over MaxBody.
func LimitBody(c *fiber.Ctx) error {
	if len(c.BodyRaw()) > MaxBody {
		return errTooLarge
	}
	return c.Next()
}

// WithTimeout gives slow work a deadline of its own, in place of the request's.
func WithTimeout(c *fiber.Ctx, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(c.UserContext()), d)
}
