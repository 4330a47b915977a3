package server

import (
	"fmt"
	"testing"
)

func TestEachRelayGetsItsOwnProvidersHeaders(t *testing.T) {
	const ses, mailgun, local = "smtp://email-smtp.eu-west-1.amazonaws.com", "smtp://smtp.mailgun.org", "smtp://localhost"
	for _, c := range []struct{ first, second, want string }{
		{ses, mailgun, "[bounce.SES] [bounce.Mailgun]"},
		{mailgun, local, "[bounce.Mailgun] []"},
		{local, ses, "[bounce.Mailgun] [bounce.SES]"},
		{local + "?provider=none", local + "?provider=Postmark", "[] [bounce.Postmark]"},
	} {
		variables := map[string]string{relayVariable: c.first, fallbackVariable: c.second, "COUNTERFOIL_MAILGUN_SIGNING_KEY": "key"}
		e := &environment{lookup: func(name string) string { return variables[name] }}
		relays := readRelays(e, AllRoles)
		headers := readProviders(e, relays).headers
		var types [2][]string
		for i, relay := range relays {
			for _, provider := range headers[relay.Name] {
				types[i] = append(types[i], fmt.Sprintf("%T", provider))
			}
		}
		if got := fmt.Sprint(types[0], types[1]); got != c.want || e.err() != nil {
			t.Errorf("%s and %s get %s, %v; want %s", c.first, c.second, got, e.err(), c.want)
		}
	}
}
