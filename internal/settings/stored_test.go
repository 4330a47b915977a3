package settings

import (
	"fmt"
	"testing"

	"counterfoil/internal/ledger"
)

// Every database made by 0.1.0 has {} as its first version, and receipts that name it.
func TestVersionWithNoValuesKeepsItsMeaning(t *testing.T) {
	s, err := Decode(ledger.DefaultApp, 1, []byte("{}"))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(s.Cooldowns, s.MailsPerHour, s.MailsPerDay, s.MailsPerClientHour, s.LinkLife(ledger.PurposeVerify), s.CodeLifetime, s.CodeGuesses,
		s.TokenPolicy, s.ReuseWindow, s.PublicSignup, s.BlockDisposable, s.Retention, s.ProductName, s.AccentColor)
	const want = "[1m0s] 5 10 30 24h0m0s 30m0s 5 reuse 30m0s true false 2160h0m0s Counterfoil #0f6b5c\n"
	if got != want {
		t.Errorf("an empty version means\n%swant\n%s", got, want)
	}
}

func TestEveryDefaultAndEveryAbsentValueCanBeRead(t *testing.T) {
	for _, field := range Fields {
		if _, err := field.check(field.Default); err != nil {
			t.Errorf("the default of %s: %v", field.Name, err)
		}
		if _, err := field.parse(&Settings{}, whenAbsent[field.Name]); err != nil {
			t.Errorf("an absent %s: %v", field.Name, err)
		}
	}
}
