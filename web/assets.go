package web

import (
	"path"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/static"
)

// CacheForever is for a response whose URL changes with its content.
func CacheForever(c *fiber.Ctx) {
	c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
}

func serveAsset(c *fiber.Ctx) error {
	name := c.Params("name")
	content, err := static.Files.ReadFile(name)
	if err != nil {
		return fiber.ErrNotFound
	}
	// A page that was loaded before an upgrade asks with the previous checksum, and must not cache this content under it.
	if strings.HasSuffix(c.OriginalURL(), static.Path(name)) {
		CacheForever(c)
	}
	return c.Type(path.Ext(name), "utf-8").Send(content)
}
