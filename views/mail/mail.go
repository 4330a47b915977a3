// Package mail renders a mail as HTML and as plain text. It is given text that is already translated, and
// escapes all of it in the HTML.
package mail

import (
	"context"
	"fmt"
	"strings"

	"github.com/a-h/templ"
	"golang.org/x/text/unicode/bidi"

	"counterfoil/internal/mail/layout"
)

// Content is everything that a mail shows.
type Content struct {
	Language string
	// Direction is ltr or rtl.
	Direction string
	// Layout is the app's own HTML, or "" for ours.
	Layout  string
	Product string
	LogoURL string
	// Accent is the button's colour, and OnAccent the colour of its label.
	Accent   string
	OnAccent string

	Subject string
	Opening string
	// Description is quoted below Opening, and may be empty. A user of the app may have written it, in any language.
	Description string

	// Button is the label of Link, and LinkNote is shown below the link. If Link is empty, all three are left out.
	Button   string
	Link     string
	LinkNote string

	// CodeLead is shown above Code, and CodeNote below it. If Code is empty, all three are left out.
	CodeLead string
	Code     string
	CodeNote string

	// NotYou is the text for a recipient who didn't ask for the mail. Decline is the label of DeclineLink, and both may be empty.
	NotYou      string
	Decline     string
	DeclineLink string

	// Help is empty if the app has no support address.
	Help string
	// Footer and PrivacyURL may be empty. Privacy is the label of PrivacyURL.
	Footer     string
	Privacy    string
	PrivacyURL string
}

// Text returns the plain-text part. Each link is on its own line, so that no mail client joins it to a neighbouring word.
func (c Content) Text() string {
	paragraphs := []string{c.Opening}
	if c.Description != "" {
		paragraphs = append(paragraphs, "> "+c.isolated(c.Description))
	}
	if c.Link != "" {
		paragraphs = append(paragraphs, c.Button+":\n"+c.Link, c.LinkNote)
	}
	if c.Code != "" {
		paragraphs = append(paragraphs, c.CodeLead+"\n"+c.Code, c.CodeNote)
	}
	paragraphs = append(paragraphs, strings.TrimSuffix(c.NotYou+"\n"+c.DeclineLink, "\n"))
	if c.Help != "" {
		paragraphs = append(paragraphs, c.Help)
	}
	if c.PrivacyURL != "" {
		paragraphs = append(paragraphs, c.Privacy+":\n"+c.PrivacyURL)
	}
	paragraphs = append(paragraphs, strings.TrimSpace("-- \n"+c.Product+"\n"+c.Footer))
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// isolated lets a line of plain text keep its own writing direction. It adds Unicode's invisible isolate characters only if the
// mail or the line runs right to left, because some old mail clients show them as boxes.
func (c Content) isolated(line string) string {
	const firstStrongIsolate, endOfIsolate = "\u2068", "\u2069"
	if c.Direction == "rtl" || strings.ContainsFunc(line, isRightToLeft) {
		return firstStrongIsolate + line + endOfIsolate
	}
	return line
}

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}

// HasOwnLayout reports whether the mail uses the app's own layout. A layout that does not fit the mail gives way to ours.
func (c Content) HasOwnLayout() bool { return c.Layout != "" && len(c.LayoutMisfits()) == 0 }

// LayoutMisfits lists the changes that the app's own layout needs to fit this mail. It returns none if the app has no layout.
func (c Content) LayoutMisfits() []string {
	if c.Layout == "" {
		return nil
	}
	shape := layout.Shape{Link: c.Link != "", Code: c.Code != "", Description: c.Description != "", Decline: c.DeclineLink != ""}
	return layout.Misfits(c.Layout, shape)
}

// HTML returns the HTML part.
func (c Content) HTML() (string, error) {
	if !c.HasOwnLayout() {
		return render(document(c))
	}
	logoHTML, err := render(logo(c))
	if err != nil {
		return "", err
	}
	privacyHTML, err := render(privacyLink(c))
	if err != nil {
		return "", err
	}
	descriptionHTML, err := render(description(c))
	if err != nil {
		return "", err
	}
	return layout.Fill(c.Layout, layout.Parts{
		"language":     c.Language,
		"direction":    c.Direction,
		"accent":       c.Accent,
		"on_accent":    c.OnAccent,
		"subject":      c.Subject,
		"logo":         logoHTML,
		"product":      c.Product,
		"opening":      c.Opening,
		"description":  descriptionHTML,
		"button":       c.Button,
		"link":         c.Link,
		"link_note":    c.LinkNote,
		"code_lead":    c.CodeLead,
		"code":         c.Code,
		"code_note":    c.CodeNote,
		"not_you":      c.NotYou,
		"decline":      c.Decline,
		"decline_link": c.DeclineLink,
		"help":         c.Help,
		"footer":       c.Footer,
		"privacy":      privacyHTML,
	}), nil
}

func render(part templ.Component) (string, error) {
	var html strings.Builder
	if err := part.Render(context.Background(), &html); err != nil {
		return "", fmt.Errorf("render the mail's HTML: %w", err)
	}
	return html.String(), nil
}

// startSide returns the side on which lines start in the mail's language. Mail clients don't support text-align:start.
func (c Content) startSide() string {
	if c.Direction == "rtl" {
		return "right"
	}
	return "left"
}

// font is part of several styles, because in some mail clients a nested table does not inherit the font.
const font = "font-family:system-ui,Arial,sans-serif;line-height:1.5;"

const (
	cardStyle templ.SafeCSS = font + "font-size:16px;color:#1d2422;background:#fff;padding:28px;border-radius:12px;"
	noteStyle templ.SafeCSS = font + "font-size:14px;color:#55605c;"

	// codeBoxStyle keeps the digits on one line. Where a mail client supports it, one tap selects them all.
	codeBoxStyle templ.SafeCSS = "padding:14px 8px;border-radius:8px;background:#f4f2ed;color:#1d2422;font:700 30px monospace;" +
		"letter-spacing:4px;white-space:nowrap;-webkit-user-select:all;user-select:all;"

	// wrapLongWords keeps a long support address or product name from widening the mail on a phone.
	wrapLongWords templ.SafeCSS = "overflow-wrap:anywhere;"
)

// quotationStyle draws a bar on the side where the mail's lines start.
func quotationStyle(c Content) templ.SafeCSS {
	return templ.SafeCSS("margin:0 0 24px;padding:4px 14px;border-" + c.startSide() + ":3px solid #b9b5aa")
}

// buttonCellStyle pads the cell in Outlook for Windows, which ignores the padding of the link inside.
func buttonCellStyle(c Content) templ.SafeCSS {
	return templ.SafeCSS("border-radius:8px;mso-padding-alt:12px 22px;background:" + c.Accent)
}

// buttonLabelStyle makes the link fill its cell, so that the whole button is clickable.
func buttonLabelStyle(c Content) templ.SafeCSS {
	const shape = "display:block;padding:12px 22px;font-size:16px;font-weight:600;text-decoration:none;"
	return templ.SafeCSS(font + shape + "color:" + c.OnAccent)
}

// logoStyle sizes the logo, and puts a gap between it and the product's name. The gap's side depends on the text direction.
func logoStyle(c Content) templ.SafeCSS {
	gap := "margin-right:8px"
	if c.Direction == "rtl" {
		gap = "margin-left:8px"
	}
	return templ.SafeCSS("vertical-align:middle;max-width:192px;object-fit:contain;" + gap)
}
