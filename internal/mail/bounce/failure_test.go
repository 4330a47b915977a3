package bounce

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
)

func dsn(status, diagnostic string) string {
	return changed("5.1.1", status+"\nDiagnostic-Code: "+diagnostic)
}

func notice(from, subject, words string) string {
	return "From: " + from + "\nSubject: " + subject + "\n\n" + words +
		"\n\nReceived: by relay.example\nSubject: Spam Filters Ltd\nMessage-ID: <" + quotedID + "@example.com>\n"
}

func attached(mail string) string {
	return "From: gateway@example.com\nContent-Type: multipart/mixed; boundary=outer\n\n--outer\nContent-Type: message/rfc822\n\n" + mail + "\n--outer--\n"
}

func TestBounceMailsHaveTheirCauses(t *testing.T) {
	const daemon = "Mail Delivery System <MAILER-DAEMON@relay.example>"
	for raw, want := range map[string]ledger.Cause{
		dsn("5.1.3", "smtp; 553 Your server is listed at a blocklist"):                     "refused_by_their_server",
		dsn("5.1.1", "smtp; 550 Go away"):                                                  "unexplained",
		dsn("5.4.4", "X-Postfix; Host or domain name not found"):                           "no_such_mailbox",
		dsn("5.0.0", "smtp; 550 User unknown"):                                             "no_such_mailbox",
		dsn("4.4.1", "X-Postfix; connect to mx.example[192.0.2.1]:25: Connection refused"): "deferred",
		attached("From: " + daemon + "\n" + report):                                        "no_such_mailbox",

		notice(daemon, "Mail delivery failed", "ana@example.com\n  550 5.1.1 No such user"):     "no_such_mailbox",
		notice(daemon, "failure notice", "<ana@example.com>:\nThe mailbox is full."):            "mailbox_full",
		notice(daemon, "Mail delivery failed", "Etwas ging schief."):                            "unexplained",
		notice(daemon, "Warning: message delayed", "450 No such user. We will keep trying."):    "",
		notice(daemon, "Successful mail delivery", "Your mail was passed on."):                  "",
		notice("ana@example.com", "Out of office", "This mailbox no longer exists."):            "",
		notice("ana@example.com", "Re: Undeliverable", "Your site says 550 user unknown. Why?"): "",
	} {
		events, err := ParseReport([]byte(raw))
		var got ledger.Cause
		if len(events) > 0 && len(events[0].IDs) > 0 {
			got = events[0].Cause
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q from:\n%s", got, err, want, raw)
		}
	}
}

// eventOf reads one provider's record, which needs no signature here.
func eventOf[Record interface{ event() Event }](t *testing.T, text string) Event {
	t.Helper()
	var record Record
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return record.event()
}

type provider struct {
	read func(*testing.T, string) Event
	// permanent is a failure for good, with WORDS for the remote server's reply.
	permanent string
	// suppressed is a mail that the provider didn't try.
	suppressed string
}

var providers = map[string]provider{
	"ses": {
		eventOf[sesRecord],
		`{"eventType":"Bounce","bounce":{"bounceType":"Permanent","bouncedRecipients":[{"diagnosticCode":"WORDS"}]}}`,
		`{"eventType":"Bounce","bounce":{"bounceType":"Permanent","bounceSubType":"OnAccountSuppressionList"}}`,
	},
	"postmark": {
		eventOf[postmarkRecord],
		`{"RecordType":"Bounce","Type":"HardBounce","Details":"WORDS"}`,
		`{"RecordType":"Bounce","Type":"SMTPApiError"}`,
	},
	"sendgrid": {
		eventOf[sendGridRecord],
		`{"event":"bounce","type":"bounce","reason":"WORDS"}`,
		`{"event":"dropped","reason":"Spam Reporting Address"}`,
	},
	"mailgun": {
		eventOf[mailgunEvent],
		`{"event":"failed","severity":"permanent","reason":"bounce","delivery-status":{"description":"WORDS"}}`,
		`{"event":"failed","severity":"permanent","reason":"suppress-bounce"}`,
	},
	"resend": {
		eventOf[resendPayload],
		`{"type":"email.bounced","data":{"bounce":{"type":"Permanent","message":"It bounced.","diagnosticCode":["WORDS"]}}}`,
		`{"type":"email.suppressed"}`,
	},
}

