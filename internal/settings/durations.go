package settings

// The kinds of setting whose value is a duration, or a list of them.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"counterfoil/internal/text"
)

// timeRange is the bounds of a duration.
type timeRange struct{ least, most time.Duration }

func (r timeRange) String() string { return FormatDuration(r.least) + " to " + FormatDuration(r.most) }

func (r timeRange) check(durations ...time.Duration) error {
	for _, d := range durations {
		if d < r.least || d > r.most {
			return fmt.Errorf("%s is not between %s and %s", FormatDuration(d), FormatDuration(r.least), FormatDuration(r.most))
		}
	}
	return nil
}

func duration(least, most time.Duration, field func(*Settings) *time.Duration) Kind {
	bounds := timeRange{least, most}
	return Kind{
		Bounds: bounds.String(),
		parse: func(s *Settings, typed string) (string, error) {
			d, clean, err := parseDuration(typed)
			if err != nil {
				return "", err
			}
			*field(s) = d
			return clean, nil
		},
		show:          showDurations,
		checkSpelling: checkIsOneDuration,
		checkBounds:   func(s *Settings) error { return bounds.check(*field(s)) },
	}
}

func durations(least, most time.Duration, field func(*Settings) *[]time.Duration) Kind {
	bounds := timeRange{least, most}
	return Kind{
		Bounds: bounds.String(),
		parse: func(s *Settings, typed string) (string, error) {
			var list []time.Duration
			var spellings []string
			items := strings.TrimSuffix(text.WithASCIIDigits(typed), ",")
			for item := range strings.SplitSeq(items, ",") {
				d, clean, err := parseDuration(item)
				if err != nil {
					return "", err
				}
				list = append(list, d)
				spellings = append(spellings, clean)
			}
			*field(s) = list
			return strings.Join(spellings, ","), nil
		},
		show:          showDurations,
		checkSpelling: checkHasCommas,
		checkBounds:   func(s *Settings) error { return bounds.check(*field(s)...) },
	}
}

func reminderTimes() Kind {
	kind := durations(time.Second, 30*day, func(s *Settings) *[]time.Duration { return &s.RemindAfter })
	parseList, checkEach := kind.parse, kind.checkBounds
	kind.parse = func(s *Settings, typed string) (string, error) {
		if typed == "" {
			return "", nil
		}
		clean, err := parseList(s, typed)
		if err != nil {
			return "", fmt.Errorf("%w. For no reminders, leave it empty", err)
		}
		slices.Sort(s.RemindAfter)
		return clean, nil
	}
	kind.checkSpelling = checkIsClearlyAList
	kind.checkBounds = func(s *Settings) error {
		if times := s.RemindAfter; len(times) > 2 || len(times) == 2 && times[0] == times[1] {
			return errors.New("give one time, or two that differ, such as 2h,48h")
		}
		return checkEach(s)
	}
	return kind
}

// checkIsClearlyAList refuses two times such as "1 day, 12 hours", which are out of order and also read as a single time.
func checkIsClearlyAList(typed string) error {
	if err := checkHasCommas(typed); err != nil {
		return err
	}
	before, after, _ := strings.Cut(text.WithASCIIDigits(typed), ",")
	first, _, _ := parseDuration(before)
	second, _, err := parseDuration(after)
	if err == nil && second < first && !areSeveralDurations(partsOf(typed)) {
		return fmt.Errorf("%q could be one time or two: for one, leave out the comma, and for two, put the earlier first", text.Trim(typed))
	}
	return nil
}

var decimalComma = regexp.MustCompile(`\d,\d`)

func checkHasNoDecimalComma(typed string) error {
	if decimalComma.MatchString(text.WithASCIIDigits(typed)) {
		return fmt.Errorf("%q has a comma between digits: use a point for decimals, as in 1.5h, and give each number its unit", text.Trim(typed))
	}
	return nil
}

func checkHasCommas(typed string) error {
	if err := checkHasNoDecimalComma(typed); err != nil {
		return err
	}
	for item := range strings.SplitSeq(text.WithASCIIDigits(typed), ",") {
		if areSeveralDurations(partsOf(item)) {
			return fmt.Errorf("%q is several waits: put commas between them, as in 30s,2m,5m", text.Trim(item))
		}
	}
	return nil
}

const day = text.Day

func checkIsOneDuration(typed string) error {
	if err := checkHasNoDecimalComma(typed); err != nil {
		return err
	}
	if areSeveralDurations(partsOf(typed)) {
		return fmt.Errorf("%q is several durations: give one, as in 45s or 1h 30m", text.Trim(typed))
	}
	return nil
}

