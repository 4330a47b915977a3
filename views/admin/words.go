package admin

import (
	"strings"

	"counterfoil/internal/auditlog"
)

// spellings has the stored words that need more than their underscores taken out.
var spellings = map[string]string{
	"mailbox_limit":  "mailbox's budget",
	"client_limit":   "network's budget",
	"hard_bounce":    "no such mailbox",
	"needs_smtputf8": "letters that the relay can't send",
	"dead_link":      "button on a dead link",
	"api_create":     "API create",
	"api_resend":     "API resend",
}

// Spell turns a stored word, such as hard_bounce, into a reader's.
func Spell(stored string) string {
	if words, listed := spellings[stored]; listed {
		return words
	}
	return strings.ReplaceAll(stored, "_", " ")
}

func spellAction(stored string) string { return auditlog.Action(stored).Words() }

// word is a state that may be absent.
func word[State ~string](state *State) string {
	if state == nil {
		return ""
	}
	return string(*state)
}

// words is a list of states, for a drop-down.
func words[State ~string](states []State) (list []string) {
	for _, state := range states {
		list = append(list, string(state))
	}
	return list
}
