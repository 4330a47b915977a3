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
	// During an upgrade, an old node may be asked for a new asset.
	if strings.HasSuffix(c.OriginalURL(), static.Path(name)) {
		CacheForever(c)
	}
	return c.Type(path.Ext(name), "utf-8").Send(content)
}
