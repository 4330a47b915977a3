package reply_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
)

func escapeEach(format, text string) string {
	var escaped strings.Builder
	for _, character := range text {
		fmt.Fprintf(&escaped, format, character)
	}
	return escaped.String()
}

func wrap(text string, width int, lineBreak string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineBreak)
}

func randomText(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// spellingsOf lists those that a link's token and a code have in common.
func spellingsOf(secret string) map[string]string {
	half := len(secret) / 2
	return map[string]string{
		"plain":                  secret,
		"upper case":             strings.ToUpper(secret),
		"percent-encoded":        escapeEach("%%%02x", secret),
		"percent-encoded twice":  escapeEach("%%25%02X", secret),
		"quoted-printable":       escapeEach("=%02X", secret),
		"decimal entities":       escapeEach("&#%d;", secret),
		"escaped entities":       escapeEach("&amp;#x%x;", secret),
		"JSON escapes":           escapeEach(`\u%04x`, secret),
		"one escape":             secret[:half] + escapeEach("%%%02X", secret[half:half+1]) + secret[half+1:],
		"soft line breaks":       wrap(secret, 5, "=\r\n"),
		"lines of a reply":       wrap(secret, half-1, "\r\n550-5.7.1 "),
		"lines that were joined": wrap(secret, half-1, " 550 5.7.1 "),
		"lines with a status":    wrap(secret, 4, "\n5.7.1 "),
		"word breaks in HTML":    wrap(secret, 4, "<wbr>"),
		"zero-width spaces":      wrap(secret, 4, "\u200b"),
		"spaced out":             wrap(secret, 1, " "),
	}
}

func TestRedactHidesALinkAndACodeInEverySpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	expect := func(name, before, quoted, replacement string) {
		t.Helper()
		if got, want := reply.Redact(before+quoted+", sorry"), before+replacement+", sorry"; got != want {
			t.Fatalf("%s: %q became %q", name, quoted, got)
		}
	}
	for range 300 {
		token := randomText(random, "abcdefghijklmnopqrstuvwxyz234567", 32)
		spellings := spellingsOf(token)
		spellings["cut short"] = token[:26]
		spellings["folded header"] = token[:20] + " " + token[20:]
		spellings["base64"] = base64.RawURLEncoding.EncodeToString([]byte(token))
		spellings["hexadecimal"] = hex.EncodeToString([]byte(token))
		for name, quoted := range spellings {
			expect(name, "550 5.7.1 Listed: https://example.com/verify/", quoted, reply.HiddenLink)
		}
		for _, purpose := range ledger.Purposes {
			for name, quoted := range spellingsOf(randomText(random, "0123456789", purpose.Rules().CodeDigits)) {
				expect(name, "550 5.7.1 Spam: your code is ", quoted, reply.HiddenCode)
			}
		}
	}
}

func TestRedactHidesASecretThatTouchesOtherText(t *testing.T) {
	for words, want := range map[string]string{
		"550 /x?code=345678&a=b":      "550 /x?code=••••••&a=b",
		"550 Your code123456It works": "550 Your code••••••It works",
		"550 code%3A123456":           "550 code%3A••••••",
		"550 code 123-456":            "550 code ••••••",
		"550 https%3A%2F%2Fa.example%2Fgxat6hxieohrqoex64dizh7m7xvbg7ub": "550 https%3A%2F%2Fa.example%hidden",
		"550 Spam: =?UTF-8?b?MTIz?=\n5.7.1 =?UTF-8?b?NDU2?= is barred":   "550 Spam: (the subject) is barred",
	} {
		if got := reply.Redact(words); got != want {
			t.Errorf("%q became %q; want %q", words, got, want)
		}
	}
}

func TestRedactKeepsWhatExplainsADelivery(t *testing.T) {
	for _, words := range []string{
		"250 2.0.0 Ok: queued as 4F1234567B1",
		"250 OK id=1tAb3c-00000001Xyz-2Bcd",
		"250 Ok 0100018f2a3b4c5d-12345678-90ab-cdef-1234-567890abcdef-000000",
		"550 550 5.1.1 <Ana1985@example.com>: Recipient address rejected: User unknown in virtual mailbox table",
		"550 5.1.10 RESOLVER.ADR.RecipientNotFound; MapiExceptionShutoffQuotaExceeded at 2027-01-02 06:55:35",
		"550-5.7.26 Unauthenticated mail is not accepted by mx2 due to a misconfiguration 550 5.7.26 https://support.google.com/mail/?p=DmarcRejection",
		"554 5.7.1 Client host [192.0.2.234] blocked using zen.spamhaus.org",
		"dial tcp 127.0.0.1:42531: connect: connection refused",
	} {
		if got := reply.Redact(words, "ana1985@example.com"); got != words {
			t.Errorf("%q became %q", words, got)
		}
	}
}

func TestRedactHidesOtherPeoplesAddresses(t *testing.T) {
	const words = "550 <bo@example.org> (from 'ana@example.com') is full. Ask cy%40example.org, or ana@example.com."
	const want = "550 <…> (from 'ana@example.com') is full. Ask <…>, or ana@example.com."
	if got := reply.Redact(words, "ana@example.com"); got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
