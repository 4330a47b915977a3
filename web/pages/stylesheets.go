package pages

// The content policy allows no inline style, so an app's colour and its own style sheet are files.

import (
	"net/url"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/settings"
	"counterfoil/web"
)

const (
	brandSheetPath = "/brand.css"
	themeSheetPath = "/theme.css"
)

func (p *Pages) stylesheets(c *fiber.Ctx) []string {
	s := p.settings(c)
	sheets := []string{web.Local(c, brandSheetPath+"?accent="+s.AccentColor[1:])}
	if own := s.Values[settings.Stylesheet]; own != "" {
		sheets = append(sheets, web.Local(c, p.inApp(c, themeSheetPath, url.Values{"v": {settings.Checksum(own)}})))
	}
	return sheets
}

func brandSheet(c *fiber.Ctx) error {
	brand, err := settings.Defaults().With(settings.Values{"accent_color": c.Query("accent")})
	if err != nil {
		return err
	}
	web.CacheForever(c)
	return c.Type("css").SendString(brand.AccentCSS())
}

// themeSheet is always the newest. A page that asks for an older one gets it too, but must not keep it under that name.
func (p *Pages) themeSheet(c *fiber.Ctx) error {
	if _, err := p.loadApp(c, uuid.Nil); err != nil {
		return err
	}
	own := p.settings(c).Values[settings.Stylesheet]
	if c.Query("v") == settings.Checksum(own) {
		web.CacheForever(c)
	}
	return c.Type("css", "utf-8").SendString(own)
}
