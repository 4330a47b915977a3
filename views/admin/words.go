package admin

import (
	"strings"

	"counterfoil/internal/auditlog"
)

// spellings has the display text of the stored values for which replacing underscores with spaces is not enough.
var spellings = map[string]string{
	"mailbox_limit":  "mailbox's budget",
	"client_limit":   "network's budget",
	"hard_bounce":    "no such mailbox",
	"needs_smtputf8": "letters that the relay can't send",
	"dead_link":      "button on a dead link",
	"api":            "API",
	"api_create":     "API create",
	"api_resend":     "API resend",
}

// Spell returns the display text for a stored value, such as "no such mailbox" for hard_bounce.
func Spell(stored string) string {
	if words, listed := spellings[stored]; listed {
		return words
	}
	return strings.ReplaceAll(stored, "_", " ")
}

func spellAction(stored string) string { return auditlog.Action(stored).Words() }

// word returns an optional value as a string, or "" if it is nil.
func word[State ~string](state *State) string {
	if state == nil {
		return ""
	}
	return string(*state)
}

// words converts a list of values to plain strings, as a drop-down needs them.
func words[State ~string](states []State) (list []string) {
	for _, state := range states {
		list = append(list, string(state))
	}
	return list
}
