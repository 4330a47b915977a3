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
// reaches the contrast of 4.5 that WCAG asks for.
func (s *Settings) OnAccent() string {
	accent := luminance(s.AccentColor)
	if contrast(accent, 0) > contrast(1, accent) {
		return "#000000"
	}
	return "#ffffff"
}

func contrast(lighter, darker float64) float64 { return (lighter + 0.05) / (darker + 0.05) }

// luminance runs from 0 for black to 1 for white, by WCAG's formula. The colour is #rrggbb.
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
