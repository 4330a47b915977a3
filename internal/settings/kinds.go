package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const maxValue = 4000

// Kind is what a setting accepts.
type Kind struct {
	// Bounds says so in words, with units.
	Bounds  string
	Choices []string
	// parse stores the typed value in s, and returns its clean spelling.
	parse func(s *Settings, typed string) (string, error)
}

func (k Kind) read(s *Settings, typed string) (string, error) {
	if len(typed) > maxValue {
		return "", fmt.Errorf("it is longer than %d bytes", maxValue)
	}
	return k.parse(s, text.Trim(typed))
}

// Errors says what is wrong with each refused value, by name.
type Errors map[string]string

func (e Errors) Error() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		lines = append(lines, name+": "+e[name])
	}
	return strings.Join(lines, "; ")
}

// Unwrap makes Errors a refusal.
func (e Errors) Unwrap() error { return &problem.Error{Code: problem.InvalidField, Detail: e.Error()} }

func count(most int, unit string, field func(*Settings) *int) Kind {
	bounds := fmt.Sprintf("1 to %d %s", most, unit)
	return Kind{Bounds: bounds, parse: func(s *Settings, typed string) (string, error) {
		n, err := strconv.Atoi(norm.NFKC.String(typed))
		if err != nil || n < 1 || n > most {
			return "", fmt.Errorf("give a whole number from 1 to %d, in digits only", most)
		}
		*field(s) = n
		return strconv.Itoa(n), nil
	}}
}

func duration(least, most time.Duration, field func(*Settings) *time.Duration) Kind {
	return Kind{Bounds: durationBounds(least, most), parse: func(s *Settings, typed string) (clean string, err error) {
		*field(s), clean, err = parseDuration(typed, least, most)
		return clean, err
	}}
}

func durations(least, most time.Duration, field func(*Settings) *[]time.Duration) Kind {
	return Kind{Bounds: durationBounds(least, most), parse: func(s *Settings, typed string) (string, error) {
		var spellings []string
		for item := range strings.SplitSeq(strings.TrimSuffix(norm.NFKC.String(typed), ","), ",") {
			d, clean, err := parseDuration(item, least, most)
			if err != nil {
				return "", err
			}
			*field(s), spellings = append(*field(s), d), append(spellings, clean)
		}
		return strings.Join(spellings, ","), nil
	}}
}

func durationBounds(least, most time.Duration) string {
	return FormatDuration(least) + " to " + FormatDuration(most)
}

var (
	unitWords = strings.NewReplacer(" ", "", "seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "hours", "h", "hour", "h", "hrs", "h", "hr", "h", "days", "d", "day", "d")
	wholeDays = regexp.MustCompile(`^(\d{1,5})d$`)
)

// parseDuration adds days and spelled-out units to what time.ParseDuration reads.
func parseDuration(typed string, least, most time.Duration) (time.Duration, string, error) {
	clean := unitWords.Replace(strings.ToLower(norm.NFKC.String(typed)))
	d, err := time.ParseDuration(clean)
	if match := wholeDays.FindStringSubmatch(clean); match != nil {
		days, _ := strconv.Atoi(match[1])
		d, err = time.Duration(days)*day, nil
	}
	switch {
	case err != nil:
		return 0, "", fmt.Errorf("%q is not a duration: give a number and its unit, as in 45s, 10m, 24h or 90d", text.Trim(typed))
	case d < least || d > most:
		return 0, "", fmt.Errorf("%s is not between %s and %s", clean, FormatDuration(least), FormatDuration(most))
	}
	return d, clean, nil
}

// FormatDuration spells d as a setting, in the largest unit that divides it.
func FormatDuration(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d > time.Minute && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%gs", d.Seconds())
}

func choice(choices []string, set func(*Settings, string)) Kind {
	return Kind{Choices: choices, parse: func(s *Settings, typed string) (string, error) {
		typed = strings.ToLower(typed)
		if !slices.Contains(choices, typed) {
			return "", errors.New("give " + strings.Join(choices, " or "))
		}
		set(s, typed)
		return typed, nil
	}}
}

func line(least, most int, set func(*Settings, string)) Kind {
	return Kind{Bounds: fmt.Sprintf("Up to %d characters", most), parse: func(s *Settings, typed string) (string, error) {
		if len(typed) < least || !text.Plain(typed, most) {
			return "", fmt.Errorf("give one line of %d to %d characters", least, most)
		}
		set(s, typed)
		return typed, nil
	}}
}

func parseSupportAddress(s *Settings, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	parsed, err := address.Parse(typed)
	s.SupportAddress = parsed.String()
	return s.SupportAddress, err
}
