package verification_test

// The model spells out each purpose's rules by hand. If it read the table in package ledger, a wrong row would go unnoticed.

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	. "counterfoil/test/bed"
)

type modelPurpose struct {
	name        ledger.Purpose
	isSingleUse bool
	// lifetime is what the games set. defaultLifetime is how long the pages serve a single-use verification that has had no mail.
	lifetime, defaultLifetime int
	methods                   ledger.MethodSet
	codeDigits                int

	ignoresComplaints bool
	hasLastResort     bool
}

var (
	verify = &modelPurpose{name: "verify", lifetime: linkLifetime, methods: ledger.LinkAndCode, codeDigits: 6}
	signIn = &modelPurpose{
		name: "sign_in", isSingleUse: true, lifetime: 25, defaultLifetime: 20, methods: ledger.LinkAndCode, codeDigits: 8,
		ignoresComplaints: true, hasLastResort: true,
	}
	reset = &modelPurpose{
		name: "reset", isSingleUse: true, lifetime: 45, defaultLifetime: 30, methods: ledger.LinkAndCode, codeDigits: 8,
		ignoresComplaints: true, hasLastResort: true,
	}
	approve = &modelPurpose{
		name: "approve", isSingleUse: true, lifetime: 15, defaultLifetime: 10, methods: ledger.CodeOnly, codeDigits: 8,
		ignoresComplaints: true,
	}
	invite = &modelPurpose{
		name: "invite", isSingleUse: true, lifetime: day, defaultLifetime: 7 * day, methods: ledger.LinkOnly, codeDigits: 8,
	}

	singleUsePurposes = []*modelPurpose{signIn, reset, approve, invite}
	purposes          = append([]*modelPurpose{verify}, singleUsePurposes...)
)

func TestTheModelPlaysEveryPurpose(t *testing.T) {
	for _, name := range ledger.Purposes {
		isPlayed := slices.ContainsFunc(purposes, func(p *modelPurpose) bool { return p.name == name })
		Equal(t, "the model plays "+string(name), isPlayed, true)
	}
}

// codeLifetime is the link's lifetime, except for verify.
func (p *modelPurpose) codeLifetime() int {
	if p.isSingleUse {
		return p.lifetime
	}
	return codeLifetime
}

// prove marks a verification as proven, and cancels what the recovery rules say.
func (m *model) prove(proof *modelVerification) {
	proof.status = ledger.StatusVerified
	if !proof.purpose.isSingleUse {
		proof.user.proof = proof
	}
	for _, open := range m.pendingOf(proof.user) {
		if why := proof.cancels(open); why != "" {
			m.reach(why)
			open.cancel()
		} else {
			m.reachIf(proof.purpose == open.purpose && proof.context != open.context, proofSparedAnotherContext)
			m.reachIf(proof.purpose == reset && open.purpose == invite, resetSparedAnInvitation)
			m.reachIf(proof.purpose == reset && open.purpose == verify, resetSparedItsOwnAddress)
		}
	}
}

// cancels returns the rule by which a proof cancels another open verification of its user, or "" if there is none.
func (v *modelVerification) cancels(open *modelVerification) branch {
	isElsewhere := open.address != v.address
	switch {
	case v.purpose.isSingleUse && open.purpose == v.purpose && open.context == v.context:
		return proofCancelledItsLike
	case v.purpose == reset && (open.purpose == signIn || open.purpose == reset || open.purpose == approve):
		return resetCancelledAccess
	case v.purpose == reset && open.purpose == verify && isElsewhere:
		return resetCancelledAChange
	case v.purpose == verify && isElsewhere:
		return verifyCancelledElsewhere
	}
	return ""
}

