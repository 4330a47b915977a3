package text

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// LineErrors says what is wrong with each bad line of a file, by its number.
type LineErrors map[int]string

// Err is nil if no line is bad.
func (faults LineErrors) Err() error {
	// A file of another kind has a fault on every line.
	const most = 20
	var errs []error
	for _, number := range slices.Sorted(maps.Keys(faults)) {
		if len(errs) == most {
			errs = append(errs, fmt.Errorf("and %d more", len(faults)-most))
			break
		}
		errs = append(errs, fmt.Errorf("line %d: %s", number, faults[number]))
	}
	return errors.Join(errs...)
}

// CheckEncoding names the first line of a file where Read has met bytes that are no text.
func CheckEncoding(content string) error {
	for i, line := range Lines(content) {
		if strings.ContainsAny(line, "\x00\uFFFD") {
			return LineErrors{i + 1: "this is not UTF-8: save the file in that encoding"}.Err()
		}
	}
	return nil
}
