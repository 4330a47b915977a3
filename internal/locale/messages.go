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

// maxMessage is in characters. Our longest has about 200.
const maxMessage = 500

// Messages are one language's words, by id. A unit of time has one for each plural form, such as days.one.
type Messages map[string]string

//go:embed messages/*.toml
var files embed.FS

// shipped reads each of our languages when it is first needed.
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

// Section is the messages of one part of the journey.
type Section struct {
	Name string
	IDs  []string
}

// SectionsOf lists every id that a language has, in the order of the English file. Each comment there begins a section.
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

// English returns our message with this id. For a plural form that English lacks, it is the unit's usual one.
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

// Placeholders lists those that a message may have: the ones in English, the product's name, and in a subject the code.
func Placeholders(id string) []string {
	allowed := append(placeholder.FindAllString(English(id), -1), productPlaceholder)
	if isSubject(id) {
		allowed = append(allowed, codePlaceholder)
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// CheckMessage says what is wrong with an app's own words for an id.
func CheckMessage(id, words string) error {
	if slices.Contains(units, id) {
		return fmt.Errorf("give each plural form, as in %s.one and %s.other", id, id)
	}
	if English(id) == "" {
		return errors.New("there is no message with this id")
	}
	if !text.Plain(words, maxMessage) {
		return fmt.Errorf("give one line of at most %d characters", maxMessage)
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
	return nil
}
