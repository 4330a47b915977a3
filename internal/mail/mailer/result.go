package mailer

import (
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"os"
	"strings"
	"time"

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

// knowsRecipient reports whether the recipient's address has been sent to the relay by this stage. A failure at an earlier
// stage cannot be caused by the recipient.
func (s Stage) knowsRecipient() bool { return s == Recipient || s == Data || s == EndOfData }

// closingCode is the SMTP code with which a relay announces that it is closing the connection. It is not about the mail.
const closingCode = "421"

// Result is how one attempt ended.
type Result struct {
	// Relay is the name of the relay that was tried.
	Relay string
	// Domain is the domain of the recipient's address.
	Domain string
	// OwnSender is true if the mail used an app's own sender address instead of the default sender.
	OwnSender bool
	// Stage is the last stage that the attempt reached.
	Stage Stage
	// FailureReason is empty when the relay took the mail.
	FailureReason ledger.FailureReason
	// Cause says why the relay rejected the mail. It is nil unless FailureReason is FailureRejected.
	Cause *ledger.Cause
	// Reply is the relay's reply, or our own explanation if there was no reply. Send and Probe pass it through reply.Redact,
	// so it is safe to store, show or log.
	Reply string
	// Unexplained is true if the relay refused the mail after it was told the recipient, and blamed neither the recipient nor our
	// account. The mail is kept, because such a refusal is more often our fault than the address's. But a stranger may have
	// chosen the recipient, so the refusal doesn't count against the relay.
	Unexplained bool
	// TimedOut is true if we gave up waiting for the relay, which might still have answered.
	TimedOut bool
	// DropsRepeats is true if the relay takes an idempotency key, and so does not send a repeated mail twice.
	DropsRepeats bool
	// RetryAfter is how long the relay asked us to wait before the next mail, or 0 if it did not say.
	RetryAfter time.Duration
	// ProviderMessageID is the id that a provider's API gave the mail that it accepted. It is empty for SMTP.
	ProviderMessageID string
}

// OK reports whether nothing went wrong.
func (r Result) OK() bool { return r.FailureReason == "" }

// Refused reports whether the relay permanently refused the mail for a reason that is about its recipient.
func (r Result) Refused() bool {
	return r.FailureReason == ledger.FailureNoSuchMailbox || r.FailureReason == ledger.FailureRejected
}

// Permanent reports whether trying this mail again is pointless.
func (r Result) Permanent() bool {
	return r.Refused() || r.FailureReason == ledger.FailureNeedsSMTPUTF8
}

// RelayAtFault reports whether the failure is taken to be the relay's, so that another relay might accept the mail.
func (r Result) RelayAtFault() bool {
	if r.FailureReason == ledger.FailureDeferred {
		// The statuses 4.3.x are about the mail system itself, such as a full disk.
		return r.Stage != Recipient || strings.HasPrefix(reply.Read(r.Reply).Status, "4.3.")
	}
	return !r.OK() && !r.Permanent()
}

// MayBeAboutDomain reports whether a failure that looks like the relay's fault could instead come from the recipient's
// domain. A relay may look up that domain at RCPT TO, and stall or defer the mail if the domain's DNS is broken.
func (r Result) MayBeAboutDomain() bool {
	return r.RelayAtFault() && r.Stage == Recipient && (r.TimedOut || r.FailureReason == ledger.FailureDeferred)
}

// MayBeAboutSender reports whether a failure that looks like the relay's fault could instead come from an app's own sender
// address. That is so if the login worked, and the relay then failed at MAIL FROM or objected to our account or sender.
func (r Result) MayBeAboutSender() bool {
	if !r.OwnSender || r.FailedToConnect() || reply.Read(r.Reply).Code == closingCode {
		return false
	}
	return r.Stage == Sender || r.FailureReason == ledger.FailureRelayRefused
}

// FailedToConnect reports whether the attempt failed before MAIL FROM: at connecting, TLS, the greeting or the login.
func (r Result) FailedToConnect() bool {
	return !r.OK() && r.Stage != Sender && !r.Stage.knowsRecipient()
}

// accepted returns the result for a mail that the relay accepted with the given reply text.
func accepted(words string) Result {
	return Result{Stage: EndOfData, Reply: "250 " + words}
}

// misconfigured returns the result for a relay URL whose settings don't match the relay. It is treated like a rejected
// login: the mail stays queued, and the console shows a warning.
func misconfigured(stage Stage, fault, advice string) Result {
	return Result{Stage: stage, FailureReason: ledger.FailureRelayRefused, Reply: fault + ": " + advice}
}

// failure converts an error at an SMTP stage to a result. The error is either the relay's reply or a broken connection.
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

// refusal converts a 4xx or 5xx reply to a result. Only a permanent reply about the recipient fails the mail. After any other
// reply, the mail stays queued until the problem is fixed or its link expires.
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
		result.Unexplained = stage.knowsRecipient() && said.IsUnexplained()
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
