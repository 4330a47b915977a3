package bounce

import (
	"bufio"
	"bytes"
	"io"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/emersion/go-message"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mailer"
	"counterfoil/internal/problem"
)

// maxDepth limits how deeply a mail's parts may nest. It leaves room for a report that was forwarded as an attachment.
const maxDepth = 8

// ErrNotMail is the refusal of a body that has no mail headers.
var ErrNotMail = problem.New(problem.InvalidBody, "The body is not a mail. Post the whole report, headers first.")

// preamble is what comes before the headers of a saved or piped mail: a byte order mark, blank
// lines, or an mbox separator.
var preamble = regexp.MustCompile(`^\x{feff}?\s*(From [^\n]*\n)?`)

// ParseReport reads a delivery status notification or an abuse report. Any other mail, such as an
// automatic reply or a notice of delay, gives no event.
func ParseReport(raw []byte) ([]Event, error) {
	raw = raw[len(preamble.Find(raw)):]
	// Errors in reading are ignored, here and below. A part that is cut short or in an unknown charset
	// is read as far as it goes, since the ids and the fields that we need are ASCII.
	entity, _ := message.Read(bytes.NewReader(raw))
	if entity == nil || entity.Header.Len() == 0 {
		return nil, ErrNotMail
	}

	var event Event
	// Servers quote our Message-ID in different places, so these headers and every part are searched.
	texts := []string{entity.Header.Get("In-Reply-To"), entity.Header.Get("References")}
	_ = entity.Walk(func(path []int, part *message.Entity, _ error) error {
		if len(path) > maxDepth {
			return ErrNotMail // only ends the walk
		}
		mediaType, _, _ := part.Header.ContentType()
		if strings.HasPrefix(mediaType, "multipart/") {
			return nil
		}
		body, _ := io.ReadAll(part.Body)
		texts = append(texts, string(body))
		if event.Kind == "" {
			event = readPart(mediaType, body)
		}
		return nil
	})
	event.IDs = quotedIDs(texts...)
	return keepIfKnown(event), nil
}

// readPart returns the event in one part of a mail. It has no Kind unless the part is a report.
func readPart(mediaType string, body []byte) Event {
	switch mediaType {
	case "message/delivery-status", "message/global-delivery-status":
		return mostSevere(body, readStatus)
	case "message/feedback-report":
		return mostSevere(body, readFeedback)
	}
	return Event{}
}

// severity ranks the kinds of event. An event with no Kind ranks 0.
var severity = map[ledger.ReportKind]int{
	ledger.ReportKindDelivered:  1,
	ledger.ReportKindSoftBounce: 2,
	ledger.ReportKindHardBounce: 3,
	ledger.ReportKindComplaint:  3,
}

// mostSevere reads each block of a report, and returns the most severe event. A block is a group of
// fields, written like mail headers. A delivery report has one for each recipient.
func mostSevere(body []byte, readBlock func(textproto.MIMEHeader) Event) Event {
	var worst Event
	blocks := textproto.NewReader(bufio.NewReader(bytes.NewReader(body)))
	for {
		fields, _ := blocks.ReadMIMEHeader()
		event := readBlock(fields)
		if severity[event.Kind] > severity[worst.Kind] {
			worst = event
		}
		if _, err := blocks.R.Peek(1); err != nil {
			return worst // nothing is left to read
		}
	}
}

// readStatus reads one block of a delivery status notification (RFC 3464).
func readStatus(fields textproto.MIMEHeader) Event {
	diagnostic := fields.Get("Diagnostic-Code")
	status := mailer.EnhancedCode(fields.Get("Status"))
	// Some servers put 5.0.0 for every failure, and the real status only in the remote reply.
	vague := status == "" || strings.HasSuffix(status, ".0.0")
	specific := mailer.EnhancedCode(diagnostic)
	if vague && specific != "" {
		status = specific
	}
	event := Event{Detail: status + " " + diagnostic}
	action := firstWord(fields.Get("Action"))
	switch {
	case action == "delivered":
		event.Kind = ledger.ReportKindDelivered
	case action == "failed" && mailer.NoSuchMailbox(status):
		event.Kind = ledger.ReportKindHardBounce
	case action == "failed":
		event.Kind = ledger.ReportKindSoftBounce
	}
	return event
}

// readFeedback reads one block of an abuse report (RFC 5965).
func readFeedback(fields textproto.MIMEHeader) Event {
	if firstWord(fields.Get("Feedback-Type")) != "abuse" {
		return Event{}
	}
	return Event{Kind: ledger.ReportKindComplaint, Detail: "abuse report"}
}

var word = regexp.MustCompile(`[a-z-]+`)

// firstWord returns a field's value in lower case, without the comment that may follow it.
func firstWord(value string) string { return word.FindString(strings.ToLower(value)) }
