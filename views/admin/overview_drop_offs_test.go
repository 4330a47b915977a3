package admin

import (
	"testing"

	"counterfoil/internal/analytics"
	"counterfoil/internal/settings"
)

func TestAdviceOnCodesSuggestsOnlyWhatWouldChangeSomething(t *testing.T) {
	for want, values := range map[string]settings.Values{
		"It was wrong or too old. Try a code lifetime longer than 30m.": {},
		"It was wrong or too old. Let a resend reuse the code.":         {"code_lifetime": "24h", "token_policy": "rotate"},
	} {
		current, err := settings.Defaults().With(values)
		if err != nil {
			t.Fatal(err)
		}
		if got := (Charts{Settings: current}).adviceOn(analytics.DropOffCodeTried); got != want {
			t.Errorf("under %v the advice is %q; want %q", values, got, want)
		}
	}
}
