// Package mail lays out the verification mail. It takes finished words, and treats all as text.
package mail

import (
	"context"
	"strings"
)

// Content is everything that a mail shows. With no Code, it says nothing of one.
type Content struct {
	Language, Product, LogoURL string
	Accent, OnAccent           string

	Subject, Opening string
	Button, Link     string
	LinkNote         string
	CodeLead, Code   string
	CodeNote         string
	NotYou, Decline  string
	DeclineLink      string
	Help             string
}

// Text is the plain part. Each link has a line to itself, so that no program joins it to a word.
func (c Content) Text() string {
	paragraphs := []string{c.Opening, c.Button + ":\n" + c.Link, c.LinkNote}
	if c.Code != "" {
		paragraphs = append(paragraphs, c.CodeLead+"\n"+c.Code, c.CodeNote)
	}
	paragraphs = append(paragraphs, c.NotYou+"\n"+c.DeclineLink, c.Help, "-- \n"+c.Product)
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// HTML is the rich part.
func (c Content) HTML() (string, error) {
	var page strings.Builder
	err := document(c).Render(context.Background(), &page)
	return page.String(), err
}
