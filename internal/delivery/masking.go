package delivery

import (
	"bytes"
	"regexp"

	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

// Masked stands for the link and the code wherever a mail is shown to anyone but its reader.
var Masked = secret.Credential{Link: "hidden", Code: "••••••"}

var (
	likeALink = regexp.MustCompile(`[a-z2-7]{32}`)
	likeACode = regexp.MustCompile(`\d{6,}`)
	// encodedWords are a subject that is not all ASCII, as its header has it. The code may be split between two of them.
	encodedWords = regexp.MustCompile(`=\?[\w-]+\?[bqBQ]\?\S*(\s+=\?\S*)*`)
)

// mask is for a relay's reply or a bounce, which may quote the mail's link or its subject. It does without the
// credential, since a bounce may come after the key that made that has been retired.
func mask(words string, mail *Outgoing, promised *settings.Settings) string {
	words = likeALink.ReplaceAllStringFunc(words, func(found string) string {
		if bytes.Equal(secret.Digest(found), mail.Token.LinkHash) {
			return Masked.Link
		}
		return found
	})
	if !promised.Printer(mail.Locale).HasCodeIn(messagesFor(mail.Mail, mail.Occasion).subject) {
		return words
	}
	return likeACode.ReplaceAllString(encodedWords.ReplaceAllString(words, "(the subject)"), Masked.Code)
}
