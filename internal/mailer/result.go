package mailer

import (
	"errors"
	"fmt"
	"net/textproto"
	"os"
	"regexp"
	"slices"
	"strings"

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
	Stage Stage
	// FailureReason is empty when the relay took the mail.
	FailureReason ledger.FailureReason
	Reply         string
}

// OK reports whether nothing went wrong.
func (r Result) OK() bool { return r.FailureReason == "" }

// Permanent reports whether trying this mail again is pointless.
func (r Result) Permanent() bool {
	return r.FailureReason == ledger.FailureNoSuchMailbox || r.FailureReason == ledger.FailureRejected || r.FailureReason == ledger.FailureNeedsSMTPUTF8
}

var enhancedCode = regexp.MustCompile(`(?:^|[\s;:#(-])([245]\.\d{1,3}\.\d{1,3})(?:$|[^.\d]|\.\D|\.$)`)

// EnhancedCode finds an RFC 3463 status, such as 5.1.1, in a reply. It is not fooled by an IP address.
func EnhancedCode(reply string) string {
	if match := enhancedCode.FindStringSubmatch(reply); match != nil {
		return match[1]
	}
	return ""
}

// NoSuchMailbox reports whether a status says that the mailbox or its domain doesn't exist.
func NoSuchMailbox(status string) bool {
	return slices.Contains([]string{"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"}, status)
}

// failure classifies an error by the stage that it came at, and by the relay's reply if there was one.
func failure(stage Stage, err error) Result {
	reply, replied := errors.AsType[*textproto.Error](err)
	if replied {
		return Result{stage, classify(stage, reply.Code, EnhancedCode(reply.Msg)), text.Line(fmt.Sprintf("%d %s", reply.Code, reply.Msg))}
	}
	result := Result{stage, ledger.FailureRelayUnreachable, text.Line(err.Error())}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		result.Reply = "no answer in time"
	}
	if stage == EndOfData {
		result.FailureReason = ledger.FailureUncertain
	}
	return result
}

// classify is slow to blame the recipient: a 5xx is often about us, and then the mail must be kept.
func classify(stage Stage, code int, status string) ledger.FailureReason {
	aboutThisMail := stage == Recipient || stage == Data || stage == EndOfData
	switch {
	case code < 500 && aboutThisMail && code != 421:
		return ledger.FailureDeferred
	case code < 500:
		return ledger.FailureRelayUnreachable
	case !aboutThisMail, code == 530, code == 534, code == 535, code == 538, status == "5.1.7", status == "5.1.8":
		return ledger.FailureRelayRefused
	case stage == Recipient && NoSuchMailbox(status):
		return ledger.FailureNoSuchMailbox
	}
	return ledger.FailureRejected
}

// refusal is a fault of our set-up that the relay didn't have to answer for us to know it.
func refusal(stage Stage, explanation ...string) Result {
	return Result{stage, ledger.FailureRelayRefused, text.Line(strings.Join(explanation, ": "))}
}

func accepted(reply string) Result { return Result{Stage: EndOfData, Reply: text.Line("250 " + reply)} }
