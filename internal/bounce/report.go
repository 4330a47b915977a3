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

// maxDepth of nested parts leaves room for a report that was forwarded as an attachment.
const maxDepth = 8

// ErrNotMail is the refusal of a body that has no mail headers.
var ErrNotMail = problem.New(problem.InvalidBody, "The body is not a mail. Post the whole report, headers first.")

// preamble is what comes before the headers of a saved or piped mail: a byte order mark, blank
// lines, or an mbox separator.
var preamble = regexp.MustCompile(`^\x{feff}?\s*(From [^\n]*\n)?`)

// ParseReport reads a delivery status notification or an abuse report. Any other mail, such as an
// automatic reply or a notice of delay, gives no event.
func ParseReport(raw []byte) ([]Event, error) {
	entity, _ := message.Read(bytes.NewReader(raw[len(preamble.Find(raw)):]))
	if entity == nil || entity.Header.Len() == 0 {
		return nil, ErrNotMail
	}
	event, quoted := Event{}, []string{entity.Header.Get("In-Reply-To"), entity.Header.Get("References")}
	// A part that is cut short or in an unknown charset is read as far as it goes: ids and fields are ASCII.
	_ = entity.Walk(func(path []int, part *message.Entity, _ error) error {
		mediaType, _, _ := part.Header.ContentType()
		if len(path) > maxDepth {
			return ErrNotMail
		}
		if strings.HasPrefix(mediaType, "multipart/") {
			return nil
		}
		body, _ := io.ReadAll(part.Body)
		quoted = append(quoted, string(body))
		if event.Kind == "" {
			event = readPart(mediaType, body)
		}
		return nil
	})
	event.IDs = quotedIDs(quoted...)
	return one(event), nil
}

// readPart returns the gravest event among a report part's blocks of fields.
func readPart(mediaType string, body []byte) (gravest Event) {
	read := map[string]func(textproto.MIMEHeader) Event{
		"message/delivery-status": readStatus, "message/global-delivery-status": readStatus, "message/feedback-report": readFeedback,
	}[mediaType]
	if read == nil {
		return Event{}
	}
	gravity := map[ledger.ReportKind]int{
		ledger.ReportKindDelivered: 1, ledger.ReportKindSoftBounce: 2, ledger.ReportKindHardBounce: 3, ledger.ReportKindComplaint: 3,
	}
	blocks := textproto.NewReader(bufio.NewReader(bytes.NewReader(body)))
	for {
		fields, _ := blocks.ReadMIMEHeader()
		if event := read(fields); gravity[event.Kind] > gravity[gravest.Kind] {
			gravest = event
		}
		if _, err := blocks.R.Peek(1); err != nil {
			return gravest
		}
	}
}

func readStatus(fields textproto.MIMEHeader) Event {
	diagnostic, status := fields.Get("Diagnostic-Code"), mailer.EnhancedCode(fields.Get("Status"))
	// Some servers put 5.0.0 for every failure, and the real status only in the remote reply.
	if specific := mailer.EnhancedCode(diagnostic); specific != "" && (status == "" || strings.HasSuffix(status, ".0.0")) {
		status = specific
	}
	event := Event{Detail: status + " " + diagnostic}
	switch action := firstWord(fields.Get("Action")); {
	case action == "delivered":
		event.Kind = ledger.ReportKindDelivered
	case action == "failed" && mailer.NoSuchMailbox(status):
		event.Kind = ledger.ReportKindHardBounce
	case action == "failed":
		event.Kind = ledger.ReportKindSoftBounce
	}
	return event
}

func readFeedback(fields textproto.MIMEHeader) Event {
	if firstWord(fields.Get("Feedback-Type")) != "abuse" {
		return Event{}
	}
	return Event{Kind: ledger.ReportKindComplaint, Detail: "abuse report"}
}

var word = regexp.MustCompile(`[a-z-]+`)

// firstWord drops the comment that may follow a field's value.
func firstWord(value string) string { return word.FindString(strings.ToLower(value)) }
