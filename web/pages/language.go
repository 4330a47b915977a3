package pages

// The language switch. A choice is kept in a cookie for this browser's pages, and with an open verification for its next mail.

import (
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

const (
	languagePath     = "/language"
	languageCookie   = "counterfoil_language"
	languageLifetime = 30 * 24 * time.Hour
)

// languageSwitch is nil for the answer to a post, and for an error that came before the app was known.
func (p *Pages) languageSwitch(c *fiber.Ctx) *view.LanguageSwitch {
	if c.Method() == fiber.MethodPost || c.Locals(appLocal{}) == nil {
		return nil
	}
	return &view.LanguageSwitch{
		Action:    languagePath,
		Page:      web.WithQuery(c.Path(), web.Fields(c)),
		Languages: p.settings(c).Wording.Languages(),
	}
}

// languageActionOf reaches the verification as this request did, since whoever came by a link must not learn its id.
func languageActionOf(c *fiber.Ctx, record verification.Record) string {
	if token, err := tokenInPath(c); err == nil {
		return linkPath(token) + languagePath
	}
	return verification.PagePath(record.ID) + languagePath
}

// chosenLanguage is "" unless the switch was used in this browser, for a language that the app has.
func (p *Pages) chosenLanguage(c *fiber.Ctx) string {
	return p.settings(c).Wording.Match(c.Cookies(languageCookie))
}

func (p *Pages) languageChoose(c *fiber.Ctx) error {
	if language := p.settings(c).Wording.Match(web.Field(c, "language")); language != "" {
		setCookie(c, languageCookie, language, "/", languageLifetime)
	}
	return web.SeeOther(c, ownPage(web.Field(c, "page")))
}

func (p *Pages) languageChooseFor(c *fiber.Ctx, a access) error {
	if language := p.settings(c).Wording.Match(web.Field(c, "language")); language != "" {
		if err := p.service(c).SetLanguage(c.UserContext(), a.ID, language); err != nil {
			return err
		}
	}
	return p.languageChoose(c)
}

// ownPage keeps only a path and a query of what a form gave, so that it can't lead to another site.
func ownPage(given string) string {
	page, err := url.Parse(given)
	if err != nil || !strings.HasPrefix(page.Path, "/") {
		return "/"
	}
	clean := url.URL{Path: path.Clean(page.Path)}
	return web.WithQuery(clean.EscapedPath(), page.Query())
}
