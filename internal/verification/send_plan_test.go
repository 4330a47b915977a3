package verification

import (
	"reflect"
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// resendInput is a resend five minutes after the first mail, under the default settings.
func resendInput(t *testing.T) planInput {
	t.Helper()
	keys, err := secret.ParseServerKeys(secret.NewServerKey())
	if err != nil {
		t.Fatal(err)
	}
	issued := noon.Add(-5 * time.Minute)
	token := &ledger.Token{
		Version:       1,
		KeyID:         keys.CurrentID(),
		IssuedAt:      issued,
		ExpiresAt:     issued.Add(24 * time.Hour),
		CodeExpiresAt: issued.Add(30 * time.Minute),
	}
	return planInput{
		request: sendRequest{entryPoint: ledger.EntryPointPage},
		ids:     newIDs(),
		keys:    keys,
		snapshot: snapshot{
			settings: settings.Defaults(),
			terms:    terms{purpose: ledger.PurposeVerify, methods: ledger.LinkAndCode},
			facts:    sendrule.Facts{Now: noon, LastMail: sendrule.PastMail{At: issued, Ordinal: 1}},
			existing: &existingVerification{status: ledger.StatusPending, newestToken: token, mails: 1},
		},
	}
}

func TestTokenIsReusedOnlyWhileAllOfItWorks(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*ledger.Token)
		want   ledger.TokenAction
	}{
		"young and live":        {func(*ledger.Token) {}, ledger.TokenActionReused},
		"past the reuse window": {func(token *ledger.Token) { token.IssuedAt = noon.Add(-30 * time.Minute) }, ledger.TokenActionRotated},
		"its code expired":      {func(token *ledger.Token) { token.CodeExpiresAt = noon }, ledger.TokenActionRotated},
		"its code locked":       {func(token *ledger.Token) { token.WrongGuesses = 5 }, ledger.TokenActionRotated},
		"revoked":               {func(token *ledger.Token) { token.RevokedAt = &noon }, ledger.TokenActionRotated},
		"its server key gone":   {func(token *ledger.Token) { token.KeyID = "gone" }, ledger.TokenActionRotated},
	} {
		in := resendInput(t)
		c.change(in.snapshot.existing.newestToken)
		plan, err := planSend(in)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := *plan.decision.receipt.TokenAction; got != c.want {
			t.Errorf("a token that is %s is %s; want %s", name, got, c.want)
		}
	}
}

func TestSameInputGivesTheSamePlan(t *testing.T) {
	in := resendInput(t)
	in.snapshot.existing.newestToken = nil
	first, firstErr := planSend(in)
	second, secondErr := planSend(in)
	if firstErr != nil || secondErr != nil || first.mail.token.insert == nil || !reflect.DeepEqual(first, second) {
		t.Errorf("planned %+v, %v and then %+v, %v", first, firstErr, second, secondErr)
	}
}

// These are what 0.1.0 hashed. If this fails after a language is added, mend the code, never the values.
func TestFingerprintKnowsOnlyTheFirstSixLanguages(t *testing.T) {
	for locale, want := range map[string]string{
		"de": "de", "pt_BR": "pt", "JA": "ja", "en-GB": "en", "es-419": "es", "fr": "fr",
		"it": "", "zh-HK": "", "ja_JP.UTF-8": "", "it, de;q=0.5": "de", "und-DE": "", "": "",
	} {
		if got := fingerprintLanguage(locale); got != want {
			t.Errorf("the fingerprint takes %q as %q; want %q", locale, got, want)
		}
	}
}
