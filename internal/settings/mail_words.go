package settings

// mail_subject_LANG and mail_opening_LANG are plain text, in which a brace is only a brace.
// They apply where the app's wording has no such message.

import (
	"fmt"
	"strings"

	"counterfoil/internal/locale"
)

var (
	mailWordLanguages = []string{"en", "de", "es", "fr", "pt", "ja"}
	mailWordIDs       = []string{"mail_subject", "mail_opening"}
)

func mailWordFields() []Field {
	var fields []Field
	for _, code := range mailWordLanguages {
		fields = append(fields,
			mailWordField("mail_subject_"+code, "Subject in "+locale.NameOf(code), 120),
			mailWordField("mail_opening_"+code, "Opening in "+locale.NameOf(code), 500),
		)
	}
	return fields
}

func mailWordField(name, label string, maxLength int) Field {
	value := func(s *Settings) *string {
		if s.mailWords == nil {
			s.mailWords = map[string]*string{}
		}
		if s.mailWords[name] == nil {
			s.mailWords[name] = new("")
		}
		return s.mailWords[name]
	}
	help := "Plain text. It applies unless the language's wording has its own."
	return Field{Name: name, Label: label, Group: MailWords, Help: help, Kind: line(0, maxLength, value)}
}

// MailWords returns the setting for mail_subject or mail_opening in a language, or "".
func (s *Settings) MailWords(id, language string) string {
	if value := s.mailWords[id+"_"+language]; value != nil {
		return *value
	}
	return ""
}

// hiddenMailWords warns if a mail_subject or mail_opening setting has no effect, because the language's wording
// has that message too. The name is that of the setting or the wording that changed. With no warning, it is "".
func (s *Settings) hiddenMailWords(name string) string {
	for _, code := range mailWordLanguages {
		for _, id := range mailWordIDs {
			isMeant := name == id+"_"+code || name == WordingName(code)
			if isMeant && s.MailWords(id, code) != "" && s.Printer(code).IsOwn(id) {
				return "The wording in " + locale.NameOf(code) + " has a " + id + ", which is used in place of the setting " + id + "_" + code + "."
			}
		}
	}
	return ""
}

// mailWordsComment is for the top of a language's file, which would otherwise not tell all that its readers get.
func (s *Settings) mailWordsComment(code string) (comment string) {
	for _, id := range mailWordIDs {
		if words := s.MailWords(id, code); words != "" {
			comment += fmt.Sprintf("# While %s is ours, the setting %s_%s is sent in its place: %s\n", id, id, code, words)
		}
	}
	return comment
}

func whyUnknown(name string) string {
	if strings.HasPrefix(name, "mail_subject_") || strings.HasPrefix(name, "mail_opening_") {
		return "there is no such setting: change this language's messages with counterfoil wording import"
	}
	return "there is no such setting"
}
