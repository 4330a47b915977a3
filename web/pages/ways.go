package pages

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// formOf is the way back that a verification was started with, as far as it may still be used.
// A signup's continue URL and state came from one browser, and are not for another.
func (p *Pages) formOf(c *fiber.Ctx, record verification.Record) verification.Form {
	current := p.settings(c)
	form := verification.Form{Locale: record.Locale, ReturnURL: current.IfListed(record.ReturnURL)}
	if !record.Hosted() || p.owns(c, record.ID) {
		form.ContinueURL = current.IfListed(record.ContinueURL)
		form.State = record.State
	}
	return form
}

// appLink is where a verification's person goes back to the app with no result, or "".
func (p *Pages) appLink(c *fiber.Ctx, record verification.Record) string {
	form := p.formOf(c, record)
	return p.settings(c).AppLink(form.ReturnURL, form.ContinueURL)
}

// continueTo is the link to the app, if one is known.
func continueTo(appLink string) []view.Way {
	if appLink == "" {
		return nil
	}
	return []view.Way{{Label: "continue_to_app", Link: appLink}}
}

// waysToStartAgain never leads an app's own user to the signup form, which would verify them for nobody.
func (p *Pages) waysToStartAgain(c *fiber.Ctx, record verification.Record) []view.Way {
	var ways []view.Way
	if record.Hosted() && p.signupIsOpen(c) {
		ways = append(ways, view.Way{Label: "start_again", Link: p.signupLink(c, p.formOf(c, record))})
	}
	return append(ways, continueTo(p.appLink(c, record))...)
}

// waysFromNowhere are for a page with no verification. They lead to the app or, if its URL is not known, to the signup form.
func (p *Pages) waysFromNowhere(c *fiber.Ctx) []view.Way {
	if link := p.settings(c).AppLink("", ""); link != "" {
		return continueTo(link)
	}
	if p.signupIsOpen(c) {
		return []view.Way{{Label: "signup_here", Link: p.inApp(c, signupPath, nil), Hint: "signup_here_hint"}}
	}
	return nil
}

// waysFromUnknown are for a link, an id or a path that names nothing. Among several apps, a guess might lead into the wrong one.
func (p *Pages) waysFromUnknown(c *fiber.Ctx) []view.Way {
	if web.PlaceOf(c).MayBeAnyApp && p.slugInLinks(c) == "" {
		return nil
	}
	return p.waysFromNowhere(c)
}

// signupFields are what a signup form carries beside the address.
func (p *Pages) signupFields(c *fiber.Ctx, form verification.Form) url.Values {
	fields := url.Values{}
	for name, value := range map[string]string{
		appParameter:   p.slugInLinks(c),
		"return_url":   form.ReturnURL,
		"continue_url": form.ContinueURL,
		"state":        form.State,
		"locale":       form.Locale,
	} {
		if value != "" {
			fields.Set(name, value)
		}
	}
	return fields
}

func (p *Pages) signupLink(c *fiber.Ctx, form verification.Form) string {
	return web.WithQuery(signupPath, p.signupFields(c, form))
}
