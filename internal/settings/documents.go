package settings

// A document is a setting that is a whole file: a language's wording, the style sheet, or the mail's layout.
// It is a value like any other, so history, rollback and experiments know it. It is absent while it is empty.

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unique"

	"counterfoil/internal/locale"
	"counterfoil/internal/mail/layout"
	"counterfoil/internal/text"
)

// The names of the theme's two documents.
const (
	Stylesheet = "stylesheet"
	MailLayout = "mail_layout"
)

const (
	wordingPrefix = "wording_"
	// maxDocument is twice a whole language in Hindi. Gmail cuts a mail short at about 100 KiB, once it is encoded.
	maxDocument = 40 << 10
	// MaxFile is larger, as a file of wording has comments, and messages that are not stored.
	MaxFile = 256 << 10
	// maxLanguages bounds a version, which holds all of an app's documents.
	maxLanguages = 100
)

// WordingName is the name of the document that has an app's own messages in a language.
func WordingName(code string) string { return wordingPrefix + strings.ToLower(code) }

// languageOf is the reverse. It gives "" for any other name.
func languageOf(name string) string {
	typed, isWording := strings.CutPrefix(name, wordingPrefix)
	if !isWording {
		return ""
	}
	code, err := locale.ParseCode(typed)
	if err != nil || WordingName(code) != name {
		return ""
	}
	return code
}

func documentNamed(name string) (Field, bool) {
	field := Field{Name: name, OwnerOnly: true}
	switch code := languageOf(name); {
	case name == Stylesheet:
		field.Label, field.exportCommand = "The style sheet", "theme export css"
		field.cleanDocument = cleanStylesheet
	case name == MailLayout:
		field.Label, field.exportCommand = "The mail's layout", "theme export html"
		field.cleanDocument = func(content string) (string, error) { return content, layout.Check(content) }
	case code != "":
		field.Label, field.exportCommand = "The wording in "+locale.NameOf(code), "wording export "+code
		field.cleanDocument = cleanWording
		field.OwnerOnly = false
	default:
		return Field{}, false
	}
	return field, true
}

// documentsOf lists the documents that at least one of the versions has, by name.
func documentsOf(versions ...*Settings) []Field {
	fields := map[string]Field{}
	for _, s := range versions {
		for name, value := range s.Values {
			if field, isDocument := documentNamed(name); isDocument && value != "" {
				fields[name] = field
			}
		}
	}
	return slices.SortedFunc(maps.Values(fields), func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
}

// checkDocument gives the same text whatever line ends the file was saved with.
func (k Kind) checkDocument(typed string) (string, error) {
	if text.Trim(typed) == "" {
		return "", nil
	}
	if err := text.CheckEncoding(typed); err != nil {
		return "", err
	}
	clean, err := k.cleanDocument(text.WithNewlines(typed))
	if err != nil {
		return "", err
	}
	if len(clean) > maxDocument {
		return "", fmt.Errorf("it is larger than %d KiB", maxDocument>>10)
	}
	return clean, nil
}

func cleanWording(content string) (string, error) {
	messages, err := locale.ParseFile(content)
	return messages.Encode(), err
}

func cleanStylesheet(content string) (string, error) {
	if strings.HasPrefix(text.Trim(content), "<") || !strings.Contains(content, "{") {
		return "", errors.New("this is not CSS: give rules such as .card { border-radius: 0 }, with no <style> around them")
	}
	return content, nil
}

// loadsAFile finds what the pages' content policy is likely to block.
var loadsAFile = regexp.MustCompile(`(?i)@import|@font-face|url\(`)

// readDocuments sets up the wording. It keeps one copy of each document in memory, however many versions have it.
func (s *Settings) readDocuments() {
	s.documents = map[string]unique.Handle[string]{}
	stored := map[string]string{}
	for _, field := range documentsOf(s) {
		shared := unique.Make(s.Values[field.Name])
		s.documents[field.Name] = shared
		s.Values[field.Name] = shared.Value()
		if code := languageOf(field.Name); code != "" {
			stored[code] = shared.Value()
		}
	}
	s.Wording = locale.NewWording(s.ProductName, stored)
}

// checkLanguageCount refuses more than maxLanguages. Its error names the first language among the changes.
func (s *Settings) checkLanguageCount(changes Values) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if languageOf(name) != "" && len(s.Wording.Languages()) > maxLanguages {
			return Errors{name: fmt.Sprintf("an app has at most %d languages, ours included", maxLanguages)}
		}
	}
	return nil
}

// Export returns a document as a file to edit. For an app with no layout, that is one to begin from.
func (s *Settings) Export(name string) string {
	if code := languageOf(name); code != "" {
		return s.mailWordsComment(code) + s.Wording.Export(code)
	}
	if name == MailLayout && s.Values[name] == "" {
		return layout.Starter
	}
	return s.Values[name]
}

// Checksum changes with a document's content.
func Checksum(document string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(document))) }

// mail_subject_LANG and mail_opening_LANG are plain text, in which a brace is only a brace.
// They apply where the app's wording has no such message.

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

// overriddenMailWordsWarning warns if a mail_subject or mail_opening setting has no effect, because the language's wording
// has that message too. The name is that of the setting or the wording that changed. With no warning, it is "".
func (s *Settings) overriddenMailWordsWarning(name string) string {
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

func unknownSettingMessage(name string) string {
	if strings.HasPrefix(name, "mail_subject_") || strings.HasPrefix(name, "mail_opening_") {
		return "there is no such setting: change this language's messages with counterfoil wording import"
	}
	return "there is no such setting"
}
