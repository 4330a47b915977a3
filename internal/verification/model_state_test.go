package verification_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/verification"
)

// model is one game. Games share a database, so each has users, addresses and clients of its own.
type model struct {
	fixture
	// otherApp starts nothing, and must accept nothing.
	otherApp    *verification.Service
	name        string
	reuseTokens bool
	reached     branchCounts
	now         int

	addresses []*modelAddress
	// mistyped is the address whose mailbox the stranger reads.
	mistyped *modelAddress
	apiUsers []*modelUser
	clients  []netip.Addr

	// These are in the order that they were made. They keep what was erased, so that a move can still present it.
	verifications []*modelVerification
	tokens        []*modelToken
	mails         []modelMail
	requests      []*modelRequest

	concurrentMoves, lockouts int
	// answered is set while the model takes a request that the service has already answered.
	answered *outcome[verification.Answer]
}

// modelMailbox is shared by addresses that differ only in their plus tag.
type modelMailbox struct {
	wrongCodes []int // when each was typed
}

type modelAddress struct {
	email   string
	mailbox *modelMailbox
	// hostedUser is the one user of all this address's signups.
	hostedUser *modelUser
	// A complaint and an operator block the address for good, and a bounce until blockedUntil.
	complained        bool
	blockedByOperator bool
	blockedUntil      int
	// bounced is the verification whose mail caused the bounce. Confirming it lifts the block.
	bounced *modelVerification
	// erased says that every person with this address has been erased, and that nobody has given the address since.
	erased bool
}

// GoString keeps the moves that rapid prints short.
func (address *modelAddress) GoString() string { return address.email }

type modelUser struct {
	origin ledger.Origin
	// userID is empty for a hosted user, whose id the service makes up.
	userID string
	// proof is the verify verification that was confirmed last.
	proof *modelVerification
}

type modelVerification struct {
	id      uuid.UUID
	user    *modelUser
	address *modelAddress
	purpose *modelPurpose
	context string
	// browser is the one that signed up. It is empty for the API.
	browser  string
	status   ledger.Status
	erased   bool
	receipts int
	tokens   []*modelToken
	// wrongOnPage counts the wrong codes that were typed on a signup's page since its newest token was made.
	wrongOnPage int

	startedAt int
	terms     modelTerms
	isChange  bool
	// revoked holds from an operator's Revoke until the next mail.
	revoked bool
	// lastDecision is the answer to the newest request for a mail.
	lastDecision decision
}

// modelTerms are the values that a token keeps from when it was issued.
type modelTerms struct {
	returnURL, state, description string
	// methods is empty in a request that leaves them out.
	methods ledger.MethodSet
}

func (terms modelTerms) hasLink() bool { return terms.methods != ledger.CodeOnly }
func (terms modelTerms) hasCode() bool { return terms.methods != ledger.LinkOnly }

type modelToken struct {
	verification *modelVerification
	credential   secret.Credential
	terms        modelTerms
	issuedAt     int
	linkEnds     int
	codeEnds     int
	wrongCodes   int
	used         bool
	revoked      bool
}

type modelMail struct {
	token  *modelToken
	client netip.Addr
	at     int
}

func newModel(f fixture, game int, reuseTokens bool, reached branchCounts) *model {
	m := &model{fixture: f, name: fmt.Sprintf("game%d-", game), reuseTokens: reuseTokens, reached: reached}
	ana, bo := &modelMailbox{}, &modelMailbox{}
	m.addAddress("ana", ana)
	m.addAddress("ana+tag", ana)
	m.addAddress("bo", bo)
	m.mistyped = m.addresses[len(m.addresses)-1]
	m.apiUsers = []*modelUser{
		{origin: ledger.OriginAPI, userID: m.name + "1"},
		{origin: ledger.OriginAPI, userID: m.name + "2"},
	}
	m.clients = []netip.Addr{
		{}, // unknown, as when an app gives no client_ip
		netip.MustParseAddr(fmt.Sprintf("2001:db8:%x:1::1", game)),
		netip.MustParseAddr(fmt.Sprintf("2001:db8:%x:2::1", game)),
	}
	return m
}

