package pages

import (
	"strings"

	"counterfoil/internal/ledger"
	"counterfoil/views/ui"
)

// Request describes what a page's verification asks of the person. It is zero on a page that has no verification.
type Request struct {
	Purpose ledger.Purpose
	Methods ledger.MethodSet
	// Description is the app's own line about the request. It is empty where the page must not show it.
	Description string
	// HasNoWorkingMail is set on a waiting page whose mail is unsent, undelivered or expired, so that no message points to its link.
	HasNoWorkingMail bool
}

func (r Request) isSingleUse() bool { return r.Purpose != "" && r.Purpose.IsSingleUse() }

// messageID returns the id of one of the purpose's own messages, such as page_reset_button.
func (r Request) messageID(prefix, suffix string) string {
	return prefix + "_" + string(r.Purpose) + "_" + suffix
}

// The pages' messages were written for a mail that verifies an address, and has both a link and a six-digit code. These
// tables name the message that replaces each one that would be untrue of another kind of mail.
var (
	withoutLink = map[string]string{
		"signup_lead":    "signup_code_lead",
		"pending_body":   "pending_code_body",
		"uncertain_body": "uncertain_code_body",
		"expired_title":  "expired_code_title",
		"stopped_body":   "stopped_code_body",
		"replaced_body":  "replaced_code_body",
		"elsewhere_body": "elsewhere_code_body",
		"cancelled_body": "cancelled_mail_body",
		"corrected_body": "cancelled_mail_body",
	}
	withoutWorkingLink = map[string]string{
		"code_code_locked":    "code_only_locked",
		"code_mailbox_locked": "code_only_mailbox_locked",
		"code_token_expired":  "code_only_expired",
	}
	withoutCode = map[string]string{
		"cancelled_body": "cancelled_mail_body",
		"decline_body":   "decline_link_body",
	}
	withLongCode = map[string]string{
		"code_label":     "long_code_label",
		"code_malformed": "long_code_malformed",
	}
	despiteComplaints = map[string]string{"press_blocked": "press_undeliverable"}
)

// shortCodeDigits is the length of code that the messages code_label and code_malformed name.
const shortCodeDigits = 6

// fit returns the id of the message that says for this request what the message with the given id says for the usual one.
func (r Request) fit(id string) string {
	rules := r.Purpose.Rules()
	switch {
	case !r.Methods.HasLink() && withoutLink[id] != "":
		return withoutLink[id]
	case (!r.Methods.HasLink() || r.HasNoWorkingMail) && withoutWorkingLink[id] != "":
		return withoutWorkingLink[id]
	case !r.Methods.HasCode() && withoutCode[id] != "":
		return withoutCode[id]
	case rules.CodeDigits > shortCodeDigits && withLongCode[id] != "":
		return withLongCode[id]
	case rules.IgnoresComplaints && despiteComplaints[id] != "":
		return despiteComplaints[id]
	case r.isSingleUse() && (id == "confirm_button" || id == "code_button"):
		return r.messageID("page", "button")
	}
	return id
}

// T returns the message with this id, or the one that replaces it for the page's purpose and methods.
func (f Frame) T(id string, pairs ...string) string { return f.Printer.T(f.Request.fit(id), pairs...) }

// subject says what a single-use request asks for, in the words of its mail's subject.
func (f Frame) subject() string { return f.Subject(f.Request.messageID("mail", "subject"), "") }

// notYou returns the id of the message that tells a reader who made no single-use request what to do.
func (r Request) notYou() string { return r.messageID("mail", "not_you") }

// address returns an address as the page may show it. A single-use request's address is masked, as in a•••@e•••.com,
// because typing it is what tells the person from a mail scanner.
func (r Request) address(email string) string {
	if !r.isSingleUse() {
		return email
	}
	const hidden = "•••"
	local, domain, _ := strings.Cut(email, "@")
	ending := domain[strings.LastIndex(domain, ".")+1:]
	return firstLetter(local) + hidden + "@" + firstLetter(domain) + hidden + "." + ending
}

func firstLetter(word string) string { return string([]rune(word)[:1]) }

// Ended returns the message for a single-use request whose mail no longer works. It says how to get a new mail, which only the
// app can send. title and body are message ids, and body may be empty.
func (r Request) Ended(title, body string, toApp []NextStep) Message {
	return Message{Tone: ui.Warn, Title: title, Body: body, Advice: r.messageID("page", "again"), NextSteps: toApp, Footnote: r.notYou()}
}

// Spent returns the message for a single-use request that was proven. It claims nothing about this browser, because the
// mail may have been used in another.
func (r Request) Spent(toApp []NextStep) Message {
	message := r.Ended("spent_title", "spent_body", toApp)
	message.Tone, message.Footnote = ui.Plain, "spent_not_you"
	return message
}

// Superseded returns the message for a single-use request that the proof of another has cancelled. It does not say that
// nothing has happened, because that other request may have been a stranger's.
func (r Request) Superseded(toApp []NextStep) Message {
	message := r.Ended("stopped_title", "superseded_body", toApp)
	message.Footnote = "spent_not_you"
	return message
}

// InApp returns the message for a single-use request that only the app can confirm.
func (r Request) InApp(toApp []NextStep) Message {
	return Message{Tone: ui.Plain, Title: "one_more_step_title", Body: "in_app_body", NextSteps: toApp, Footnote: r.notYou()}
}
