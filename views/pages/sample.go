// Package pages holds the templates of the public pages, on which a person verifies an address.
package pages

import (
	"time"

	"github.com/a-h/templ"

	"counterfoil/views/ui"
)

// SampleKinds lists the pages that the console can preview. The first is the default.
var SampleKinds = []string{"waiting", "signup", "confirm", "verified", "expired"}

// Sample returns the page of the given kind, filled with made-up data, for the console's preview. It is a page for f.Request.
func Sample(f Frame, kind string) templ.Component {
	const email = "name@example.com"
	request, toApp := f.Request, []NextStep{{Label: "continue_to_app"}}
	switch {
	case kind == "signup":
		f.Request = Request{} // the signup form only ever verifies an address
		return Signup(f, SignupForm{})
	case kind == "confirm":
		return Confirm(f, Link{Email: email, AsksAddress: request.isSingleUse()})
	case kind == "verified" && request.isSingleUse():
		return MessagePage(f, request.Spent(toApp))
	case kind == "verified":
		return Account(f, email, EraseForm{}, toApp)
	case kind == "expired" && request.isSingleUse():
		return MessagePage(f, request.Ended("expired_title", "", toApp))
	case kind == "expired":
		return MessagePage(f, Message{Tone: ui.Warn, Title: "expired_title", Body: "expired_body", NextSteps: []NextStep{{Label: "new_mail_button"}}})
	}
	return Wait(f, Waiting{Phase: Pending, Email: email, HasCode: request.Methods.HasCode(), CanCorrect: true, Wait: time.Minute})
}
