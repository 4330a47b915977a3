package text

import (
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text. It is UTF-8, unless a byte order mark says UTF-16, as PowerShell writes it.
func Read(r io.Reader, maxBytes int) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	content, err := io.ReadAll(io.LimitReader(decoded, int64(maxBytes)+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxBytes {
		return "", fmt.Errorf("the file is larger than %d KiB", maxBytes>>10)
	}
	return string(content), nil
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Lines splits a file's text at any system's line ends, and trims each line.
func Lines(content string) []string {
	lines := lineEnd.Split(content, -1)
	for i, line := range lines {
		lines[i] = Trim(line)
	}
	return lines
}

// WithNewlines gives a file's text the line ends of Unix.
func WithNewlines(content string) string { return lineEnd.ReplaceAllString(content, "\n") }
