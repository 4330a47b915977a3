// Package pages holds the templates of the public pages, on which a person verifies an address.
package pages

import (
	"time"

	"github.com/a-h/templ"

	"counterfoil/views/ui"
)

// SampleKinds lists the pages that the console can preview. The first is the default.
var SampleKinds = []string{"waiting", "signup", "confirm", "verified", "expired"}

// Sample returns the page of the given kind, filled with made-up data, for the console's preview.
func Sample(f Frame, kind string) templ.Component {
	const email = "name@example.com"
	switch kind {
	case "signup":
		return Signup(f, SignupForm{})
	case "confirm":
		return Confirm(f, email, "", false)
	case "verified":
		return Account(f, email, EraseForm{}, []NextStep{{Label: "continue_to_app"}})
	case "expired":
		return MessagePage(f, Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", NextSteps: []NextStep{{Label: "new_mail_button"}}})
	}
	return Wait(f, Waiting{Phase: Pending, Email: email, HasCode: true, CanCorrect: true, Wait: time.Minute})
}
