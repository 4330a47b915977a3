package mailer

import (
	"strings"
	"testing"
)

func TestOnlyLoopbackOrAnOptionDoesWithoutTLS(t *testing.T) {
	tests := map[string]string{
		"smtp://relay.example":            "relay.example:587 STARTTLS",
		"smtps://relay.example":           "relay.example:465 implicit TLS",
		"smtp://relay.example:25?tls=off": "relay.example:25 no TLS",
		"smtp://[::1]:25":                 "[::1]:25 STARTTLS if offered",
		"smtp://localhost.example":        "localhost.example:587 STARTTLS",
	}
	for url, want := range tests {
		relay, err := ParseRelay(url)
		if err != nil {
			t.Errorf("%s: %v", url, err)
			continue
		}
		if got := relay.Address + " " + string(relay.Security); got != want {
			t.Errorf("%s gave %s; want %s", url, got, want)
		}
	}
}

func TestPasswordMayBePastedAsItIs(t *testing.T) {
	for typed, want := range map[string]string{
		"a b":       "a b",
		"a^b|c{d}":  "a^b|c{d}",
		`p@ss:"w"`:  `p@ss:"w"`,
		"a[b]\\c":   "a[b]\\c",
		"größe+1":   "größe+1",
		"a%2Fb%20c": "a/b c",
	} {
		relay, err := ParseRelay("smtp://me@example.com:" + typed + "@relay.example?rate=2")
		if err != nil || relay.User != "me@example.com" || relay.Password != want || relay.Host != "relay.example" {
			t.Errorf("%q gave %q at %q, %v", typed, relay.Password, relay.Host, err)
		}
	}
	for _, typed := range []string{"se/cret", "se#cret", "se?cret", "secret100%"} {
		_, err := ParseRelay("smtp://me:" + typed + "@relay.example")
		if err == nil || !strings.Contains(err.Error(), "/ ? # %") || strings.Contains(err.Error(), "cret") {
			t.Errorf("%q gave %v", typed, err)
		}
	}
}
