package delivery

// A refusal or a bounce may quote the mail's subject or its link. What we store of either must verify nothing.

import (
	"regexp"
	"strings"

	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

// Masked stands for the link and the code wherever a mail is shown to anyone but its reader.
var Masked = secret.Credential{Link: "hidden", Code: "••••••"}

func maskReply(reply string, credential secret.Credential) string {
	return strings.ReplaceAll(strings.ReplaceAll(reply, credential.Link, Masked.Link), credential.Code, Masked.Code)
}

// likeACode takes in longer numbers too, since an encoded subject can put digits right beside the code.
var likeACode = regexp.MustCompile(`\d{6,}`)

// maskReport has no credential to go by: a report may come after the key that made the code has been retired.
func maskReport(detail string, mail *Outgoing, promised *settings.Settings) string {
	if !promised.Printer(mail.Locale).HasCodeIn(messagesFor(mail.Mail, mail.Occasion).subject) {
		return detail
	}
	return likeACode.ReplaceAllString(detail, Masked.Code)
}
