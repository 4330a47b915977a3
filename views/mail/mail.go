// Package mail lays out the verification mail. Its words are already translated, and it escapes them all.
package mail

import (
	"context"
	"fmt"
	"strings"
)

// Content is everything that a mail shows.
type Content struct {
	Language string
	Product  string
	LogoURL  string
	// Accent is the button's colour, and OnAccent the colour of its label.
	Accent   string
	OnAccent string

	Subject string
	Opening string

	// Button is the label of Link, and LinkNote stands under it.
	Button   string
	Link     string
	LinkNote string

	// CodeLead stands above Code, and CodeNote under it. If Code is empty, all three are left out.
	CodeLead string
	Code     string
	CodeNote string

	// NotYou speaks to a reader who didn't ask for the mail. Decline is the label of DeclineLink.
	NotYou      string
	Decline     string
	DeclineLink string

	Help string
}

// Text returns the plain-text part. Each link has a line to itself, so that no program joins it to a word.
func (c Content) Text() string {
	paragraphs := []string{c.Opening, c.Button + ":\n" + c.Link, c.LinkNote}
	if c.Code != "" {
		paragraphs = append(paragraphs, c.CodeLead+"\n"+c.Code, c.CodeNote)
	}
	paragraphs = append(paragraphs, c.NotYou+"\n"+c.DeclineLink, c.Help, "-- \n"+c.Product)
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// HTML returns the HTML part.
func (c Content) HTML() (string, error) {
	var page strings.Builder
	if err := document(c).Render(context.Background(), &page); err != nil {
		return "", fmt.Errorf("render the mail's HTML: %w", err)
	}
	return page.String(), nil
}
