package mailer

import (
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"os"
	"strings"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
)

// Stage is a step of the SMTP conversation.
type Stage string

// The stages, in order.
const (
	Connect   Stage = "connect"
	TLS       Stage = "tls"
	Greeting  Stage = "greeting"
	Auth      Stage = "auth"
	Sender    Stage = "mail from"
	Recipient Stage = "rcpt to"
	Data      Stage = "data"
	EndOfData Stage = "end of data"
)

// knowsRecipient reports whether the relay has heard whom the mail is for. Until then, nothing can be their fault.
func (s Stage) knowsRecipient() bool { return s == Recipient || s == Data || s == EndOfData }

// closingCode is what a relay says as it hangs up, whatever the mail.
const closingCode = "421"

// Result is how one attempt ended.
type Result struct {
	// Relay is the Name of the one that was tried.
	Relay string
	// Domain is the recipient's.
	Domain string
	// OwnSender says that the mail came from an app's own sender.
	OwnSender bool
	// Stage is the last one that the attempt reached.
	Stage Stage
	// FailureReason is empty when the relay took the mail.
	FailureReason ledger.FailureReason
	// Cause says more about the reason rejected, and is otherwise nil.
	Cause *ledger.Cause
	// Reply is what the relay said, or our own explanation if it said nothing. It leaves this package
	// only after reply.Redact, so it may be stored, shown or logged.
	Reply string
	// TimedOut says that the relay might have answered if we had waited longer.
	TimedOut bool
}

// OK reports whether nothing went wrong.
func (r Result) OK() bool { return r.FailureReason == "" }

// Refused reports whether the relay refused this mail for good, and not on our account.
func (r Result) Refused() bool {
	return r.FailureReason == ledger.FailureNoSuchMailbox || r.FailureReason == ledger.FailureRejected
}

// Permanent reports whether trying this mail again is pointless.
func (r Result) Permanent() bool {
	return r.Refused() || r.FailureReason == ledger.FailureNeedsSMTPUTF8
}

// RelayAtFault reports whether a mail to anybody else would probably have failed too.
func (r Result) RelayAtFault() bool {
	if r.FailureReason == ledger.FailureDeferred {
		// The statuses 4.3.x are about the mail system itself, such as a full disk.
		return r.Stage != Recipient || strings.HasPrefix(reply.Read(r.Reply).Status, "4.3.")
	}
	return !r.OK() && !r.Permanent()
}

// MayBeAboutDomain reports whether a fault of the relay may lie in its look-up of the recipient's domain.
func (r Result) MayBeAboutDomain() bool {
	return r.RelayAtFault() && r.Stage == Recipient && (r.TimedOut || r.FailureReason == ledger.FailureDeferred)
}

// MayBeAboutSender reports whether a fault of the relay may lie in an app's own sender: it let us in, and then
// stumbled over that sender, or refused the mail on our account.
func (r Result) MayBeAboutSender() bool {
	if !r.OwnSender || r.FailedToConnect() || reply.Read(r.Reply).Code == closingCode {
		return false
	}
	return r.Stage == Sender || r.FailureReason == ledger.FailureRelayRefused
}

// FailedToConnect reports whether the relay was away, or refused our login.
func (r Result) FailedToConnect() bool {
	return !r.OK() && r.Stage != Sender && !r.Stage.knowsRecipient()
}

// accepted is the result of a mail that the relay took.
func accepted(words string) Result {
	return Result{Stage: EndOfData, Reply: "250 " + words}
}

// misconfigured is the result when the relay's URL doesn't fit the relay. It is recorded like a
// rejected login: the mail is kept, and the console warns.
func misconfigured(stage Stage, fault, advice string) Result {
	return Result{Stage: stage, FailureReason: ledger.FailureRelayRefused, Reply: fault + ": " + advice}
}

// failure is the result of an error, which is either a reply from the relay or a broken connection.
func failure(stage Stage, err error) Result {
	if said, ok := errors.AsType[*textproto.Error](err); ok {
		return refusal(stage, fmt.Sprintf("%d %s", said.Code, said.Msg))
	}

	result := Result{Stage: stage, FailureReason: ledger.FailureRelayUnreachable, Reply: err.Error()}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		result.Reply = "no answer in time"
		result.TimedOut = true
	}
	// The whole mail was sent, so the relay may have taken it.
	if stage == EndOfData {
		result.FailureReason = ledger.FailureUncertain
	}
	return result
}

// refusal is the result of a 4xx or 5xx reply. One about our login, sender or quota can come at any
// stage. Then the mail must be kept until that is mended, and nobody must be blocked.
func refusal(stage Stage, words string) Result {
	said := reply.Read(words)
	cause := said.FromOurRelay()
	result := Result{Stage: stage, Reply: words}
	isClosing := said.Code == closingCode
	switch {
	case isClosing, said.Temporary() && !stage.knowsRecipient():
		result.FailureReason = ledger.FailureRelayUnreachable
	case cause == ledger.CauseOurRelay, !stage.knowsRecipient():
		result.FailureReason = ledger.FailureRelayRefused
	case said.Temporary():
		result.FailureReason = ledger.FailureDeferred
	case cause == ledger.CauseNoSuchMailbox:
		result.FailureReason = ledger.FailureNoSuchMailbox
	default:
		result.FailureReason = ledger.FailureRejected
		result.Cause = &cause
	}
	return result
}
