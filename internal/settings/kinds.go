package settings

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"counterfoil/internal/address"
	"counterfoil/internal/text"
)

const maxValueBytes = 4000

// Kind is the type of a setting: how its value is parsed, and which values are allowed.
type Kind struct {
	// Bounds describes the allowed values to an operator, with units.
	Bounds  string
	Choices []string
	// IsList is true if the value may be a long list, for which the form has a field of several lines.
	IsList bool
	// maxBytes, if it is set, replaces maxValueBytes. Every document sets it.
	maxBytes int
	// parse stores the typed value in s, and returns the value's normalised spelling. On an error it leaves s unchanged.
	parse func(s *Settings, typed string) (string, error)
	// show respells a stored value for a reader, in a way that parse accepts. It may be nil.
	show func(stored string) string
	// checkSpelling refuses text that parse accepts but that is probably a mistake. It runs only on a save, and may be nil.
	checkSpelling func(typed string) error
	// checkBounds refuses an out-of-range value after parse has stored it in s. It runs only on a save, and may be nil.
	checkBounds func(s *Settings) error
	// cleanDocument replaces the three functions above for a setting whose value is a whole file. It returns the text to store.
	cleanDocument func(content string) (string, error)
}

// check validates a value that is about to be saved, and returns its normalised spelling.
func (k Kind) check(typed string) (string, error) {
	if k.cleanDocument != nil {
		return k.checkDocument(typed)
	}
	if limit := cmp.Or(k.maxBytes, maxValueBytes); len(typed) > limit {
		return "", fmt.Errorf("it is longer than %d bytes", limit)
	}
	if k.checkSpelling != nil {
		if err := k.checkSpelling(typed); err != nil {
			return "", err
		}
	}
	var scratch Settings
	clean, err := k.parse(&scratch, text.Trim(typed))
	if err != nil {
		return "", err
	}
	if k.checkBounds == nil {
		return clean, nil
	}
	return clean, k.checkBounds(&scratch)
}

func count(most int, unit string, field func(*Settings) *int) Kind {
	errNotInRange := fmt.Errorf("give a whole number from 1 to %d, in digits only", most)
	return Kind{
		Bounds: fmt.Sprintf("1 to %d %s", most, unit),
		parse: func(s *Settings, typed string) (string, error) {
			n, err := strconv.Atoi(text.WithASCIIDigits(typed))
			if err != nil || n < 1 {
				return "", errNotInRange
			}
			*field(s) = n
			return strconv.Itoa(n), nil
		},
		checkBounds: func(s *Settings) error {
			if *field(s) > most {
				return errNotInRange
			}
			return nil
		},
	}
}

func choice(choices []string, set func(*Settings, string)) Kind {
	return Kind{
		Choices: choices,
		parse: func(s *Settings, typed string) (string, error) {
			typed = strings.ToLower(typed)
			if !slices.Contains(choices, typed) {
				return "", errors.New("give " + strings.Join(choices, " or "))
			}
			set(s, typed)
			return typed, nil
		},
	}
}

func onOrOff(field func(*Settings) *bool) Kind {
	return choice([]string{"true", "false"}, func(s *Settings, value string) { *field(s) = value == "true" })
}

func line(least, most int, field func(*Settings) *string) Kind {
	errNotALine := fmt.Errorf("give one line of %d to %d characters", least, most)
	return Kind{
		Bounds: fmt.Sprintf("Up to %d characters", most),
		parse: func(s *Settings, typed string) (string, error) {
			if !text.Plain(typed, math.MaxInt) {
				return "", errNotALine
			}
			*field(s) = typed
			return typed, nil
		},
		checkBounds: func(s *Settings) error {
			if length := utf8.RuneCountInString(*field(s)); length < least || length > most {
				return errNotALine
			}
			return nil
		},
	}
}

func parseSupportAddress(s *Settings, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	parsed, err := address.Parse(typed)
	if err != nil {
		return "", err
	}
	s.SupportAddress = parsed.String()
	return s.SupportAddress, nil
}

func parseMailFrom(s *Settings, typed string) (string, error) {
	const maxLength = 320
	if typed == "" {
		return "", nil
	}
	if !text.Plain(typed, maxLength) {
		return "", fmt.Errorf("give one line of at most %d characters", maxLength)
	}
	sender, err := address.ParseSender(typed)
	if err != nil {
		return "", err
	}
	s.MailFrom = sender
	if sender.Name == "" {
		return sender.Address, nil
	}
	return typed, nil
}

var hexColor = regexp.MustCompile(`^[0-9a-f]{3}([0-9a-f]{3})?$`)

func parseColor(s *Settings, typed string) (string, error) {
	hex := strings.TrimPrefix(strings.ToLower(typed), "#")
	if !hexColor.MatchString(hex) {
		return "", errors.New("give a colour in hex digits, such as #0f6b5c")
	}
	if len(hex) == 3 {
		hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
	}
	s.AccentColor = "#" + hex
	return s.AccentColor, nil
}

// OnAccent returns the colour for text on the accent colour: black or white, whichever has more contrast. The better of
// the two always reaches the contrast ratio of 4.5 that WCAG requires.
func (s *Settings) OnAccent() string {
	accent := luminance(s.AccentColor)
	if contrast(accent, 0) > contrast(1, accent) {
		return "#000000"
	}
	return "#ffffff"
}

func contrast(lighter, darker float64) float64 { return (lighter + 0.05) / (darker + 0.05) }

// luminance returns WCAG's relative luminance of a #rrggbb colour, from 0 for black to 1 for white.
func luminance(color string) float64 {
	sum := 0.0
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		digits := color[1+2*i : 3+2*i]
		value, _ := strconv.ParseUint(digits, 16, 8) // parseColor has checked them
		channel := float64(value) / 255
		if channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}

// AccentCSS is the style sheet that gives the pages the accent colour.
func (s *Settings) AccentCSS() string {
	return ":root{--accent:" + s.AccentColor + ";--on-accent:" + s.OnAccent() + "}\n"
}
