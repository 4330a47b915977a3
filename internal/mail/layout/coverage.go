package layout

// A layout is used only for the mails that it fits. Any other mail gets the built-in layout.

import (
	"slices"
	"strings"

	"counterfoil/internal/ledger"
)

// Misfits returns the reasons why a layout can't be used for a mail of this shape, each worded as the change that would fix it.
// It returns none if the layout shows all of the mail, and no link or button that leads nowhere.
func Misfits(layout string, shape Shape) (fixes []string) {
	layout = cut(layout, shape)
	// A dead link counts even in a comment, because Outlook shows the buttons that are written there.
	if !shape.Link && (strings.Contains(layout, "{link}") || strings.Contains(layout, "{button}")) {
		fixes = append(fixes, "put the link and its button between {if_link} and {end_link}")
	}
	if !shape.Decline && (strings.Contains(layout, "{decline_link}") || strings.Contains(layout, "{decline}")) {
		fixes = append(fixes, "put the “This wasn’t me” link between {if_decline} and {end_decline}")
	}
	names := shown(layout)
	for _, name := range shape.needs(names) {
		if !names[name] {
			fixes = append(fixes, "show {"+name+"}")
		}
	}
	return fixes
}

// needs lists the placeholders that a layout must show for a mail of this shape, given those that it does show.
//
// A mail with a "This wasn't me" link verifies an address. A layout may word that mail itself, and may offer only one of the
// link and the code. Such words would be wrong in any other mail, so there the layout must show our messages and every method.
func (s Shape) needs(shown map[string]bool) (names []string) {
	if s.Decline {
		names = append(names, "decline_link")
	} else {
		names = append(names, "opening", "not_you")
	}
	if s.Description {
		names = append(names, "description")
	}
	if s.Decline && s.Code && (shown["link"] || shown["code"]) {
		return names
	}
	if s.Link {
		names = append(names, "link")
	}
	if s.Code {
		names = append(names, "code")
	}
	return names
}

// Gap is a kind of mail that a layout does not fit, with the changes that would make it fit.
type Gap struct {
	Mails string
	Fixes []string
}

// Gaps lists the kinds of mail that a valid layout does not fit. It returns none for "", which stands for the built-in layout.
func Gaps(layout string) (gaps []Gap) {
	if layout == "" {
		return nil
	}
	var singleUse []string
	for _, purpose := range ledger.Purposes {
		if purpose.IsSingleUse() {
			singleUse = append(singleUse, strings.ToLower(purpose.Rules().Label))
		}
	}
	others := " (" + strings.Join(singleUse, ", ") + ")"

	described := Gap{Mails: "mails with a description"}
	for _, kind := range []struct {
		mails string
		shape Shape
	}{
		{"verification mails with a link and a code", ordinary},
		{"verification mails with only a link", Shape{Link: true, Decline: true}},
		{"mails with only a code", Shape{Code: true}},
		{"single-use mails with a link and a code" + others, Shape{Link: true, Code: true}},
		{"single-use mails with only a link", Shape{Link: true}},
	} {
		fixes := Misfits(layout, kind.shape)
		if len(fixes) > 0 {
			gaps = append(gaps, Gap{kind.mails, fixes})
		}
		kind.shape.Description = true
		for _, fix := range Misfits(layout, kind.shape) {
			if !slices.Contains(fixes, fix) && !slices.Contains(described.Fixes, fix) {
				described.Fixes = append(described.Fixes, fix)
			}
		}
	}
	if len(described.Fixes) > 0 {
		gaps = append(gaps, described)
	}
	return gaps
}

// Warning returns what the author of a valid layout should know: that Gmail would clip it, and which mails it does not fit. It
// returns "" if neither applies.
func Warning(layout string) string {
	var mails []string
	for _, gap := range Gaps(layout) {
		mails = append(mails, gap.Mails)
	}
	if mails == nil {
		return ClipWarning(layout)
	}
	misfits := "Our layout is used in place of yours for " + strings.Join(mails, "; ") + ". The console's Branding page says what to change."
	return strings.TrimSpace(ClipWarning(layout) + " " + misfits)
}
