package settings

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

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

// OnAccent is black or white, whichever reads better on the accent colour. One of them always
// reaches WCAG's contrast of 4.5.
func (s *Settings) OnAccent() string {
	luminance := 0.0
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		channel, _ := strconv.ParseUint(s.AccentColor[1+2*i:3+2*i], 16, 8)
		if c := float64(channel) / 255; c <= 0.04045 {
			luminance += weight * c / 12.92
		} else {
			luminance += weight * math.Pow((c+0.055)/1.055, 2.4)
		}
	}
	if (luminance+0.05)/0.05 > 1.05/(luminance+0.05) {
		return "#000000"
	}
	return "#ffffff"
}
