// Package pages lays out what the person who verifies sees.
package pages

import (
	"time"

	"github.com/a-h/templ"

	"counterfoil/views/ui"
)

// SampleKinds are the pages that the console can preview. The first is the usual one.
var SampleKinds = []string{"waiting", "signup", "confirm", "verified", "expired"}

// Sample is a page about a made-up person.
func Sample(f Frame, kind string) templ.Component {
	const email = "name@example.com"
	switch kind {
	case "signup":
		return Signup(f, SignupForm{})
	case "confirm":
		return Confirm(f, email, "", false)
	case "verified":
		return Account(f, email, EraseForm{}, []Way{{Label: "continue_to_app"}})
	case "expired":
		return Say(f, Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", Ways: []Way{{Label: "new_mail_button"}}})
	}
	return Wait(f, Waiting{Phase: Pending, Email: email, HasCode: true, CanCorrect: true, Wait: time.Minute})
}
