package settings

// A document is a setting whose value is a whole file: a language's wording, the style sheet, or the mail's layout. It is
// stored like any other value, so history, rollback and experiments work for it. An empty document counts as absent.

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
	// MaxFile limits an imported file, and so a style sheet and a layout. It fits a whole CSS framework, and a layout that is
	// well past the size at which Gmail clips a mail.
	MaxFile = 256 << 10
	// maxWording limits a language's stored messages, to about three times all of ours in Hindi, our largest language. It is
	// below MaxFile because an exported file also has the English originals, and must fit when it is imported again.
	maxWording = 128 << 10
	// maxLanguages limits the size of a settings version, which contains all of an app's documents.
	maxLanguages = 100
)

// WordingName returns the name of the document that holds an app's own messages in a language, such as wording_de.
func WordingName(code string) string { return wordingPrefix + strings.ToLower(code) }

// languageOf returns the language code in a wording document's name, such as "de" for "wording_de", or "" for any other name.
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
	field := Field{Name: name, OwnerOnly: true, Kind: Kind{maxBytes: MaxFile}}
	switch code := languageOf(name); {
	case name == Stylesheet:
		field.Label, field.exportCommand = "The style sheet", "theme export css"
		field.cleanDocument = cleanStylesheet
	case name == MailLayout:
		field.Label, field.exportCommand = "The mail's layout", "theme export html"
		field.cleanDocument = layout.Clean
	case code != "":
		field.Label, field.exportCommand = "The wording in "+locale.NameOf(code), "wording export "+code
		field.cleanDocument = func(content string) (string, error) { return cleanWording(code, content) }
		field.maxBytes = maxWording
		field.OwnerOnly = false
	default:
		return Field{}, false
	}
	return field, true
}

// documentsOf lists the documents (settings that hold a whole file) that occur in any of the settings versions, sorted by name.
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

// checkDocument validates a document, and returns the text to store. It normalises line endings, and returns "" for a blank file.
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
	if len(clean) > k.maxBytes {
		return "", fmt.Errorf("it is larger than %d KiB", k.maxBytes>>10)
	}
	return clean, nil
}

func cleanWording(code, content string) (string, error) {
	messages, err := locale.ParseFile(code, content)
	return messages.Encode(), err
}

func cleanStylesheet(content string) (string, error) {
	if strings.HasPrefix(text.Trim(content), "<") || !strings.Contains(content, "{") {
		return "", errors.New("this is not CSS: give rules such as .card { border-radius: 0 }, with no <style> around them")
	}
	return content, nil
}

// loadsAFile matches CSS that loads another file, which the pages' Content-Security-Policy is likely to block.
var loadsAFile = regexp.MustCompile(`(?i)@import|@font-face|url\(`)

// readDocuments builds s.Wording from the documents in s.Values. It interns each document, so versions share one copy in memory.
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

// checkLanguageCount refuses a change of wording that leaves the app with more than maxLanguages. The error is attached to
// the changed wording document whose name sorts first.
func (s *Settings) checkLanguageCount(changes Values) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if languageOf(name) != "" && len(s.Wording.Languages()) > maxLanguages {
			return Errors{name: fmt.Sprintf("an app has at most %d languages, ours included", maxLanguages)}
		}
	}
	return nil
}

// Export returns a document as a file for an operator to edit. For an app with no mail layout, it returns a starter layout.
func (s *Settings) Export(name string) string {
	if code := languageOf(name); code != "" {
		return s.mailWordsComment(code) + s.Wording.Export(code)
	}
	if name == MailLayout && s.Values[name] == "" {
		return layout.Starter
	}
	return s.Values[name]
}

// Checksum returns a short hash of a document's content.
func Checksum(document string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(document))) }

// The settings mail_subject_LANG and mail_opening_LANG override two messages of the mail in one language, unless the app's
// wording overrides the same message. They are plain text, so braces in them are not placeholders.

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

// MailWords returns the value of the setting mail_subject_LANG or mail_opening_LANG, or "". id is the name without _LANG.
func (s *Settings) MailWords(id, language string) string {
	if value := s.mailWords[id+"_"+language]; value != nil {
		return *value
	}
	return ""
}

// overriddenMailWordsWarning returns a warning if a mail_subject_LANG or mail_opening_LANG setting has no effect, because
// the app's wording has the same message. Otherwise it returns "". name is the setting or wording document that changed.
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

// mailWordsComment returns comment lines for the top of an exported wording file. They list the language's mail_subject
// and mail_opening settings, which change the mail but would otherwise not appear in the file.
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
