package bounce

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // lets message decode text that is not UTF-8

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/problem"
)

// maxDepth limits how deeply a mail's parts may nest. It leaves room for a report that was forwarded as an attachment.
const maxDepth = 8

// ErrNotMail is the error that ParseReport returns for a body with no mail headers.
var ErrNotMail = problem.New(problem.InvalidBody, "The body is not a mail. Post the whole report, headers first.")

// preamble is what comes before the headers of a saved or piped mail: a byte order mark, blank
// lines, or an mbox separator.
var preamble = regexp.MustCompile(`^\x{feff}?\s*(From [^\n]*\n)?`)

// lineEnd matches the line ends other than LF. The MIME reader needs one kind throughout, and a piped mail may mix them.
var lineEnd = regexp.MustCompile(`\r+\n|\r`)

// ParseReport reads a delivery status notification, an abuse report, or a failure notice in plain words.
// Any other mail, such as an automatic reply or a notice of delay, gives no event.
func ParseReport(raw []byte) ([]Event, error) {
	raw = lineEnd.ReplaceAll(raw, []byte("\n"))
	raw = raw[len(preamble.Find(raw)):]
	// Errors in reading are ignored, here and below. A part that is cut short or in an unknown charset
	// is read as far as it goes, since the ids and the fields that we need are ASCII.
	entity, _ := message.Read(bytes.NewReader(raw))
	if entity == nil || entity.Header.Len() == 0 {
		return nil, ErrNotMail
	}
	subject, _ := entity.Header.Text("Subject")
	found := contents{subject: subject}
	if err := found.add(entity, 0); err != nil {
		found.addDamaged(raw)
	}
	// Servers quote our Message-ID in different places, so every part is searched.
	return keepIfKnown(found.event().quoting(found.texts...)), nil
}

// contents collects the relevant parts of a report mail, including the parts of any failure notice that is attached to it.
type contents struct {
	// texts holds the body of every part, and the In-Reply-To and References headers. They are searched for our mail's id.
	texts []string
	// status is the first delivery status part, and feedback the first abuse report.
	status   []byte
	feedback []byte
	// returnedTo is the To header of the mail that the report returns.
	returnedTo string
	// explanation is what the mail says to a human reader.
	explanation string
	// subject is the subject of the outermost mail.
	subject string
	// isNotice is true if a mail server wrote the mail, and not a person.
	isNotice bool
}

func (c *contents) add(mail *message.Entity, depth int) error {
	c.texts = append(c.texts, mail.Header.Get("In-Reply-To"), mail.Header.Get("References"))
	c.isNotice = c.isNotice || isFromMailServer(mail.Header)
	var explanation string
	err := mail.Walk(func(path []int, part *message.Entity, _ error) error {
		if depth+len(path) > maxDepth {
			return errors.New("the parts nest too deeply")
		}
		mediaType, _, _ := part.Header.ContentType()
		if strings.HasPrefix(mediaType, "multipart/") {
			return nil
		}
		body, _ := io.ReadAll(part.Body)
		c.texts = append(c.texts, string(body))
		if c.returnedTo == "" && (strings.Contains(mediaType, "rfc822") || strings.HasPrefix(mediaType, "message/global")) {
			c.returnedTo = string(toHeader.Find(body))
		}
		switch {
		case strings.HasSuffix(mediaType, "delivery-status") && c.status == nil:
			c.status = body
		case mediaType == "message/feedback-report" && c.feedback == nil:
			c.feedback = body
		case mediaType == "message/rfc822" && c.status == nil:
			c.isNotice = c.isNotice || returnsMail.MatchString(explanation)
			c.addAttached(body, depth+len(path)+1)
		case (mediaType == "text/plain" || mediaType == "") && explanation == "":
			explanation = beforeQuotedMail(string(body))
		}
		return nil
	})
	c.explanation = explanation + "\n" + c.explanation
	return err
}

var toHeader = regexp.MustCompile(`(?im)^to:.*(\n[ \t].*)*`)

var statusPart = regexp.MustCompile(`(?is)content-type: *message/delivery-status.*?\n\r?\n(.*?)\n--`)

// addDamaged is the fallback for a mail whose MIME parts cannot all be parsed, for example because of a broken header. It
// keeps the raw mail to search for ids, and finds the delivery status part with a regexp.
func (c *contents) addDamaged(raw []byte) {
	c.texts = append(c.texts, string(raw))
	if part := statusPart.FindSubmatch(raw); part != nil && c.status == nil {
		c.status = part[1]
	}
}

