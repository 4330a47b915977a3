package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/text"
)

const (
	// fileSuffix makes a variable name a file that holds its value, as container secrets do.
	fileSuffix    = "_FILE"
	maxValueBytes = 64 << 10
)

// listVariables may have an item on each line of their file.
var listVariables = []string{"COUNTERFOIL_SECRET_KEYS", "COUNTERFOIL_TRUSTED_PROXIES", "COUNTERFOIL_WEBHOOK_NETWORKS"}

// assignment is a line of an env file. A database's URL that begins so would pass for a list of options, and lead to some other server.
var assignment = regexp.MustCompile(`^(export +)?(COUNTERFOIL_\w+|DATABASE_URL|PORT) *=`)

// readValueFile leaves out blank lines and comments. Its error quotes neither the content nor the path,
// which may be the secret itself, given under the wrong name.
func readValueFile(name, path string) (string, error) {
	content, err := readText(path)
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("the file can't be read: %w", withPath.Err)
	}
	if err != nil {
		return "", err
	}
	var values []string
	for i, line := range text.Lines(content) {
		// A password may begin with #, so a comment has a space after it.
		if line == "" || line == "#" || strings.HasPrefix(line, "# ") {
			continue
		}
		if !text.Plain(line, maxValueBytes) {
			return "", fmt.Errorf("line %d is not plain text in UTF-8", i+1)
		}
		if assignment.MatchString(line) {
			return "", fmt.Errorf("line %d names a variable: the file takes only the value", i+1)
		}
		if len(values) > 0 && !slices.Contains(listVariables, name) {
			return "", fmt.Errorf("line %d has a second value. A comment begins with # and a space", i+1)
		}
		values = append(values, line)
	}
	if len(values) == 0 {
		return "", errors.New("the file has no value in it")
	}
	return strings.Join(values, ","), nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return text.Read(file, maxValueBytes)
}