func TestProvidersPermanentBlocksOnlyADeadAddress(t *testing.T) {
	for name, p := range providers {
		for words, want := range map[string]string{
			"smtp; 550 5.1.1 User unknown":         "hard_bounce no_such_mailbox",
			"550 DMARC check failed":               "soft_bounce refused_by_their_server",
			"554 Rejected, listed at bl.example":   "soft_bounce refused_by_their_server",
			"552 Mailbox full":                     "soft_bounce mailbox_full",
			"550 Administrative prohibition today": "soft_bounce unexplained",
		} {
			event := p.read(t, strings.Replace(p.permanent, "WORDS", words, 1))
			if got := string(event.Kind) + " " + string(event.Cause); got != want || !strings.Contains(event.Detail, words) {
				t.Errorf("%s, saying %q, gave %+v; want %s", name, words, event, want)
			}
		}
		if event := p.read(t, p.suppressed); event.Kind != "soft_bounce" || event.Cause != "suppressed_by_provider" {
			t.Errorf("%s's suppression gave %+v", name, event)
		}
	}
}

func TestSendGridsDropOfABouncedAddressBlocks(t *testing.T) {
	if event := eventOf[sendGridRecord](t, `{"event":"dropped","reason":"Bounced Address"}`); event.Kind != "hard_bounce" {
		t.Errorf("got %+v", event)
	}
}

func TestSESNoticeThatIsNoFailureOfTheRecipient(t *testing.T) {
	const transient = `{"eventType":"Bounce","bounce":{"bounceType":"Transient","bounceSubType":%q,"bouncedRecipients":[{%s}]}}`
	for record, want := range map[string]string{
		fmt.Sprintf(transient, "General", `"emailAddress":"ana@example.com"`):                   " ",
		fmt.Sprintf(transient, "General", `"diagnosticCode":"550 4.4.7 Expired"`):               "soft_bounce unexplained",
		fmt.Sprintf(transient, "ContentRejected", ""):                                           "soft_bounce unexplained",
		`{"eventType":"Complaint","complaint":{"complaintSubType":"OnAccountSuppressionList"}}`: "soft_bounce suppressed_by_provider",
		`{"eventType":"Complaint","complaint":{"complaintSubType":null}}`:                       "complaint ",
	} {
		event := eventOf[sesRecord](t, record)
		if got := string(event.Kind) + " " + string(event.Cause); got != want {
			t.Errorf("%s gave %q; want %q", record, got, want)
		}
	}
	const outOfOffice = `{"type":"email.bounced","data":{"bounce":{"type":"Transient","subType":"General","message":"It bounced."}}}`
	if event := eventOf[resendPayload](t, outOfOffice); event.Kind != "" {
		t.Errorf("Resend's report of an automatic reply gave %+v", event)
	}
}

func TestBounceTextIsReadInItsCharset(t *testing.T) {
	for charset, c := range map[string]struct{ encoded, want string }{
		"ISO-8859-1":  {"Empf\xe4nger", "Empfänger"},
		"ISO-2022-JP": {"\x1b$B08@h\x1b(B", "宛先"},
	} {
		raw := "Content-Type: text/plain; charset=" + charset + "\n" + notice("MAILER-DAEMON@relay.example", "failure notice", "550 5.1.1 "+c.encoded)
		events, err := ParseReport([]byte(raw))
		if err != nil || len(events) != 1 || !strings.Contains(events[0].Detail, c.want) {
			t.Errorf("%s gave %+v, %v; want the text %s", charset, events, err, c.want)
		}
	}
}

func TestOnlyAFailureOfOursIsSentAgain(t *testing.T) {
	const postmarkError = `{"RecordType":"Bounce","Type":"SMTPApiError","Details":%q}`
	for _, c := range []struct {
		provider, record string
		wantUnsent       bool
	}{
		{"ses", `{"eventType":"Reject","reject":{"reason":"Bad content"}}`, true},
		{"postmark", fmt.Sprintf(postmarkError, "The 'From' address you supplied is not a Sender Signature on your account."), true},
		{"postmark", fmt.Sprintf(postmarkError, "You tried to send to an inactive recipient: credits@example.com"), false},
		{"sendgrid", `{"event":"dropped","reason":"A reason that is new"}`, true},
		{"sendgrid", `{"event":"dropped","reason":"Unsubscribed Address"}`, false},
		{"resend", `{"type":"email.failed","data":{"failed":{"reason":"reached_daily_quota"}}}`, true},
		{"resend", `{"type":"email.failed","data":{"failed":{"reason":"invalid_recipient"}}}`, false},
	} {
		if event := providers[c.provider].read(t, c.record); event.IsUnsent != c.wantUnsent || event.Kind != ledger.ReportKindSoftBounce {
			t.Errorf("%s gave %+v", c.record, event)
		}
	}
}
