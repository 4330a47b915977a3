package verification_test

import (
	"slices"

	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
)

func (m *model) linkState(token *modelToken) ledger.Outcome {
	switch {
	case token.used:
		return ledger.OutcomeTokenUsed
	case token.revoked:
		return ledger.OutcomeTokenRevoked
	case m.now >= token.linkEnds:
		return ledger.OutcomeTokenExpired
	}
	return ledger.OutcomeLive
}

func (m *model) codeState(token *modelToken) ledger.Outcome {
	link := m.linkState(token)
	switch {
	case link != ledger.OutcomeLive:
		return link
	case m.now >= token.codeEnds:
		return ledger.OutcomeTokenExpired
	case token.wrongCodes >= codeGuesses:
		return ledger.OutcomeCodeLocked
	}
	return ledger.OutcomeLive
}

func (m *model) codesLocked(mailbox *modelMailbox) bool {
	recent := filter(mailbox.wrongCodes, func(at int) bool { return m.now < at+day })
	return len(recent) >= mailboxGuesses
}

func (token *modelToken) use() {
	v := token.verification
	token.used = true
	v.status = ledger.StatusVerified
	v.user.proof = v
	if v.address.bounced == v {
		v.address.blockedUntil = 0
	}
}

func (m *model) confirmLink(t *rapid.T, token *modelToken) {
	use, err := m.service.ConfirmLink(t.Context(), verification.Presenter{Caller: newCaller()}, token.credential.Link)
	m.judgeLink(t, token, use, err)
}

func (m *model) judgeLink(t *rapid.T, token *modelToken, use verification.Use, err error) {
	if token.verification.erased {
		m.reach(linkAfterErasure)
		expectProblem(t, "confirm a link after an erasure", err, problem.InvalidToken)
		return
	}
	want := m.linkState(token)
	if want == ledger.OutcomeLive {
		token.use()
		want = ledger.OutcomeConfirmed
	}
	m.expectOutcome(t, byLink, use, err, want)
	if got := (modelRedirect{returnURL: use.ReturnURL, state: use.State}); want == ledger.OutcomeConfirmed && got != token.redirect {
		t.Fatalf("a link led to %+v; it was sent for %+v", got, token.redirect)
	}
}

// confirmCode is the API's call, which takes only the code of the verification's newest token.
func (m *model) confirmCode(t *rapid.T, v *modelVerification, code string) {
	use, err := m.service.ConfirmCode(t.Context(), verification.Presenter{Caller: newCaller()}, v.id, code)
	if v.erased || v.newestToken() == nil {
		expectProblem(t, "confirm a code where there is no token", err, problem.InvalidToken)
		return
	}
	m.expectOutcome(t, byCode, use, err, m.judgeCode(v.newestToken(), code))
}

func (m *model) judgeCode(token *modelToken, code string) ledger.Outcome {
	mailbox := token.verification.address.mailbox
	state := m.codeState(token)
	switch {
	case state != ledger.OutcomeLive:
		return state
	case m.codesLocked(mailbox):
		m.reach(mailboxCodesLocked)
		return ledger.OutcomeCodeLocked
	case code != token.credential.Code:
		token.wrongCodes++
		mailbox.wrongCodes = append(mailbox.wrongCodes, m.now)
		return ledger.OutcomeWrongCode
	}
	token.use()
	return ledger.OutcomeConfirmed
}

func (m *model) expectOutcome(t *rapid.T, way string, use verification.Use, err error, want ledger.Outcome) {
	if err != nil {
		t.Fatalf("confirm %s: %v", way, err)
	}
	if use.Outcome != want {
		t.Fatalf("confirm %s: got %s; want %s", way, use.Outcome, want)
	}
	m.reach(outcomeBranch(way, want))
}

// confirmOnPage types a code on a signup's page. The rule is in docs/security.md, under "Signups in two browsers".
func (m *model) confirmOnPage(t *rapid.T, signup *modelVerification, code string) {
	use, err := m.service.ConfirmSignupCode(t.Context(), newCaller(), signup.id, code)
	if signup.erased {
		expectProblem(t, "type a code after an erasure", err, problem.NotFound)
		return
	}
	m.expectOutcome(t, onPage, use, err, m.judgeCodeOnPage(signup, code))
}

func (m *model) judgeCodeOnPage(signup *modelVerification, code string) ledger.Outcome {
	mailbox := signup.address.mailbox
	switch {
	case signup.status == ledger.StatusVerified:
		return ledger.OutcomeTokenUsed
	case signup.status == ledger.StatusCancelled, m.isStopped(signup):
		return ledger.OutcomeTokenRevoked
	case m.codesLocked(mailbox):
		m.reach(mailboxCodesLockedOnPage)
		return ledger.OutcomeCodeLocked
	case signup.wrongOnPage >= codeGuesses:
		return ledger.OutcomeCodeLocked
	}

	taken := m.tokensTakenOnPage(signup)
	hasCode := func(token *modelToken) bool { return token.credential.Code == code }
	if i := slices.IndexFunc(taken, hasCode); i >= 0 {
		return m.useOnPage(signup, taken[i])
	}

	m.reachIf(slices.ContainsFunc(m.liveAPITokens(signup.address), hasCode), apiCodeRefusedOnPage)
	signup.wrongOnPage++
	mailbox.wrongCodes = append(mailbox.wrongCodes, m.now)
	for _, token := range taken {
		if m.codeState(token) == ledger.OutcomeLive {
			m.reachIf(token.verification != signup, wrongCodeCountedForOtherBrowser)
			token.wrongCodes++
		}
	}
	return ledger.OutcomeWrongCode
}

// tokensTakenOnPage are the signup's own newest, and that of the address's newest hosted mail whose link still works.
func (m *model) tokensTakenOnPage(signup *modelVerification) []*modelToken {
	var taken []*modelToken
	if own := signup.newestToken(); own != nil {
		taken = append(taken, own)
	}
	for _, mail := range slices.Backward(m.mails) {
		v := mail.token.verification
		if v.user != signup.user || v.erased || m.linkState(mail.token) != ledger.OutcomeLive {
			continue
		}
		if v != signup {
			taken = append(taken, mail.token)
		}
		break
	}
	return taken
}

func (m *model) useOnPage(signup *modelVerification, token *modelToken) ledger.Outcome {
	if state := m.codeState(token); state != ledger.OutcomeLive {
		return state
	}
	token.use()
	if token.verification != signup {
		m.reach(otherBrowsersCodeTaken)
		signup.status = ledger.StatusVerified
		signup.revokeToken()
	}
	return ledger.OutcomeConfirmed
}

func (m *model) liveAPITokens(address *modelAddress) []*modelToken {
	return filter(m.tokens, func(token *modelToken) bool {
		v := token.verification
		return v.address == address && v.user.origin == ledger.OriginAPI && !v.erased && m.codeState(token) == ledger.OutcomeLive
	})
}
