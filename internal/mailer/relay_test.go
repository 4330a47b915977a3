package mailer

import "testing"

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
