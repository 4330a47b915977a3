package settings

// A settings file has one NAME=VALUE on each line, as "counterfoil settings show" prints them.

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"counterfoil/internal/text"
)

// maxFileBytes is several times the size of a file in which every setting has its longest value.
const maxFileBytes = 1 << 20

var (
	// These match a quoted value and a trailing comment. A shell would strip both, but here they would become part of the
	// value. A colour such as #abcdef does not count as a comment, nor does the #1 in a name.
	inQuotes   = regexp.MustCompile(`^(".*"|'.*')$`)
	hasComment = regexp.MustCompile(`\s#(\D|$)|^#\s`)
)

// Print writes the settings as a file.
func (s *Settings) Print(w io.Writer) error {
	lines := []string{fmt.Sprintf("# version %d", s.Version)}
	for _, field := range Fields {
		lines = append(lines, field.Name+"="+s.printed(field.Name))
	}
	for _, field := range documentsOf(s) {
		lines = append(lines, "# "+field.Label+" is not in this file: see counterfoil "+field.exportCommand)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// printed returns a setting's value as Print writes it.
func (s *Settings) printed(name string) string {
	if field, known := fieldNamed(name); known && field.show != nil {
		return field.show(s.Values[name])
	}
	return s.Values[name]
}

// File holds the values that a settings file sets, with their line numbers. Settings that the file omits stay unchanged.
type File struct {
	Values Values
	lineOf map[string]int
}

// ReadFile parses a settings file, and validates each value as a change to current. The error lists every bad line by number.
func ReadFile(r io.Reader, current *Settings) (File, error) {
	content, err := text.Read(r, maxFileBytes)
	if err != nil {
		return File{}, err
	}
	if err := text.CheckEncoding(content); err != nil {
		return File{}, err
	}
	file := File{Values: Values{}, lineOf: map[string]int{}}
	lineErrors := text.LineErrors{}
	for i, line := range text.Lines(content) {
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if err := file.add(i+1, line, current); err != nil {
			lineErrors[i+1] = err.Error()
		}
	}
	switch {
	case len(lineErrors) > 0:
		return File{}, lineErrors.Err()
	case len(file.Values) == 0:
		return File{}, errors.New("the file has no setting in it")
	}
	return file, nil
}

func (f File) add(number int, line string, current *Settings) error {
	name, value, found := strings.Cut(line, "=")
	if !found {
		return errors.New("write NAME=VALUE, or begin a comment with #")
	}
	name, value = strings.ToLower(text.Trim(name)), text.Trim(value)
	if value == current.printed(name) {
		value = current.Values[name] // a line that Print wrote changes nothing
	}
	if earlier, twice := f.Values[name]; twice && earlier != value {
		return fmt.Errorf("%s has another value on line %d", text.Line(name), f.lineOf[name])
	}
	f.Values[name] = value
	f.lineOf[name] = number

	const ifMeant = "If that is meant, save it once with settings set"
	isNew := value != current.Values[name]
	switch {
	case isNew && inQuotes.MatchString(value):
		return fmt.Errorf("%s: leave the quotes out, as they would be a part of the value. %s", text.Line(name), ifMeant)
	case isNew && hasComment.MatchString(value):
		return fmt.Errorf("%s: give a comment a line of its own, as it would be a part of the value. %s", text.Line(name), ifMeant)
	}
	if _, err := current.With(Values{name: value}); err != nil {
		return errors.New(text.Line(err.Error()))
	}
	return nil
}

// WithLines adds line numbers to an error from saving the file's values. It returns the error unchanged unless every
// setting that the error names is in the file.
func (f File) WithLines(err error) error {
	byName, isByName := errors.AsType[Errors](err)
	if !isByName {
		return err
	}
	lineErrors := text.LineErrors{}
	for name, message := range byName {
		if f.lineOf[name] == 0 {
			return err
		}
		lineErrors[f.lineOf[name]] = name + ": " + message
	}
	return lineErrors.Err()
}
