package compose

import (
	"strings"
	"testing"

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
