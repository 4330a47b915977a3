package settings

// The kinds of setting whose value is a duration, or a list of them.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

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
			items := strings.TrimSuffix(norm.NFKC.String(typed), ",")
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
	kind.checkBounds = func(s *Settings) error {
		if times := s.RemindAfter; len(times) > 2 || len(times) == 2 && times[0] == times[1] {
			return errors.New("give one time, or two that differ, such as 2h,48h")
		}
		return checkEach(s)
	}
	return kind
}

func checkHasCommas(typed string) error {
	for item := range strings.SplitSeq(norm.NFKC.String(typed), ",") {
		if runsTogether(partsOf(item)) {
			return fmt.Errorf("%q is several waits: put commas between them, as in 30s,2m,5m", text.Trim(item))
		}
	}
	return nil
}
