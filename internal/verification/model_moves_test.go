package verification_test

import (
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
		"":                        m.compareWithLedger, // rapid runs the one with no name after every move
		"create":                  m.playCreate,
		"create and confirm":      m.playCreateAndConfirm,
		"sign up":                 m.playSignUp,
		"sign up in two browsers": m.playTwoBrowsers,
		"resend":                  m.playResend,
		"keep resending":          m.playResendsOverTime,
		"retry":                   m.playRetry,
		"follow a link":           m.playLink,
		"type a code":             m.playCode,
		"keep guessing":           m.playGuesses,
		"decline":                 m.playDecline,
		"cancel or erase":         m.playCancelOrErase,
		"block or unblock":        m.playBlock,
		"create again":            m.playCreateAgain,
		"many at once":            m.playConcurrently,
		"revoke":                  m.playRevoke,
		"mistype a change":        m.playMistypedChange,
		"stranger asks for mail":  m.playStrangerRenews,
		"stranger reads a dump":   m.playStrangerWithStoredValues,
		"wait":                    m.playWait,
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

func anyForm(t *rapid.T, address *modelAddress) modelForm {
	return modelForm{
		address:       address,
		redirect:      modelRedirect{returnURL: pick(t, "return URL", returnURLs), state: pick(t, "state", []string{"delete-org", "sign-in", ""})},
		addressChange: pick(t, "address_change", []bool{true, false, false, false}),
	}
}

// anyVerification is mostly one that is still pending, since little can happen to the others.
func (m *model) anyVerification(t *rapid.T) *modelVerification {
	pending := filter(m.verifications, func(v *modelVerification) bool { return v.status == ledger.StatusPending && !v.erased })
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

// playCreateAgain asks for the same address twice, perhaps with another redirect, and follows one of the links.
func (m *model) playCreateAgain(t *rapid.T) {
	user, address := pick(t, "user", m.apiUsers), m.anyAddress(t)
	m.create(t, newCaller(), user, anyForm(t, address))
	m.wait(pick(t, "wait", []int{0, cooldown}))
	m.create(t, newCaller(), user, anyForm(t, address))
	m.playLink(t)
}

func (m *model) playRevoke(t *rapid.T) {
	open := filter(m.verifications, func(v *modelVerification) bool { return v.status == ledger.StatusPending && !v.erased })
	m.revoke(t, pick(t, "open verification", open))
}

func (m *model) playCreateAndConfirm(t *rapid.T) {
	v := m.create(t, m.anyCaller(t), pick(t, "user", m.apiUsers), anyForm(t, m.anyAddress(t)))
	code := m.anyCode(t, v.address)
	if rapid.Bool().Draw(t, "try it on a signup's page first") {
		m.confirmOnPage(t, m.signUp(t, m.anyCaller(t), pick(t, "browser", browsers), v.address), code)
	}
	m.wait(pick(t, "wait", []int{codeLifetime, 0}))
	m.confirmCode(t, v, code)
}

func (m *model) playSignUp(t *rapid.T) {
	m.signUp(t, m.anyCaller(t), pick(t, "browser", browsers), m.anyAddress(t))
}

func (m *model) playTwoBrowsers(t *rapid.T) {
	address := m.anyAddress(t)
	first := m.signUp(t, m.anyCaller(t), browsers[0], address)
	m.wait(pick(t, "wait", []int{0, cooldown}))
	second := m.signUp(t, m.anyCaller(t), browsers[1], address)
	m.wait(pick(t, "wait", []int{codeLifetime, 0, 0}))
	for range rapid.IntRange(0, 3).Draw(t, "codes typed") {
		m.confirmOnPage(t, pick(t, "page", []*modelVerification{second, first}), m.anyCode(t, address))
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
const noMailsCode = "000000"

// anyCode is that of any mail to the address, or a wrong one.
func (m *model) anyCode(t *rapid.T, address *modelAddress) string {
	codes := []string{noMailsCode}
	for _, token := range m.tokens {
		if token.verification.address == address {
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
	m.typeCode(t, v, m.anyCode(t, v.address))
}

// playGuesses asks for fresh mails between wrong codes, as someone would who wants more guesses.
func (m *model) playGuesses(t *rapid.T) {
	v := m.anyVerification(t)
	for range rapid.IntRange(0, mailboxGuesses/codeGuesses).Draw(t, "fresh mails") {
		m.spendGuesses(t, v)
		m.wait(hour)
		m.resend(t, m.anyCaller(t), v, ledger.EntryPointAPIResend)
	}
	if rapid.Bool().Draw(t, "guess at the last mail too") {
		m.spendGuesses(t, v)
	}
	m.typeCode(t, v, m.anyCode(t, v.address))
}

func (m *model) spendGuesses(t *rapid.T, v *modelVerification) {
	for range codeGuesses {
		m.typeCode(t, v, noMailsCode)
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
}