// verifyByHand is the console's button. It takes an open verification.
func (m *model) verifyByHand(t *rapid.T, v *modelVerification) {
	err := m.service.VerifyManually(t.Context(), v.id, actAbout(v.address))
	if v.purpose.isSingleUse {
		m.reach(singleUseNotVerifiedByHand)
		if problem.CodeOf(err) == "" {
			t.Fatalf("verify a %s by hand: got %v; want a refusal", v.purpose.name, err)
		}
		return
	}
	if err != nil {
		t.Fatalf("verify by hand: %v", err)
	}
	openBefore := len(m.pendingOf(v.user))
	v.revokeToken()
	m.prove(v)
	m.reachIf(len(m.pendingOf(v.user)) < openBefore-1, handCancelledElsewhere)
}

func (m *model) playVerifyByHand(t *rapid.T) {
	m.verifyByHand(t, m.anyOpenVerification(t))
}

func anyPurpose(t *rapid.T, from []*modelPurpose) *modelPurpose {
	return rapid.SampledFrom(from).Draw(t, "purpose")
}

// GoString keeps the moves that rapid prints short.
func (p *modelPurpose) GoString() string { return string(p.name) }

var contexts = []string{"delete-project:17", "delete-project:18"}

// anyFormFor returns a create that the service must accept.
func anyFormFor(t *rapid.T, purpose *modelPurpose, address *modelAddress) modelForm {
	form := anyForm(t, address)
	if !purpose.isSingleUse {
		return form
	}
	form.purpose, form.addressChange = purpose, false
	form.terms.returnURL = pick(t, "return URL", returnURLs[:2])
	if purpose == approve || rapid.Bool().Draw(t, "give a context") {
		form.context = pick(t, "context", contexts)
	}
	return form
}

// playSingleUse asks for one purpose a few times, and may use a mail in between, which frees the cooldown and the budgets.
func (m *model) playSingleUse(t *rapid.T) {
	purpose, user, address := anyPurpose(t, singleUsePurposes), pick(t, "user", m.apiUsers), m.anyAddress(t)
	m.wait(pick(t, "wait", []int{0, hour}))
	for range rapid.IntRange(1, 3).Draw(t, "creates") {
		v := m.create(t, m.anyCaller(t), user, anyFormFor(t, purpose, address))
		switch pick(t, "then", []string{"let it expire", "use it", "nothing", "lock the code", "ask for another context"}) {
		case "ask for another context":
			form := anyFormFor(t, purpose, address)
			form.context = "join-team:3"
			m.create(t, newCaller(), user, form)
		case "let it expire":
			m.wait(pick(t, "wait", []int{purpose.defaultLifetime, purpose.lifetime}))
			m.resend(t, newCaller(), v, ledger.EntryPointPage)
		case "use it":
			m.useMail(t, v)
		case "lock the code":
			m.spendGuesses(t, v)
			m.wait(cooldown)
			m.resend(t, newCaller(), v, ledger.EntryPointPage)
		}
	}
}

// playRecovery opens verifications of several purposes for one user, and proves one more.
func (m *model) playRecovery(t *rapid.T) {
	user := pick(t, "user", m.apiUsers)
	for _, purpose := range purposes {
		if rapid.Bool().Draw(t, "open a "+string(purpose.name)) {
			m.create(t, newCaller(), user, anyFormFor(t, purpose, m.anyAddress(t)))
		}
	}
	purpose := anyPurpose(t, append([]*modelPurpose{reset, verify}, purposes...))
	v := m.create(t, newCaller(), user, anyFormFor(t, purpose, m.anyAddress(t)))
	if v.status == ledger.StatusPending && purpose == verify && rapid.Bool().Draw(t, "by hand") {
		m.verifyByHand(t, v)
	} else {
		m.useMail(t, v)
	}
}

// useMail presents the link of a verification's newest mail, or its code if it has no link. It does nothing if there was no mail.
func (m *model) useMail(t *rapid.T, v *modelVerification) {
	switch token := v.newestToken(); {
	case token == nil:
	case token.terms.hasLink():
		m.confirmLink(t, token)
	default:
		m.confirmCode(t, v, token.credential.Code)
	}
}