func (m *model) addAddress(localPart string, mailbox *modelMailbox) {
	m.addresses = append(m.addresses, &modelAddress{
		email:      m.name + localPart + "@example.com",
		mailbox:    mailbox,
		hostedUser: &modelUser{origin: ledger.OriginHosted},
	})
}

// isOpen holds for a verification that is neither verified, cancelled nor erased. It may have expired.
func (v *modelVerification) isOpen() bool { return v.status == ledger.StatusPending && !v.erased }

// pendingOf returns a user's open verifications, of every purpose.
func (m *model) pendingOf(user *modelUser) []*modelVerification {
	return filter(m.verifications, func(v *modelVerification) bool {
		return v.user == user && v.isOpen()
	})
}

func (m *model) mailsOf(v *modelVerification) []modelMail {
	return filter(m.mails, func(mail modelMail) bool { return mail.token.verification == v })
}

// newestToken is nil for a verification that has had no mail.
func (v *modelVerification) newestToken() *modelToken {
	if len(v.tokens) == 0 {
		return nil
	}
	return v.tokens[len(v.tokens)-1]
}

func (v *modelVerification) revokeToken() {
	if token := v.newestToken(); token != nil && !token.used {
		token.revoked = true
	}
}

const ledgerOfAGame = `
	SELECT v.id, v.status, v.purpose, v.context, v.methods, v.description, v.return_url, v.state,
		'user has=' || (SELECT coalesce(u.verified_email, '') FROM users u WHERE u.id = v.user_id),
		'receipts=' || (SELECT count(*) FROM verification_resend_receipts r WHERE r.verification_id = v.id),
		'mails=' || (SELECT count(*) FROM outbox_events e WHERE e.verification_id = v.id),
		'tokens=' || array_to_string(ARRAY(
			SELECT format('(used=%s revoked=%s wrong=%s)',
				(consumed_at IS NOT NULL)::text, (revoked_at IS NOT NULL)::text, wrong_guesses)
			FROM email_verification_tokens t WHERE t.verification_id = v.id ORDER BY version
		), '')
	FROM verifications v WHERE starts_with(v.address, $1)
	ORDER BY (SELECT min(r.command_id::text) FROM verification_resend_receipts r WHERE r.verification_id = v.id)`

// compareWithLedger follows every move. It finds what a move changed without saying so in its answer.
func (m *model) compareWithLedger(t *rapid.T) {
	var rows []string
	for _, v := range m.verifications {
		if v.erased {
			continue
		}
		verifiedEmail := ""
		if v.user.proof != nil {
			verifiedEmail = v.user.proof.address.email
		}
		row := fmt.Sprintf("%s %s %s %s ", v.id, v.status, v.purpose.name, v.context)
		row += fmt.Sprintf("%s %s %s %s ", v.terms.methods, v.terms.description, v.terms.returnURL, v.terms.state)
		row += fmt.Sprintf("user has=%s receipts=%d mails=%d tokens=", verifiedEmail, v.receipts, len(m.mailsOf(v)))
		for _, token := range v.tokens {
			row += fmt.Sprintf("(used=%t revoked=%t wrong=%d)", token.used, token.revoked, token.wrongCodes)
		}
		rows = append(rows, row)
	}
	want := strings.Join(rows, ", ")
	if got := m.db.Rows(ledgerOfAGame, m.name); got != want {
		gotRows := strings.Split(got, ", ")
		t.Fatalf("the ledger differs from the model:\n got: %s\nwant: %s", linesOnlyIn(gotRows, rows), linesOnlyIn(rows, gotRows))
	}
}

func linesOnlyIn(these, others []string) string {
	return strings.Join(filter(these, func(line string) bool { return !slices.Contains(others, line) }), "\n      ")
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
