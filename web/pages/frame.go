package pages

import (
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/weburl"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// frame returns the data for a page's header and footer, and sets the language and content policy headers. The language
// is the first available of: the language cookie, the parameter "locale", the language argument, and Accept-Language.
func (p *Pages) frame(c *fiber.Ctx, language string) view.Frame {
	return p.frameWith(c, p.settings(c), language)
}

// frameForUnknownID returns the frame for a link, id or path that matches nothing. If the request could belong to any of several
// apps, the frame has no app's name, style or wording, since a guess might send the person to the wrong product.
func (p *Pages) frameForUnknownID(c *fiber.Ctx) view.Frame {
	if !p.mayBeAnyApp(c) {
		return p.frame(c, "")
	}
	frame := p.frameWith(c, settings.Defaults(), "")
	frame.Product, frame.SignedIn = "", false
	return frame
}

func (p *Pages) frameWith(c *fiber.Ctx, s *settings.Settings, language string) view.Frame {
	language = s.Wording.Match(c.Cookies(languageCookie), web.Field(c, "locale"), language, c.Get(fiber.HeaderAcceptLanguage))
	frame := view.FrameOf(s, language)
	frame.Base = web.PlaceOf(c).Path
	frame.App = p.slugInLinks(c)
	frame.Stylesheets = p.stylesheets(c, s)
	// Without a verification to keep the choice, the menu needs a cookie, which an embedded page does not have.
	if embeddingOf(c) == nil {
		frame.Switch = p.languageSwitch(c, languagePath)
	}
	frame.SignedIn = isSignedIn(c)
	frame.Inbox = p.config.InboxPath
	c.Set(fiber.HeaderContentLanguage, frame.Language)
	web.SetPolicy(c, s.LogoURL)
	frame.Embed = p.allowHost(c)
	return frame
}

func (p *Pages) frameOf(c *fiber.Ctx, record verification.Record) view.Frame {
	frame := p.frame(c, record.Locale)
	frame.Reference = ledger.Reference(record.ID)
	frame.Request = requestOf(record)
	// Whoever holds an old link may not be the person, so a link's page adds the description only if that link still works.
	if _, err := tokenInPath(c); err != nil {
		frame.Request.Description = record.Description
	}
	if returnURL, err := weburl.ParseReturn(record.ReturnURL); err == nil {
		frame.OpensMobileApp = !weburl.IsWeb(returnURL)
	}
	if frame.Embed != nil {
		frame.Embed.Event = eventOf(record)
	}
	if record.Open() {
		frame.Switch = p.languageSwitch(c, languageActionOf(c, record))
	}
	return frame
}

func requestOf(record verification.Record) view.Request {
	return view.Request{Purpose: record.Purpose, Methods: record.Methods}
}

const (
	languagePath     = "/language"
	languageCookie   = "counterfoil_language"
	languageLifetime = 30 * 24 * time.Hour
)

// languageSwitch returns the data for the footer's language menu, which reloads the page. It returns nil for the response
// to a post, which can't be reloaded, and for an error that came before the app was known.
func (p *Pages) languageSwitch(c *fiber.Ctx, action string) *view.LanguageSwitch {
	if c.Method() == fiber.MethodPost || c.Locals(appLocal{}) == nil {
		return nil
	}
	return &view.LanguageSwitch{
		Action:    action,
		Page:      web.WithQuery(c.Path(), web.Fields(c)),
		Languages: p.settings(c).Wording.Languages(),
	}
}

// languageActionOf returns the path to which a verification's language menu posts. If the request came by a link, the
// path uses that link, because the holder of a link must not learn the verification's id.
func languageActionOf(c *fiber.Ctx, record verification.Record) string {
	if embeddingOf(c) != nil {
		return embedPath(c) + languagePath
	}
	if token, err := tokenInPath(c); err == nil {
		return linkPath(token) + languagePath
	}
	return verification.PagePath(record.ID) + languagePath
}

// chosenLanguage returns the language chosen in this browser's language menu, or "" if there is none or the app doesn't offer
// that language.
func (p *Pages) chosenLanguage(c *fiber.Ctx) string {
	return p.settings(c).Wording.Match(c.Cookies(languageCookie))
}

// languageInLinks returns the language that links must carry to keep the page's language, or "" if the browser would get that
// language anyway. Before the page has a frame, its language is that of the parameter "locale".
func (p *Pages) languageInLinks(c *fiber.Ctx) string {
	s := p.settings(c)
	chosen := c.Cookies(languageCookie)
	language := s.Wording.Match(chosen, c.GetRespHeader(fiber.HeaderContentLanguage), web.Field(c, "locale"))
	if language == s.Printer(s.Wording.Match(chosen, c.Get(fiber.HeaderAcceptLanguage))).Language {
		return ""
	}
	return language
}

// languageChoose saves the menu's choice in a cookie. A browser that sent no cookie may be refusing them, so it also gets the
// choice in the page's URL.
func (p *Pages) languageChoose(c *fiber.Ctx) error {
	page, query := splitOwnPage(web.Field(c, "page"))
	if language := p.settings(c).Wording.Match(web.Field(c, "language")); language != "" {
		setCookie(c, languageCookie, language, "/", languageLifetime)
		if c.Get(fiber.HeaderCookie) == "" {
			query.Set("locale", language)
		}
	}
	return web.SeeOther(c, web.WithQuery(page, query))
}

// languageChooseFor sets the browser's language cookie, and also saves the language for the verification's next mail.
func (p *Pages) languageChooseFor(c *fiber.Ctx, a access) error {
	if language := p.settings(c).Wording.Match(web.Field(c, "language")); language != "" {
		if err := p.service(c).SetLanguage(c.UserContext(), a.ID, language); err != nil {
			return err
		}
	}
	if a.isEmbedded {
		return web.SeeOther(c, a.path)
	}
	return p.languageChoose(c)
}

// ownPage reduces a URL from a form to its path and query, so that a redirect to it can't lead to another site.
func ownPage(given string) string { return web.WithQuery(splitOwnPage(given)) }

func splitOwnPage(given string) (escapedPath string, query url.Values) {
	page, err := url.Parse(given)
	if err != nil || !strings.HasPrefix(page.Path, "/") {
		return "/", url.Values{}
	}
	clean := url.URL{Path: path.Clean(page.Path)}
	return clean.EscapedPath(), page.Query()
}

// The content policy allows no inline styles, so an app's accent colour and its own style sheet are served as files.

const (
	brandSheetPath = "/brand.css"
	themeSheetPath = "/theme.css"
)

func (p *Pages) stylesheets(c *fiber.Ctx, s *settings.Settings) []string {
	sheets := []string{web.Local(c, brandSheetPath+"?accent="+s.AccentColor[1:])}
	if own := s.Values[settings.Stylesheet]; own != "" {
		query := p.signupFields(c, verification.Form{}) // only the app, since one sheet serves all languages
		query.Set("v", settings.Checksum(own))
		sheets = append(sheets, web.Local(c, web.WithQuery(themeSheetPath, query)))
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

// themeSheet serves the newest version of the app's own style sheet. The response may be cached only if the URL has that
// version's checksum, so that new content is never cached under an old URL.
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
