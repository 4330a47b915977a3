package locale

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"counterfoil/internal/text"
)

// maxMessage limits a message's length, in characters. The longest built-in message has about 200.
const maxMessage = 500

// Messages maps message ids to their text in one language. A unit of time has a message for each plural form, such as days.one.
type Messages map[string]string

//go:embed messages/*.toml
var files embed.FS

// shipped maps each built-in language to a function that returns its messages. A language's file is parsed on first use.
var shipped = func() map[string]func() Messages {
	readers := map[string]func() Messages{}
	for _, code := range Shipped {
		readers[code] = sync.OnceValue(func() Messages { return Decode(shippedFile(code)) })
	}
	return readers
}()

func shippedFile(code string) string {
	content, _ := files.ReadFile("messages/" + code + ".toml") // a missing file has no messages, which a test finds
	return string(content)
}

// Section is a named group of related messages, such as the messages of one page.
type Section struct {
	Name string
	IDs  []string
}

// SectionsOf lists a language's message ids by section, in the order of the English file. Each comment in that file begins a section.
func SectionsOf(code string) []Section {
	var sections []Section
	for _, line := range text.Lines(shippedFile(Default)) {
		if name, isComment := strings.CutPrefix(line, "# "); isComment {
			sections = append(sections, Section{Name: name})
			continue
		}
		id, _, isMessage := strings.Cut(line, " = ")
		if !isMessage {
			continue
		}
		last := &sections[len(sections)-1]
		if slices.Contains(units, id) {
			last.IDs = append(last.IDs, pluralIDs(id, code)...)
		} else {
			last.IDs = append(last.IDs, id)
		}
	}
	return sections
}

// English returns the built-in English message with this id. For a plural form that English lacks, it returns the form "other".
func English(id string) string {
	messages := shipped[Default]()
	if unit, isPlural := unitOf(id); isPlural && messages[id] == "" {
		return messages[unit+"."+otherForm]
	}
	return messages[id]
}

const (
	productPlaceholder = "{product}"
	codePlaceholder    = "{code}"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func isSubject(id string) bool { return strings.HasSuffix(id, "_subject") }

// Placeholders lists the placeholders that a message may use: those in its English text, {product}, and in a mail's
// subject also {code}.
func Placeholders(id string) []string {
	allowed := append(placeholder.FindAllString(English(id), -1), productPlaceholder)
	if isSubject(id) {
		allowed = append(allowed, codePlaceholder)
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// CheckMessage returns an error if an app may not use the given text in place of the built-in message with this id, in the
// language with this code. Empty text is allowed, and stands for the built-in message.
func CheckMessage(code, id, words string) error {
	if slices.Contains(units, id) {
		return fmt.Errorf("give each plural form, as in %s.one and %s.other", id, id)
	}
	if English(id) == "" {
		return errors.New("there is no message with this id")
	}
	if !text.Plain(words, maxMessage) {
		return fmt.Errorf("give one line of at most %d characters", maxMessage)
	}
	if found := text.FindMergeTag(words); found != "" {
		return fmt.Errorf("%s is another tool's placeholder: this message may have %s", found, strings.Join(Placeholders(id), " and "))
	}
	allowed := Placeholders(id)
	for _, used := range placeholder.FindAllString(words, -1) {
		if used == codePlaceholder && !isSubject(id) {
			return errors.New("{code} is allowed only in a subject")
		}
		if !slices.Contains(allowed, used) {
			return fmt.Errorf("%s is no placeholder of this message, which may have %s", used, strings.Join(allowed, " and "))
		}
	}
	if strings.ContainsAny(placeholder.ReplaceAllString(words, ""), "{}") {
		return errors.New("a brace is left over: braces are only for a placeholder, such as {product}")
	}
	for _, needed := range neededPlaceholders(code, id) {
		if words != "" && !strings.Contains(words, needed) {
			return fmt.Errorf("it lacks %s, as in %q", needed, English(id))
		}
	}
	return nil
}

// neededPlaceholders lists the placeholders without which a message would leave out a fact: those in its English text,
// except for {product}. A plural form that stands for only one number needs none, since "an hour" says which number.
func neededPlaceholders(code, id string) []string {
	if unit, isPlural := unitOf(id); isPlural && !coversSeveralNumbers(code, strings.TrimPrefix(id, unit+".")) {
		return nil
	}
	return slices.DeleteFunc(placeholder.FindAllString(English(id), -1), func(name string) bool { return name == productPlaceholder })
}
