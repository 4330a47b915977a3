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

// codeLockWait returns the minutes until a mailbox takes codes of verify again. The other purposes have no such lock.
func (m *model) codeLockWait(mailbox *modelMailbox) int {
	recent := filter(mailbox.wrongCodes, func(at int) bool { return m.now < at+day })
	if len(recent) < mailboxGuesses {
		return 0
	}
	return recent[len(recent)-mailboxGuesses] + day - m.now
}

func (m *model) codesLocked(mailbox *modelMailbox) bool { return m.codeLockWait(mailbox) > 0 }

func (m *model) use(token *modelToken) {
	v := token.verification
	token.used = true
	m.prove(v)
	if v.address.bounced == v {
		v.address.blockedUntil = 0
	}
}

func (m *model) confirmLink(t *rapid.T, token *modelToken) {
	m.presentLink(t, token.verification.presenter(), token)
}

// presentLink takes a presenter whose purpose and context match.
func (m *model) presentLink(t *rapid.T, by verification.Presenter, token *modelToken) verification.Use {
	use, err := m.service.ConfirmLink(t.Context(), by, token.credential.Link)
	m.judgeLink(t, token, use, err)
	return use
}

func (m *model) judgeLink(t *rapid.T, token *modelToken, use verification.Use, err error) {
	v := token.verification
	switch {
	case v.erased:
		m.reach(linkAfterErasure)
		expectProblem(t, "confirm a link after an erasure", err, problem.InvalidToken)
		return
	case token.isLinkUnknown():
		m.reach(linkLeftOut)
		expectProblem(t, "confirm a link that was left out", err, problem.InvalidToken)
		return
	}
	want := m.linkState(token)
	if want == ledger.OutcomeLive {
		m.use(token)
		want = ledger.OutcomeConfirmed
	}
	m.expectOutcome(t, byLink, use, err, want)
	if want == ledger.OutcomeConfirmed {
		expectProofOf(t, token, use.Record)
	}
}

// isLinkUnknown holds for a link that was left out of its mail. Once a token is revoked, its link says only that.
func (token *modelToken) isLinkUnknown() bool { return !token.terms.hasLink() && !token.revoked }

func (m *model) confirmCode(t *rapid.T, v *modelVerification, code string) {
	m.presentCode(t, v.presenter(), v, code)
}

// presentCode takes a presenter whose purpose and context match. Only the code of the verification's newest token is right.
func (m *model) presentCode(t *rapid.T, by verification.Presenter, v *modelVerification, code string) verification.Use {
	use, err := m.service.ConfirmCode(t.Context(), by, v.id, code)
	switch token := v.newestToken(); {
	case v.erased || token == nil:
		expectProblem(t, "confirm a code where there is no token", err, problem.InvalidToken)
	case !token.terms.hasCode():
		m.reach(codeLeftOut)
		expectProblem(t, "confirm a code that was left out", err, problem.InvalidToken)
	default:
		m.expectOutcome(t, byCode, use, err, m.judgeCode(token, code))
		if use.Outcome == ledger.OutcomeConfirmed {
			expectProofOf(t, token, use.Record)
		}
	}
	return use
}

func (m *model) judgeCode(token *modelToken, code string) ledger.Outcome {
	v := token.verification
	mailbox := v.address.mailbox
	state := m.codeState(token)
	switch {
	case state != ledger.OutcomeLive:
		return state
	case m.codesLocked(mailbox) && !v.purpose.isSingleUse:
		m.reach(mailboxCodesLocked)
		return ledger.OutcomeCodeLocked
	case code != token.credential.Code:
		token.wrongCodes++
		if !v.purpose.isSingleUse {
			mailbox.wrongCodes = append(mailbox.wrongCodes, m.now)
		}
		return ledger.OutcomeWrongCode
	}
	m.reachIf(m.codesLocked(mailbox), singleUseCodeWhileLocked)
	m.use(token)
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

// confirmOnPage types a code on a signup's page. The rule is in docs/reference/security.md, under "Signups in two browsers".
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

// tokensTakenOnPage are the signup's own newest, and that of the newest mail of the address's other signups whose link still works.
func (m *model) tokensTakenOnPage(signup *modelVerification) []*modelToken {
	var taken []*modelToken
	if own := signup.newestToken(); own != nil {
		taken = append(taken, own)
	}
	for _, mail := range slices.Backward(m.mails) {
		v := mail.token.verification
		if v == signup || v.user != signup.user || v.erased || m.linkState(mail.token) != ledger.OutcomeLive {
			continue
		}
		return append(taken, mail.token)
	}
	return taken
}

func (m *model) useOnPage(signup *modelVerification, token *modelToken) ledger.Outcome {
	if state := m.codeState(token); state != ledger.OutcomeLive {
		return state
	}
	m.use(token)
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
