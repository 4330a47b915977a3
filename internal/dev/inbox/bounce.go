package inbox

import (
	"fmt"
	"strings"
)

// BounceReport is the delivery status notification that a mail server would return for a message.
func BounceReport(message Message, status, diagnostic string) []byte {
	const report = `From: MAILER-DAEMON@localhost
Subject: Undelivered mail
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part
Content-Type: message/delivery-status

Reporting-MTA: dns; localhost

Final-Recipient: rfc822; %[1]s
Action: failed
Status: %[2]s
Diagnostic-Code: smtp; 550 %[2]s %[3]s

--part
Content-Type: text/rfc822-headers

Message-ID: %[4]s

--part--
`
	format := strings.ReplaceAll(report, "\n", "\r\n")
	return fmt.Appendf(nil, format, message.To, status, diagnostic, message.MessageID)
}
