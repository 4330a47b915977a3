package verification_test

import (
	"strings"
	"time"

	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
)

var (
	browsers   = []string{"laptop", "phone"}
	returnURLs = []string{"https://app.example/a", "https://app.example/b", ""}
)

// moves are what a game chooses from. Some are a few steps long, since chance alone would seldom line those up.
func (m *model) moves() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"":                         m.compareWithLedger, // rapid runs the one with no name after every move
		"create":                   m.playCreate,
		"create and confirm":       m.playCreateAndConfirm,
		"sign up":                  m.playSignUp,
		"sign up in two browsers":  m.playTwoBrowsers,
		"resend":                   m.playResend,
		"keep resending":           m.playResendsOverTime,
		"retry":                    m.playRetry,
		"follow a link":            m.playLink,
		"type a code":              m.playCode,
		"keep guessing":            m.playGuesses,
		"decline":                  m.playDecline,
		"cancel or erase":          m.playCancelOrErase,
		"block or unblock":         m.playBlock,
		"create again":             m.playCreateAgain,
		"many at once":             m.playConcurrently,
		"revoke":                   m.playRevoke,
		"mistype a change":         m.playMistypedChange,
		"stranger asks for mail":   m.playStrangerRenews,
		"stranger reads a dump":    m.playStrangerWithStoredValues,
		"single use":               m.playSingleUse,
		"recover":                  m.playRecovery,
		"verify by hand":           m.playVerifyByHand,
		"present with a mismatch":  m.playMismatches,
		"stranger tries a lockout": m.playLockout,
		"wait":                     m.playWait,
	}
}

// pick favours the end of a list, which is its newest part. It skips the move if the list is empty.
func pick[T any](t *rapid.T, what string, from []T) T {
	if len(from) == 0 {
		t.Skip("there is no " + what)
	}
	fromEnd := rapid.IntRange(0, len(from)-1).Draw(t, what+", counted from the last")
	return from[len(from)-1-fromEnd]
}

func (m *model) anyCaller(t *rapid.T) verification.Caller {
	caller := newCaller()
	caller.Client = pick(t, "client", m.clients)
	return caller
}

func (m *model) anyAddress(t *rapid.T) *modelAddress {
	return rapid.SampledFrom(m.addresses).Draw(t, "address")
}

// anyForm returns a create for verify. A description names the address, so that the search for erased addresses covers it.
func anyForm(t *rapid.T, address *modelAddress) modelForm {
	return modelForm{
		address: address,
		terms: modelTerms{
			returnURL:   pick(t, "return URL", returnURLs),
			state:       pick(t, "state", []string{"delete-org", "sign-in", ""}),
			description: pick(t, "description", []string{"Offers for " + address.email, "News for " + address.email, "", ""}),
			methods:     pick(t, "methods", []ledger.MethodSet{ledger.LinkAndCode, ledger.LinkOnly, ledger.CodeOnly, "", "", ""}),
		},
		addressChange: pick(t, "address_change", []bool{true, false, false, false}),
	}
}

// anySignup sometimes asks for a mail with only a code.
func anySignup(t *rapid.T, address *modelAddress) modelForm {
	return modelForm{address: address, terms: modelTerms{methods: pick(t, "methods", []ledger.MethodSet{ledger.CodeOnly, "", "", ""})}}
}

func (m *model) anyOpenVerification(t *rapid.T) *modelVerification {
	return pick(t, "open verification", filter(m.verifications, (*modelVerification).isOpen))
}

// anyVerification is mostly one that is still pending, since little can happen to the others.
func (m *model) anyVerification(t *rapid.T) *modelVerification {
	pending := filter(m.verifications, (*modelVerification).isOpen)
	if len(pending) > 0 && pick(t, "prefer a pending one", []bool{false, true, true}) {
		return pick(t, "pending verification", pending)
	}
	return pick(t, "verification", m.verifications)
}

func (m *model) wait(minutes int) {
	m.now += minutes
	m.db.Advance(time.Duration(minutes) * time.Minute)
}

func (m *model) playWait(t *rapid.T) {
	m.wait(pick(t, "wait", []int{bounceBlock, day, hour, reuseWindow, 5, cooldown, linkLifetime, codeLifetime}))
}

func (m *model) playCreate(t *rapid.T) {
	m.create(t, m.anyCaller(t), pick(t, "user", m.apiUsers), anyForm(t, m.anyAddress(t)))
}

// playCreateAgain asks for the same address twice, perhaps with other terms, and follows one of the links.
func (m *model) playCreateAgain(t *rapid.T) {
	user, form := pick(t, "user", m.apiUsers), anyForm(t, m.anyAddress(t))
	m.wait(pick(t, "wait", []int{0, day}))
	m.create(t, newCaller(), user, form)
	m.wait(pick(t, "wait", []int{0, cooldown, cooldown}))
	switch other := anyForm(t, form.address); pick(t, "what differs", []string{"description", "methods", "return URL", "anything"}) {
	case "description":
		form.terms.description = "Other news for " + form.address.email
	case "methods":
		form.terms.methods = other.terms.methods
	case "return URL":
		form.terms.returnURL = returnURLs[0]
	case "anything":
		form = other
	}
	m.create(t, newCaller(), user, form)
	m.playLink(t)
}

func (m *model) playRevoke(t *rapid.T) {
	m.revoke(t, m.anyOpenVerification(t))
}

