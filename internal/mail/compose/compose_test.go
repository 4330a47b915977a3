package compose

import (
	"strings"
	"testing"
	"unicode/utf8"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

var (
	composer   = NewComposer("https://ours.example", nil)
	credential = secret.Credential{Link: "token", Code: "12345678"}
)

func TestEveryPurposeHasItsMessages(t *testing.T) {
	for _, purpose := range ledger.Purposes {
		ids := messagesFor(ledger.Mail{}, Occasion{Purpose: purpose})
		for _, id := range []string{ids.subject, ids.opening, ids.button, ids.notYou} {
			if locale.English(id) == "" {
				t.Errorf("the message %s is missing", id)
			}
		}
	}
}

func TestCodeOnlyReminderOrChangeHasItsCodeAndNoLink(t *testing.T) {
	occasion := Occasion{Purpose: ledger.PurposeVerify, Methods: ledger.CodeOnly, IsChange: true}
	for _, queued := range []ledger.Mail{{}, {IsReminder: true}, {WithoutCode: true}} {
		content := composer.ContentOf(queued, occasion, settings.Defaults(), credential)
		html, err := content.HTML()
		if err != nil {
			t.Fatal(err)
		}
		for _, body := range []string{content.Text(), html} {
			if strings.Contains(body, "ours.example") || !strings.Contains(body, credential.Code) || !strings.Contains(body, "Nothing happens without the code") {
				t.Errorf("%+v gave %s", queued, body)
			}
		}
	}
}

// SpamAssassin counts an image against any HTML part of up to 3,200 characters. test/relays asks SpamAssassin itself.
func TestShortestMailWithALogoIsLongEnoughForSpamFilters(t *testing.T) {
	s, err := settings.Defaults().With(settings.Values{"product_name": "X", "logo_url": "https://a.example/a.png"})
	if err != nil {
		t.Fatal(err)
	}
	for _, purpose := range ledger.Purposes {
		for _, methods := range []ledger.MethodSet{ledger.LinkOnly, ledger.CodeOnly} {
			content := composer.Preview(Sample{Settings: s, Purpose: purpose, Methods: methods})
			// No language or wording is shorter than this.
			content.Subject, content.Opening, content.NotYou = "", "", ""
			content.Button, content.LinkNote, content.CodeLead, content.CodeNote = "", "", "", ""
			html, err := content.HTML()
			if length := utf8.RuneCountInString(html); err != nil || length <= 3200 {
				t.Errorf("a %s mail by %s has %d characters of HTML: %v", purpose, methods, length, err)
			}
		}
	}
}

func TestSignInOfAHostedUserLeadsToTheAppsOwnPage(t *testing.T) {
	s, err := settings.Defaults().With(settings.Values{"link_url": "https://app.example/{purpose}/{token}"})
	if err != nil {
		t.Fatal(err)
	}
	for purpose, want := range map[ledger.Purpose]string{
		ledger.PurposeVerify: "https://ours.example/verify/token",
		ledger.PurposeSignIn: "https://app.example/sign_in/token",
	} {
		if got := composer.ContentOf(ledger.Mail{}, Occasion{Origin: ledger.OriginHosted, Purpose: purpose}, s, credential).Link; got != want {
			t.Errorf("the link of %s is %s; want %s", purpose, got, want)
		}
	}
}
