package pages

import (
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/web"
)

// siteCookies limits cookies to the public URL's path, so that other programs on the same host don't get them.
func siteCookies(c *fiber.Ctx) web.CookieScope {
	place := web.PlaceOf(c)
	return web.CookieScope{Path: place.Path + "/", Secure: place.Scheme == "https"}
}

// setCookie is for the cookies beside the session's. A lifetime of 0 deletes one.
func setCookie(c *fiber.Ctx, name, value, path string, lifetime time.Duration) {
	cookie := fiber.Cookie{
		Name:     name,
		Value:    value,
		Path:     web.Local(c, path),
		MaxAge:   int(lifetime / time.Second),
		Secure:   siteCookies(c).Secure,
		HTTPOnly: true,
		SameSite: fiber.CookieSameSiteLaxMode,
	}
	if lifetime == 0 {
		cookie.Expires = time.Unix(1, 0)
	}
	c.Cookie(&cookie)
}
