package bounce

// A notice is a report in plain words, as Exim, qmail and many others write it.

import (
	"regexp"
	"strings"

	"github.com/emersion/go-message"

	"counterfoil/internal/ledger"
)

var (
	serverSender = regexp.MustCompile(`(?i)mailer.?daemon|post.?master|mail.delivery|<>`)
	// returnsMail marks a notice from any sender, if our mail follows as an attachment.
	returnsMail = regexp.MustCompile(`(?i)could not be delivered`)
	// noticeSubject is anchored, since a person's reply may quote such a subject after "Re:".
	noticeSubject = regexp.MustCompile(`(?i)^\W*(undeliver|returned mail|failure notice|(mail )?delivery (status|fail|has failed|notification))`)
)

// isFromMailServer tells a notice from what a person or their automatic reply writes, whatever its words.
func isFromMailServer(header message.Header) bool {
	subject, _ := header.Text("Subject") // an unknown charset leaves it as it came
	return serverSender.MatchString(header.Get("From")) || noticeSubject.MatchString(subject) || header.Has("X-Failed-Recipients")
}

// quotedMail finds where a notice begins to quote our mail, whose words must not be taken for the server's.
var quotedMail = regexp.MustCompile(`(?im)^[>\s]*(received|return-path|dkim-signature|mime-version|content-type|auto-submitted):|` +
	`^ *--+ *(this is a copy|below this line|original message|enclosed is)`)

func beforeQuotedMail(text string) string {
	if start := quotedMail.FindStringIndex(text); start != nil {
		return text[:start[0]]
	}
	return text
}

var (
	stillTrying = regexp.MustCompile(`(?i)^(warning|delayed)|\(delay|warning (message )?only|only a (warning|temporary)|(is|been) delayed|not yet been delivered|` +
		`will (retry|be retried|keep trying|continue)|not need to (re-?send|send)`)
	failed = regexp.MustCompile(`(?i)fail|undeliver|error|reject|refus|problem|(not|n't|unable|able to)\s[^.]{0,30}(deliver|reach)`)
)

// readNotice gives no event for a notice of delay or of success.
func readNotice(subject, explanation string) Event {
	words := subject + " " + strings.Join(strings.Fields(explanation), " ")
	if stillTrying.MatchString(words) {
		return Event{}
	}
	event := failure(explanation, ledger.CauseUnexplained)
	if event.Cause == ledger.CauseUnexplained && !failed.MatchString(words) {
		return Event{}
	}
	event.Detail = essence(explanation)
	return event
}

var remoteReply = regexp.MustCompile(`\b[45]\d\d[ -]`)

// essence leaves out a notice's opening words, if it goes on to quote a server's reply.
func essence(explanation string) string {
	if start := remoteReply.FindStringIndex(explanation); start != nil {
		explanation = explanation[start[0]:]
	}
	return strings.Join(strings.Fields(explanation), " ")
}
