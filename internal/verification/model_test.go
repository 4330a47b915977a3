package verification_test

import (
	"encoding/hex"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	. "counterfoil/test/bed"
)

// The model is a second, much smaller statement of the rules, kept in memory. A game is a random series of
// moves, such as a resend or a wrong code. Each move is made in both the model and the service, which must agree.
//
//	model_state_test.go     what the model remembers, and how that is compared with the ledger
//	model_send_test.go      the rules of sending
//	model_limits_test.go    the cooldown and the budgets
//	model_confirm_test.go   the rules of links and codes
//	model_purposes_test.go  how the purposes differ, and what a proof cancels
//	model_binding_test.go   links, codes and results under another purpose, context, user or app
//	model_lockout_test.go   a player who tries to lock a person out, or to flood them
//	model_end_test.go       cancelling, declining, revoking, erasing and blocking
//	model_stranger_test.go  a player who tries to get what is not theirs
//	model_concurrent_test.go  moves that are made at the same time
//	model_moves_test.go     how a game chooses its moves
//	model_branches_test.go  the cases that the games must reach
//
// It leaves out corrections, reverification, and an app that takes over a hosted signup's user_id.

// The model counts whole minutes. The real clock gains a moment on it, which decides nothing.
const (
	hour = 60
	day  = 24 * hour

	cooldown      = 10
	linkLifetime  = 120
	codeLifetime  = 40
	reuseWindow   = 30
	bounceBlock   = 30 * day
	renewalPeriod = 7 * day
)

// The limits are low, so that a short game meets them.
const (
	mailsPerHour       = 2
	mailsPerDay        = 4
	mailsPerClientHour = 2
	codeGuesses        = 2
	mailboxGuesses     = 3 * codeGuesses
)

func TestLedgerAgreesWithASmallModel(t *testing.T) {
	f := newFixture(t)
	f.db.Set(
		fmt.Sprintf("cooldown=%dm", cooldown),
		fmt.Sprintf("link_lifetime=%dm", linkLifetime),
		fmt.Sprintf("code_lifetime=%dm", codeLifetime),
		fmt.Sprintf("reuse_window=%dm", reuseWindow),
		fmt.Sprint("mails_per_hour=", mailsPerHour),
		fmt.Sprint("mails_per_day=", mailsPerDay),
		fmt.Sprint("mails_per_client_hour=", mailsPerClientHour),
		fmt.Sprint("code_guesses=", codeGuesses),
		"return_urls="+returnURLs[0]+","+returnURLs[1],
	)

	for _, purpose := range singleUsePurposes {
		f.db.Set(fmt.Sprintf("%s_lifetime=%dm", purpose.name, purpose.lifetime))
	}
	otherApp := Must(apps.NewStore(f.db.DB).Add(t.Context(), "shop", "Shop", auditlog.CommandLine))(t)

	reached := branchCounts{}
	games := 0
	var erased []string
	rapid.Check(t, func(t *rapid.T) {
		games++
		policy := rapid.SampledFrom([]string{"reuse", "rotate"}).Draw(t, "token policy")
		f.db.Set("token_policy=" + policy)
		m := newModel(f, games, policy == "reuse", reached)
		m.otherApp = f.services.For(otherApp.ID)
		m.playCreate(t) // most moves need something to act on
		t.Repeat(m.moves())
		erased = append(erased, m.eraseAtTheEnd(t)...)
	})
	expectNoneInDump(t, f.db, erased)
	reached.requireAll(t)
}

// eraseAtTheEnd erases some more of a game's people, and returns the addresses that must now be gone.
func (m *model) eraseAtTheEnd(t *rapid.T) (erased []string) {
	for _, v := range m.verifications {
		if !v.erased && rapid.Bool().Draw(t, "erase at the end") {
			m.erase(t, v)
		}
	}
	for _, address := range m.addresses {
		if address.erased {
			m.reach(addressErased)
			erased = append(erased, address.email)
		}
	}
	return erased
}

// expectNoneInDump searches the whole database, which all games share. A dump has binary columns in hexadecimal.
func expectNoneInDump(t *testing.T, db *Database, addresses []string) {
	t.Helper()
	dump := db.Dump()
	for _, address := range addresses {
		Lacks(t, dump, address, hex.EncodeToString([]byte(address)))
	}
}
