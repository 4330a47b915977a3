package settings

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/text"
)

const day = 24 * time.Hour

func checkIsOneDuration(typed string) error {
	if runsTogether(partsOf(typed)) {
		return fmt.Errorf("%q is several durations: give one, as in 45s or 1h 30m", text.Trim(typed))
	}
	return nil
}

// durationPart is a number with its unit, if it has one.
var durationPart = regexp.MustCompile(`[\d.]+ *\pL*`)

func partsOf(typed string) []string {
	return durationPart.FindAllString(strings.ToLower(norm.NFKC.String(typed)), -1)
}

// runsTogether reports whether the parts can't be those of one duration, as 1h and 30m are. There, each has a smaller unit than the last.
func runsTogether(parts []string) bool {
	for i := 1; i < len(parts); i++ {
		if unitOf(parts[i]) >= unitOf(parts[i-1]) {
			return true
		}
	}
	return false
}

// unitOf is 0 for a part with no unit, or an unknown one.
func unitOf(part string) time.Duration {
	unit, _, _ := parseDuration("1" + strings.TrimLeft(part, "0123456789."))
	return unit
}

var (
	// Each unit's longer spellings come first, since the first match wins.
	unitWords = strings.NewReplacer(
		" ", "",
		"seconds", "s", "second", "s", "secs", "s", "sec", "s",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m",
		"hours", "h", "hour", "h", "hrs", "h", "hr", "h",
		"days", "d", "day", "d",
	)
	wholeDays = regexp.MustCompile(`^(\d{1,5})d$`)
)

// ParseDuration reads a length of time as a setting spells it.
func ParseDuration(typed string) (time.Duration, error) {
	if err := checkIsOneDuration(typed); err != nil {
		return 0, err
	}
	d, _, err := parseDuration(typed)
	if err == nil && d <= 0 {
		return 0, fmt.Errorf("%q is not longer than zero", text.Trim(typed))
	}
	return d, err
}

// parseDuration adds days and spelled-out units to what time.ParseDuration reads. It also returns the clean spelling.
func parseDuration(typed string) (time.Duration, string, error) {
	clean := unitWords.Replace(strings.ToLower(norm.NFKC.String(typed)))
	if match := wholeDays.FindStringSubmatch(clean); match != nil {
		days, _ := strconv.Atoi(match[1]) // five digits at most
		return time.Duration(days) * day, clean, nil
	}
	d, err := time.ParseDuration(clean)
	if err != nil {
		return 0, "", fmt.Errorf("%q is not a duration: give a number and its unit, as in 45s, 10m, 24h or 90d", text.Trim(typed))
	}
	return d, clean, nil
}

// FormatDuration spells d as a setting, in the largest unit that divides it.
func FormatDuration(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d > 0 && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d > time.Minute && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%gs", d.Seconds())
}