func (m *model) playCreateAndConfirm(t *rapid.T) {
	v := m.create(t, m.anyCaller(t), pick(t, "user", m.apiUsers), anyForm(t, m.anyAddress(t)))
	code := m.anyCode(t, v)
	if rapid.Bool().Draw(t, "try it on a signup's page first") {
		m.confirmOnPage(t, m.signUp(t, m.anyCaller(t), pick(t, "browser", browsers), anySignup(t, v.address)), code)
	}
	m.wait(pick(t, "wait", []int{codeLifetime, 0}))
	m.confirmCode(t, v, code)
}

func (m *model) playSignUp(t *rapid.T) {
	m.signUp(t, m.anyCaller(t), pick(t, "browser", browsers), anySignup(t, m.anyAddress(t)))
}

func (m *model) playTwoBrowsers(t *rapid.T) {
	address := m.anyAddress(t)
	first := m.signUp(t, m.anyCaller(t), browsers[0], anySignup(t, address))
	m.wait(pick(t, "wait", []int{0, cooldown}))
	second := m.signUp(t, m.anyCaller(t), browsers[1], anySignup(t, address))
	m.wait(pick(t, "wait", []int{codeLifetime, 0, 0}))
	for range rapid.IntRange(0, 3).Draw(t, "codes typed") {
		m.confirmOnPage(t, pick(t, "page", []*modelVerification{second, first}), m.anyCode(t, first))
	}
	if token := first.newestToken(); token != nil && pick(t, "decline", []bool{true, false, false}) {
		m.decline(t, token)
	}
}

func (m *model) playResend(t *rapid.T) {
	v := m.anyVerification(t)
	m.resend(t, m.anyCaller(t), v, ledger.EntryPointAPIResend)
}

func (m *model) playResendsOverTime(t *rapid.T) {
	v := m.anyVerification(t)
	for range rapid.IntRange(1, 3).Draw(t, "resends") {
		m.wait(pick(t, "wait", []int{reuseWindow, hour, cooldown}))
		m.resend(t, m.anyCaller(t), v, ledger.EntryPointAPIResend)
	}
}

func (m *model) playRetry(t *rapid.T) {
	m.retry(t, pick(t, "request", m.requests))
}

func (m *model) playLink(t *rapid.T) {
	m.confirmLink(t, pick(t, "token", m.tokens))
}

// noMailsCode is as good as wrong. Should a mail ever have it, the model sees that too.
func noMailsCode(v *modelVerification) string { return strings.Repeat("0", v.purpose.codeDigits) }

// anyCode has the length that a verification's codes have. It is that of any mail to the address, or a wrong one.
func (m *model) anyCode(t *rapid.T, v *modelVerification) string {
	codes := []string{noMailsCode(v)}
	for _, token := range m.tokens {
		if token.verification.address == v.address && len(token.credential.Code) == v.purpose.codeDigits {
			codes = append(codes, token.credential.Code)
		}
	}
	return pick(t, "code", codes)
}

// typeCode types a signup's code on its page, and gives any other to the API.
func (m *model) typeCode(t *rapid.T, v *modelVerification, code string) {
	if v.user.origin == ledger.OriginHosted {
		m.confirmOnPage(t, v, code)
	} else {
		m.confirmCode(t, v, code)
	}
}

func (m *model) playCode(t *rapid.T) {
	v := m.anyVerification(t)
	m.typeCode(t, v, m.anyCode(t, v))
}

// playGuesses asks for fresh mails between wrong codes, as someone would who wants more guesses.
func (m *model) playGuesses(t *rapid.T) {
	v := m.anyVerification(t)
	if rapid.Bool().Draw(t, "begin with a verify") {
		v = m.create(t, newCaller(), pick(t, "user", m.apiUsers), modelForm{address: m.anyAddress(t)})
	}
	for range rapid.IntRange(0, mailboxGuesses/codeGuesses).Draw(t, "fresh mails") {
		m.spendGuesses(t, v)
		m.wait(hour)
		m.resend(t, m.anyCaller(t), v, ledger.EntryPointAPIResend)
	}
	if rapid.Bool().Draw(t, "guess at the last mail too") {
		m.spendGuesses(t, v)
	}
	m.typeCode(t, v, m.anyCode(t, v))
	if m.codesLocked(v.address.mailbox) {
		form := anyFormFor(t, anyPurpose(t, []*modelPurpose{verify, signIn}), v.address)
		form.terms.methods = ledger.CodeOnly
		m.wait(cooldown)
		m.useMail(t, m.create(t, newCaller(), pick(t, "user", m.apiUsers), form))
	}
}

func (m *model) spendGuesses(t *rapid.T, v *modelVerification) {
	for range codeGuesses {
		m.typeCode(t, v, noMailsCode(v))
	}
}

func (m *model) playDecline(t *rapid.T) {
	m.decline(t, pick(t, "token", m.tokens))
}

func (m *model) playCancelOrErase(t *rapid.T) {
	v := m.anyVerification(t)
	if rapid.Bool().Draw(t, "erase") {
		m.erase(t, v)
	} else {
		m.cancel(t, v)
	}
}

func (m *model) playBlock(t *rapid.T) {
	v := pick(t, "verification", filter(m.verifications, func(v *modelVerification) bool { return !v.erased }))
	switch pick(t, "report", []string{"operator", "complaint", "none", "old bounce", "bounce"}) {
	case "operator":
		m.blockByOperator(t, m.anyAddress(t))
	case "complaint":
		m.block(v, true)
	case "bounce":
		m.block(v, false)
	case "old bounce":
		m.block(v, false)
		m.wait(bounceBlock - cooldown)
	case "none":
		m.unblock(v.address)
	}
	if rapid.Bool().Draw(t, "ask for a mail at once") {
		m.create(t, newCaller(), pick(t, "user", m.apiUsers), anyFormFor(t, anyPurpose(t, purposes), v.address))
	}
}