// durationPart matches a number and the unit after it, if there is a unit.
var durationPart = regexp.MustCompile(`[\d.]+ *\pL*`)

func partsOf(typed string) []string {
	return durationPart.FindAllString(plainDuration(typed), -1)
}

var (
	// isoDuration matches ISO 8601's spelling, such as P1DT12H. It leaves out months and years, whose length varies.
	isoDuration = regexp.MustCompile(`^p((?:[\d.]+[wd])*)(?:t(.+))?$`)
	// conjunction matches a unit's word and what joins it to the next part, as in "1 day, 12 hours and 30 minutes".
	conjunction = regexp.MustCompile(`(\pL),? and |(\pL{3}),`)
)

// plainDuration returns a typed duration as numbers and units only, in lower case.
func plainDuration(typed string) string {
	plain := strings.ToLower(text.Trim(text.WithASCIIDigits(typed)))
	return isoDuration.ReplaceAllString(conjunction.ReplaceAllString(plain, "$1$2"), "$1$2")
}

// areSeveralDurations reports whether parts such as "30s" and "2m" are separate durations that were typed without commas.
// In a single duration, such as 1h 30m, each part has a smaller unit than the part before it.
func areSeveralDurations(parts []string) bool {
	for i := 1; i < len(parts); i++ {
		if unitOf(parts[i]) >= unitOf(parts[i-1]) {
			return true
		}
	}
	return false
}

// unitOf returns the unit of a part, such as time.Minute for "30m". It returns 0 if the unit is missing or unknown.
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
		"weeks", "w", "week", "w",
	)
	// weeksAndDays splits a duration into the weeks and the days, which time.ParseDuration lacks, and the rest.
	weeksAndDays = regexp.MustCompile(`^(?:(\d*\.?\d+)w)?(?:(\d*\.?\d+)d)?([\d.].*)?$`)
)

// ParseDuration parses one positive duration in the syntax of the settings, such as 45s, 1h 30m or 90d.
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

// parseDuration is like time.ParseDuration, but also accepts weeks, days and spelled-out units. It also returns the normalised spelling.
func parseDuration(typed string) (time.Duration, string, error) {
	clean := unitWords.Replace(plainDuration(typed))
	inHours := clean
	if match := weeksAndDays.FindStringSubmatch(clean); match != nil {
		inHours = asHours(match[1], 7*day) + asHours(match[2], day) + match[3]
	}
	d, err := time.ParseDuration(inHours)
	if err != nil {
		return 0, "", fmt.Errorf("%q is not a duration: give a number and its unit, as in 45s, 10m, 24h, 90d or 1d 12h", text.Trim(typed))
	}
	return d, clean, nil
}

// asHours spells a number of days or weeks in hours, such as "36h" for 1.5 days. It returns "" if there is no number.
func asHours(number string, unit time.Duration) string {
	if number == "" {
		return ""
	}
	count, _ := strconv.ParseFloat(number, 64) // a number that is too large becomes +Inf, which time.ParseDuration refuses
	return strconv.FormatFloat(count*unit.Hours(), 'f', 12, 64) + "h"
}

var unitSymbols = map[time.Duration]string{day: "d", time.Hour: "h", time.Minute: "min", time.Second: "s"}

// FormatDuration formats d so that it is easy to read, and can be typed as a setting: 45s, 10m, 90d or 24 h 30 min.
// One minute is 60s, and one day is 24h.
func FormatDuration(d time.Duration) string {
	if d <= time.Minute || d%time.Second != 0 {
		return fmt.Sprintf("%gs", d.Seconds())
	}
	parts := text.SplitDuration(d)
	if len(parts) == 1 {
		return fmt.Sprintf("%d%.1s", parts[0].Count, unitSymbols[parts[0].Unit])
	}
	var words []string
	for _, part := range parts {
		words = append(words, fmt.Sprintf("%d %s", part.Count, unitSymbols[part.Unit]))
	}
	return strings.Join(words, " ")
}

// showDurations respells the stored durations that are easier to read in several units, such as 1470m. The others stay as typed.
func showDurations(stored string) string {
	items := strings.Split(stored, ",")
	for i, item := range items {
		if d, _, err := parseDuration(item); err == nil && strings.Contains(FormatDuration(d), " ") {
			items[i] = FormatDuration(d)
		}
	}
	return strings.Join(items, ",")
}
