package report_test

import (
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	. "counterfoil/test/bed"
)

func TestTokenFilterAgreesWithTheRuleForATokensState(t *testing.T) {
	in := newInstallation(t)
	for _, state := range []string{"consumed", "revoked", "expired"} {
		in.create(t, state, state+"@example.com")
	}
	const byAddress = " FROM verifications v WHERE v.id = verification_id AND v.address = $1"
	in.db.Exec("UPDATE email_verification_tokens SET consumed_at = now()"+byAddress, "consumed@example.com")
	in.db.Exec("UPDATE email_verification_tokens SET revoked_at = now()"+byAddress, "revoked@example.com")
	in.db.Advance(25 * time.Hour)
	in.create(t, "live", "live@example.com")

	for _, state := range ledger.TokenStates {
		page := Must(in.reader.Tokens(t.Context(), report.Filter{Before: report.Newest, Size: 10, State: string(state)}))(t)
		Equal(t, "tokens that are "+string(state), len(page.Rows), 1)
		Equal(t, "the token", page.Rows[0].Email, string(state)+"@example.com")
		Equal(t, "its state", page.Rows[0].State, state)
	}
}
