package report

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where there is no zone database

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// ParseZone reads a time zone's name, such as Europe/Berlin. No name means UTC.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(text.Trim(name))
	if err != nil || zone == time.Local {
		return time.UTC, problem.New(problem.InvalidField, "That is no time zone. Give one such as Europe/Berlin, or UTC.")
	}
	return zone, nil
}

// timeForAgent is in the agent's zone, and leaves the date out for today.
func (h *History) timeForAgent(t time.Time) string {
	t = t.In(h.Zone)
	if t.Format(time.DateOnly) == h.Now.In(h.Zone).Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("15:04 on ") + h.dateOf(t)
}

// timeForPerson has the zone and the date, since the person may be elsewhere than the agent, and read the reply tomorrow.
func (h *History) timeForPerson(t time.Time) string {
	t = t.In(h.Zone)
	return fmt.Sprintf("%s %s on %s", t.Format("15:04"), zoneName(t), h.dateOf(t))
}

func (h *History) dateOf(t time.Time) string {
	if t.Year() == h.Now.In(h.Zone).Year() {
		return t.Format("2 January")
	}
	return t.Format("2 January 2006")
}

// zoneName is "Sao Paulo time (UTC-3)", say. Many zones have no abbreviation, and few people know the others'.
func zoneName(t time.Time) string {
	hours, minutes, _ := strings.Cut(t.Format("-07:00"), ":")
	offset := "UTC" + hours[:1] + strings.TrimPrefix(hours[1:], "0")
	if minutes != "00" {
		offset += ":" + minutes
	}
	offset = strings.TrimSuffix(offset, "+0")

	name := t.Location().String()
	if !strings.Contains(name, "/") || strings.HasPrefix(name, "Etc/") {
		return offset
	}
	place := strings.ReplaceAll(name[strings.LastIndex(name, "/")+1:], "_", " ")
	return fmt.Sprintf("%s time (%s)", place, offset)
}

func spellDuration(d time.Duration) string {
	switch {
	case d < 3*time.Minute, d < time.Hour && d%time.Minute != 0:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 3*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h", d/time.Hour)
}