// addAttached adds the contents of an attached mail if a mail server wrote it, since some gateways forward a failure notice
// as an attachment. Any other attached mail, such as our own returned mail, is skipped.
func (c *contents) addAttached(raw []byte, depth int) {
	attached, _ := message.Read(bytes.NewReader(raw))
	if attached != nil && isFromMailServer(attached.Header) {
		_ = c.add(attached, depth) // on an error, the parts read so far are kept
	}
}

func (c *contents) event() Event {
	switch {
	case c.feedback != nil:
		return mostSevere(c.feedback, readFeedback)
	case hasAction.Match(c.status):
		return mostSevere(c.status, c.readStatus)
	case c.isNotice:
		return readNotice(c.subject, c.explanation)
	}
	return Event{}
}

var hasAction = regexp.MustCompile(`(?im)^action *:`)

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
func (c *contents) readStatus(fields textproto.MIMEHeader) Event {
	switch firstWord(fields.Get("Action")) {
	case "delivered":
		return delivered(fields.Get("Diagnostic-Code"))
	case "failed", "failure", "expired":
		// Status is only the reporting server's guess. The remote server's reply, in Diagnostic-Code, takes precedence.
		status := fields.Get("Status")
		guess := reply.Read(status).FromReport(ledger.CauseUnexplained)
		diagnostic := fields.Get("Diagnostic-Code")
		if diagnostic == "" && guess == ledger.CauseUnexplained {
			diagnostic = fromServerReply(c.explanation)
		}
		event := failure(diagnostic+stageIn(c.explanation), guess)
		event.Detail = strings.TrimSpace(status + " " + diagnostic)
		event.originalRecipient = cmp.Or(fields.Get("Original-Recipient"), c.returnedTo)
		event.finalRecipient = fields.Get("Final-Recipient")
		return event
	}
	return Event{}
}

var stageOfRefusal = regexp.MustCompile(`(?i)\(in\s+reply\s+to\s[^)]+\)`)

// stageIn returns a phrase such as " (in reply to RCPT TO command)" from a report's explanation, or "". Postfix names the
// refused command only in this human-readable part of its report.
func stageIn(explanation string) string {
	if stage := stageOfRefusal.FindString(explanation); stage != "" {
		return " " + stage
	}
	return ""
}

// readFeedback reads one block of an abuse report (RFC 5965).
func readFeedback(fields textproto.MIMEHeader) Event {
	if firstWord(fields.Get("Feedback-Type")) != "abuse" {
		return Event{}
	}
	return complaint("abuse report")
}

var word = regexp.MustCompile(`[a-z-]+`)

// firstWord returns a field's value in lower case, without the comment that may follow it.
func firstWord(value string) string { return word.FindString(strings.ToLower(value)) }

// A notice is a bounce mail in free text, with no machine-readable status part. Exim, qmail and many others send these.

var (
	serverSender = regexp.MustCompile(`(?i)mailer.?daemon|post.?master|mail.delivery|<>`)
	// returnsMail matches a phrase that marks a mail as a notice, whoever sent it, if an attached mail follows the phrase.
	returnsMail = regexp.MustCompile(`(?i)could not be delivered`)
	// noticeSubject is anchored, since a person's reply may quote such a subject after "Re:".
	noticeSubject = regexp.MustCompile(`(?i)^\W*(undeliver|returned mail|failure notice|(mail )?delivery (status|fail|has failed|notification))`)
)

// isFromMailServer reports whether the headers show that a mail server wrote the mail. The body is not used, because a
// person's reply or an out-of-office message can contain the same words as a bounce.
func isFromMailServer(header message.Header) bool {
	subject, _ := header.Text("Subject") // with an unknown charset, the subject is returned undecoded
	return serverSender.MatchString(header.Get("From")) || noticeSubject.MatchString(subject) || header.Has("X-Failed-Recipients")
}

// quotedMail matches where a notice starts to quote our mail. Text after that point must not be read as the server's reason.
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

// readNotice returns the bounce that a free-text notice describes, or an empty event if it reports a delay or a success.
func readNotice(subject, explanation string) Event {
	words := subject + " " + strings.Join(strings.Fields(explanation), " ")
	if stillTrying.MatchString(words) {
		return Event{}
	}
	event := failure(explanation, ledger.CauseUnexplained)
	if event.Cause == ledger.CauseUnexplained && !failed.MatchString(words) {
		return Event{}
	}
	event.Detail = fromServerReply(explanation)
	return event
}

var remoteReply = regexp.MustCompile(`\b[45]\d\d[ -]`)

// fromServerReply returns a notice's text from the first SMTP error code onward, as one line. If there is no such code, it
// returns the whole text as one line.
func fromServerReply(explanation string) string {
	if start := remoteReply.FindStringIndex(explanation); start != nil {
		explanation = explanation[start[0]:]
	}
	return strings.Join(strings.Fields(explanation), " ")
}
