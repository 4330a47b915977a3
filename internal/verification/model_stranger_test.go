package verification_test

// The stranger reads the mailbox of one mistyped address, and knows every value that is stored in the database.
// That is more than the console and the exports show. The stranger has the public pages, and no API key.
//
// The rules give them one thing: a link that arrives in their mailbox works until it expires or is revoked.

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
)

const strangersBrowser = "the stranger's browser"

// playMistypedChange moves a user to the stranger's address by mistake. Then support notices, or time passes, or neither.
func (m *model) playMistypedChange(t *rapid.T) {
	v := m.create(t, newCaller(), pick(t, "user", m.apiUsers), modelForm{address: m.mistyped, addressChange: true})
	if v.status == ledger.StatusPending && rapid.Bool().Draw(t, "revoke") {
		m.revoke(t, v)
	}
	m.wait(pick(t, "wait", []int{cooldown, linkLifetime}))
	m.strangerRenews(t, v)
}

func (m *model) playStrangerRenews(t *rapid.T) {
	m.wait(pick(t, "wait", []int{renewalPeriod + linkLifetime, 0, 0}))
	// An API verification's id opens its page, whichever address it has.
	ofTheAPI := filter(m.verifications, func(v *modelVerification) bool { return v.user.origin == ledger.OriginAPI })
	m.strangerRenews(t, pick(t, "verification", ofTheAPI))
}

// strangerRenews asks a page for a new mail, and then tries every link of the verification that has reached the stranger.
func (m *model) strangerRenews(t *rapid.T, v *modelVerification) {
	const verifiedAddress = "SELECT verified_email FROM users WHERE external_id = $1"
	before, wasStopped := m.db.Rows(verifiedAddress, v.user.userID), m.isStopped(v)

	m.resend(t, m.anyCaller(t), v, pick(t, "page", []ledger.EntryPoint{ledger.EntryPointPage, ledger.EntryPointDeadLink}))
	if v.address == m.mistyped {
		for _, token := range v.tokens {
			m.confirmLink(t, token)
		}
	}

	hasGained := m.db.Rows(verifiedAddress, v.user.userID) != before
	if hasGained && (wasStopped || v.address != m.mistyped) {
		t.Fatalf("the stranger made %s the address of %s", v.address.email, v.user.userID)
	}
	m.reachIf(hasGained, strangerUsedALiveLink)
}

// storedValues lists every value in the rows about one verification.
const storedValues = `
	SELECT DISTINCT field.value FROM (
		SELECT to_jsonb(v) AS content FROM verifications v WHERE v.id = $1
		UNION ALL SELECT to_jsonb(t) FROM email_verification_tokens t WHERE t.verification_id = $1
		UNION ALL SELECT to_jsonb(r) FROM verification_resend_receipts r WHERE r.verification_id = $1
		UNION ALL SELECT to_jsonb(c) - 'response' FROM verification_commands c
			JOIN verification_resend_receipts r ON r.command_id = c.id WHERE r.verification_id = $1
	) stored, jsonb_each_text(stored.content) field WHERE length(field.value) >= 16`

// playStrangerWithStoredValues tries what is stored about somebody's signup as a link, and as an idempotency key.
func (m *model) playStrangerWithStoredValues(t *rapid.T) {
	theirs := pick(t, "signup", filter(m.verifications, func(v *modelVerification) bool {
		return slices.Contains(browsers, v.browser) && !v.erased
	}))
	for value := range strings.SplitSeq(m.db.Rows(storedValues, theirs.id), ", ") {
		_, err := m.service.ConfirmLink(t.Context(), verification.Presenter{Caller: newCaller(), Browser: true}, value)
		expectProblem(t, "present a stored value as a link", err, problem.InvalidToken)
	}

	const firstKey = "SELECT request_key FROM verification_resend_receipts WHERE verification_id = $1 ORDER BY created_at LIMIT 1"
	caller := verification.Caller{Key: m.db.Rows(firstKey, theirs.id), RequestID: uuid.New()}
	if slices.ContainsFunc(m.requests, func(r *modelRequest) bool {
		return r.caller.Key == caller.Key && r.verification.browser == strangersBrowser
	}) {
		return // the stranger has used this key, so the request would be a retry of their own
	}
	m.reachIf(theirs.status == ledger.StatusPending, strangerTriedASignupsKey)
	// The model expects a signup of the stranger's own, and not the first answer to that key.
	m.signUp(t, caller, strangersBrowser, modelForm{address: theirs.address})
}
