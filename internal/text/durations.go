package text

import "time"

// Day is the longest unit in which a duration is shown.
const Day = 24 * time.Hour

// DurationPart is a number of days, hours, minutes or seconds.
type DurationPart struct {
	Count int
	Unit  time.Duration
}

// InOneUnit returns d in the largest unit that divides it. One day is 24 hours, and a fraction of a second is dropped.
func InOneUnit(d time.Duration) DurationPart {
	unit := time.Second
	switch {
	case d > Day && d%Day == 0:
		unit = Day
	case d%time.Hour == 0:
		unit = time.Hour
	case d%time.Minute == 0:
		unit = time.Minute
	}
	return DurationPart{Count: int(d / unit), Unit: unit}
}

// SplitDuration returns d in the parts that are easiest to read, largest first. It uses one unit while the number is
// below 100, as in 90 minutes or 36 hours. Beyond that it uses several, so 1,470 minutes become 24 hours and 30 minutes.
func SplitDuration(d time.Duration) (parts []DurationPart) {
	if whole := InOneUnit(d); whole.Count < 100 {
		return []DurationPart{whole}
	}
	units := []time.Duration{Day, time.Hour, time.Minute, time.Second}
	if d < 2*Day {
		units = units[1:]
	}
	for _, unit := range units {
		if d >= unit {
			parts = append(parts, DurationPart{Count: int(d / unit), Unit: unit})
			d %= unit
		}
	}
	return parts
}
