package mailer

import (
	"errors"
	"fmt"
	"net/textproto"
	"os"

	"counterfoil/internal/ledger"
	"counterfoil/internal/text"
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

// Result is how one attempt ended.
type Result struct {
	// Stage is the last one that the attempt reached.
	Stage Stage
	// FailureReason is empty when the relay took the mail.
	FailureReason ledger.FailureReason
	// Reply is what the relay said, or our own explanation if it said nothing.
	Reply string
}

// OK reports whether nothing went wrong.
func (r Result) OK() bool { return r.FailureReason == "" }

// Permanent reports whether trying this mail again is pointless.
func (r Result) Permanent() bool {
	switch r.FailureReason {
	case ledger.FailureNoSuchMailbox, ledger.FailureRejected, ledger.FailureNeedsSMTPUTF8:
		return true
	}
	return false
}

// accepted is the result of a mail that the relay took.
func accepted(reply string) Result {
	return Result{Stage: EndOfData, Reply: text.Line("250 " + reply)}
}

// misconfigured is the result when the relay's URL doesn't fit the relay. It is recorded like a
// rejected login: the mail is kept, and the console warns.
func misconfigured(stage Stage, fault, advice string) Result {
	return Result{Stage: stage, FailureReason: ledger.FailureRelayRefused, Reply: text.Line(fault + ": " + advice)}
}

// failure is the result of an error, which is either a reply from the relay or a broken connection.
func failure(stage Stage, err error) Result {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return Result{
			Stage:         stage,
			FailureReason: classifyReply(stage, reply.Code, EnhancedCode(reply.Msg)),
			Reply:         text.Line(fmt.Sprintf("%d %s", reply.Code, reply.Msg)),
		}
	}

	result := Result{Stage: stage, FailureReason: ledger.FailureRelayUnreachable, Reply: text.Line(err.Error())}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		result.Reply = "no answer in time"
	}
	// The whole mail was sent, so the relay may have taken it.
	if stage == EndOfData {
		result.FailureReason = ledger.FailureUncertain
	}
	return result
}

// classifyReply says what a 4xx or 5xx reply means. A 5xx is often about our login or our sender,
// not the recipient. Then the mail must be kept until that is mended, and nobody must be blocked.
func classifyReply(stage Stage, code int, status string) ledger.FailureReason {
	aboutThisMail := stage == Recipient || stage == Data || stage == EndOfData
	if code < 500 {
		closing := code == 421
		if aboutThisMail && !closing {
			return ledger.FailureDeferred
		}
		return ledger.FailureRelayUnreachable
	}

	// Some relays report these two only once they have the recipient.
	aboutLogin := code == 530 || code == 534 || code == 535 || code == 538
	aboutSender := status == "5.1.7" || status == "5.1.8"
	if !aboutThisMail || aboutLogin || aboutSender {
		return ledger.FailureRelayRefused
	}
	if stage == Recipient && NoSuchMailbox(status) {
		return ledger.FailureNoSuchMailbox
	}
	return ledger.FailureRejected
}
