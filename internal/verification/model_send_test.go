package verification_test

import (
	"cmp"
	"encoding/json"
	"math"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
)

// never is the wait of a request that no waiting will help.
const never = -1

// decision is what a receipt says. It has either a reason for sending nothing, or what was done with the token.
type decision struct {
	reason       ledger.Reason
	tokenAction  ledger.TokenAction
	tokenVersion int
	// wait is the minutes until the next mail may leave.
	wait int
	// isLastResort marks a mail that left though the mailbox's budget was spent. A receipt does not say so.
	isLastResort bool
}

// modelRequest is a request that got a receipt, and can be retried.
type modelRequest struct {
	caller verification.Caller
	// call asks the service, and leaves the model alone.
	call func(verification.Caller) (verification.Answer, error)
	// makeAnew makes the whole move again, for when the service must have forgotten the key.
	makeAnew func()
	// terms are what a create or a signup asks for, after taking over what it omits. They are nil for a resend.
	terms *modelTerms

	verification *modelVerification
	answer       string
}

// modelForm is what a create says besides its user.
type modelForm struct {
	address       *modelAddress
	terms         modelTerms
	addressChange bool
	// purpose is nil for verify, which a create need not name.
	purpose *modelPurpose
	context string
}

func (form modelForm) asSent() verification.Form {
	sent := verification.Form{
		Email:         form.address.email,
		ReturnURL:     form.terms.returnURL,
		State:         form.terms.state,
		AddressChange: form.addressChange,
		Context:       form.context,
		Description:   form.terms.description,
		Methods:       methodNames[form.terms.methods],
	}
	if form.purpose != nil {
		sent.Purpose = string(form.purpose.name)
	}
	return sent
}

var methodNames = map[ledger.MethodSet][]string{
	ledger.LinkAndCode: {"link", "code"},
	ledger.LinkOnly:    {"link"},
	ledger.CodeOnly:    {"code"},
}

// over fills in what a create omits. A new return URL inherits no state, and the methods are never inherited.
func (form modelForm) over(earlier modelTerms) modelTerms {
	terms := form.terms
	terms.methods = cmp.Or(terms.methods, cmp.Or(form.purpose, verify).methods)
	if terms.returnURL == "" || terms.returnURL == earlier.returnURL {
		terms.returnURL, terms.state = earlier.returnURL, cmp.Or(terms.state, earlier.state)
	}
	terms.description = cmp.Or(terms.description, earlier.description)
	return terms
}

// create makes a verification of its own for a single-use purpose, and touches no other.
func (m *model) create(t *rapid.T, caller verification.Caller, user *modelUser, form modelForm) *modelVerification {
	var v *modelVerification
	if form.purpose == nil {
		v = m.startOrContinueVerify(user, form)
	} else {
		m.reachIf(user.proof != nil && user.proof.address == form.address, singleUseForAVerifiedAddress)
		v = m.addVerification(user, form, "")
	}
	m.send(t, &modelRequest{
		verification: v,
		caller:       caller,
		call: func(caller verification.Caller) (verification.Answer, error) {
			return m.service.Create(t.Context(), caller, user.userID, form.asSent())
		},
		makeAnew: func() { m.create(t, caller, user, form) },
		terms:    new(form.over(v.terms)),
	})
	return v
}

// startOrContinueVerify continues the user's verify of the address, if there is one, and cancels those of other addresses.
func (m *model) startOrContinueVerify(user *modelUser, form modelForm) *modelVerification {
	address := form.address
	var v *modelVerification
	for _, pending := range m.pendingOf(user) {
		switch {
		case pending.purpose.isSingleUse:
			m.reachIf(pending.address != address, verifyCreateSparedSingleUse)
		case pending.address == address:
			v = pending
		default:
			m.reach(addressChanged)
			pending.cancel()
		}
	}
	if user.proof != nil && user.proof.address == address {
		v = user.proof
	}
	if v == nil {
		v = m.addVerification(user, form, "")
	}
	v.isChange = v.isChange || form.addressChange || user.proof != nil && user.proof.address != address
	return v
}

// signUp continues only this browser's signup. An address that is already verified gets a new one like any other.
func (m *model) signUp(t *rapid.T, caller verification.Caller, browser string, form modelForm) *modelVerification {
	address, asked := form.address, form
	if m.codesLocked(address.mailbox) {
		asked.terms.methods = ledger.LinkAndCode // a mail with only a code would be of no use
	}
	var browserOwns []uuid.UUID
	for _, v := range m.verifications {
		if v.browser == browser {
			browserOwns = append(browserOwns, v.id)
		}
	}
	var signup *modelVerification
	for _, pending := range m.pendingOf(address.hostedUser) {
		if pending.browser == browser && m.pagesMayRenew(pending) {
			m.reach(signupContinued)
			signup = pending
		}
	}
	if signup == nil {
		m.reachIf(address.hostedUser.proof != nil, signupOfAVerifiedAddress)
		signup = m.addVerification(address.hostedUser, asked, browser)
	}
	m.send(t, &modelRequest{
		verification: signup,
		caller:       caller,
		call: func(caller verification.Caller) (verification.Answer, error) {
			return m.service.Signup(t.Context(), caller, browserOwns, form.asSent())
		},
		makeAnew: func() { m.signUp(t, caller, browser, form) },
		terms:    new(asked.over(signup.terms)),
	})
	return signup
}

func (m *model) addVerification(user *modelUser, form modelForm, browser string) *modelVerification {
	v := &modelVerification{
		user:      user,
		address:   form.address,
		purpose:   cmp.Or(form.purpose, verify),
		context:   form.context,
		terms:     form.over(modelTerms{}),
		browser:   browser,
		status:    ledger.StatusPending,
		startedAt: m.now,
	}
	form.address.erased = false
	m.verifications = append(m.verifications, v)
	return v
}

// isStopped holds after an operator's Revoke, and once the link of a change of address or of a single-use purpose has expired.
func (m *model) isStopped(v *modelVerification) bool {
	link := v.newestToken()
	switch {
	case v.status != ledger.StatusPending:
		return false
	case v.revoked:
		return true
	case link == nil:
		return v.purpose.isSingleUse && m.now >= v.startedAt+v.purpose.defaultLifetime
	}
	return (v.isChange || v.purpose.isSingleUse) && m.now >= link.linkEnds
}

// pagesMayRenew holds until seven days after a verification's link has expired, unless it is stopped.
func (m *model) pagesMayRenew(v *modelVerification) bool {
	idleSince := v.startedAt
	if link := v.newestToken(); link != nil {
		idleSince = link.linkEnds
	}
	return v.status != ledger.StatusPending || !m.isStopped(v) && m.now < idleSince+renewalPeriod
}

// resend takes EntryPointAPIResend, or the entry point of a public page.
func (m *model) resend(t *rapid.T, caller verification.Caller, v *modelVerification, from ledger.EntryPoint) {
	call := func(caller verification.Caller) (verification.Answer, error) {
		return m.service.Resend(t.Context(), caller, v.id, from)
	}
	switch {
	case v.erased:
		m.reach(resendAfterErasure)
		_, err := call(caller)
		expectProblem(t, "resend after an erasure", err, problem.NotFound)
	case v.status == ledger.StatusCancelled:
		m.reach(resendAfterCancelling)
		_, err := call(caller)
		expectProblem(t, "resend a cancelled verification", err, problem.VerificationCancelled)
	case from != ledger.EntryPointAPIResend && !m.pagesMayRenew(v):
		m.reachIf(v.revoked, pageRefusedAfterRevoke)
		m.reachIf(!v.revoked && m.isStopped(v) && v.isChange, pageRefusedAfterAChangeExpired)
		m.reachIf(!v.revoked && v.purpose.isSingleUse && len(v.tokens) > 0, pageRefusedAfterSingleUseExpired)
		m.reachIf(!v.revoked && v.purpose.isSingleUse && len(v.tokens) == 0, pageRefusedWithoutAMail)
		m.reachIf(!m.isStopped(v), pageRefusedAfterSevenDays)
		_, err := call(caller)
		expectProblem(t, "resend a stopped verification from a page", err, problem.VerificationStopped)
	default:
		m.send(t, &modelRequest{verification: v, caller: caller, call: call, makeAnew: func() { m.resend(t, caller, v, from) }})
	}
}

// retry repeats a request with its key. That gets the first answer, unless an erasure took the key.
func (m *model) retry(t *rapid.T, request *modelRequest) {
	if request.verification.erased {
		m.reach(retryAfterErasure)
		m.requests = filter(m.requests, func(other *modelRequest) bool { return other != request })
		request.makeAnew()
		return
	}
	m.reach(retried)
	again, err := request.call(verification.Caller{Key: request.caller.Key, RequestID: uuid.New()})
	if err != nil {
		t.Fatalf("retry a request: %v", err)
	}
	if !again.Replayed || string(again.Body) != request.answer {
		t.Fatalf("a retry got %s, replayed=%t; want %s", again.Body, again.Replayed, request.answer)
	}
}

// send makes a request of both the model and the service, and compares the decisions.
func (m *model) send(t *rapid.T, request *modelRequest) {
	v := request.verification
	want := m.decide(v, request.caller.Client, *cmp.Or(request.terms, &v.terms))

	answer, err := m.ask(request)
	if err != nil {
		t.Fatalf("ask for a mail: %v", err)
	}
	id, got := readReceipt(t, answer.Body)
	if v.id == uuid.Nil {
		v.id = id
	}
	v.lastDecision, got.isLastResort = want, want.isLastResort
	if got != want || id != v.id || answer.Replayed {
		t.Fatalf("got %+v for %s, replayed=%t; want %+v for %s", got, id, answer.Replayed, want, v.id)
	}

	if want.reason == "" {
		m.readMail(t, v)
	}
	request.answer = string(answer.Body)
	m.requests = append(m.requests, request)
}

// ask calls the service, unless a concurrent move has already done so.
func (m *model) ask(request *modelRequest) (verification.Answer, error) {
	if answered := m.answered; answered != nil {
		m.answered = nil
		return answered.result, answered.err
	}
	return request.call(request.caller)
}

func readReceipt(t *rapid.T, body []byte) (uuid.UUID, decision) {
	var receipt struct {
		VerificationID uuid.UUID          `json:"verification_id"`
		Reason         ledger.Reason      `json:"reason"`
		TokenAction    ledger.TokenAction `json:"token_action"`
		TokenVersion   int                `json:"token_version"`
		RetryAt        time.Time          `json:"retry_at"`
		CreatedAt      time.Time          `json:"created_at"`
	}
	if err := json.Unmarshal(body, &receipt); err != nil {
		t.Fatalf("read the receipt %s: %v", body, err)
	}
	got := decision{reason: receipt.Reason, tokenAction: receipt.TokenAction, tokenVersion: receipt.TokenVersion, wait: never}
	if !receipt.RetryAt.IsZero() {
		// Rounded up, since the real clock has gained a moment since the wait began.
		got.wait = int(math.Ceil(receipt.RetryAt.Sub(receipt.CreatedAt).Minutes()))
	}
	return receipt.VerificationID, got
}

// readMail learns the link and the code of a verification's newest mail. No worker runs here, so it derives them.
func (m *model) readMail(t *rapid.T, v *modelVerification) {
	row := m.db.Rows("SELECT id, key_id FROM email_verification_tokens WHERE verification_id = $1 AND version = $2",
		v.id, len(v.tokens))
	tokenID, keyID, found := strings.Cut(row, " ")
	if !found {
		t.Fatalf("the ledger has no token %d of %s", len(v.tokens), v.id)
	}
	credential, known := m.keys.Derive(keyID, uuid.MustParse(tokenID), v.purpose.codeDigits)
	if !known {
		t.Fatalf("token %s names the unknown key %s", tokenID, keyID)
	}
	v.newestToken().credential = credential
}

// decide is the model's send rule. The first reason that holds wins.
func (m *model) decide(v *modelVerification, client netip.Addr, asked modelTerms) decision {
	v.receipts++
	switch {
	case v.status == ledger.StatusVerified:
		m.reach(alreadyVerified)
		return decision{reason: ledger.ReasonAlreadyVerified, wait: never}
	case v.address.blockedByOperator:
		m.reachIf(v.purpose.ignoresComplaints, blockedByOperator)
		return decision{reason: ledger.ReasonBlocked, wait: never}
	case v.address.complained && !v.purpose.ignoresComplaints:
		m.reach(blockedByComplaint)
		return decision{reason: ledger.ReasonBlocked, wait: never}
	case m.now < v.address.blockedUntil:
		m.reach(blockedByBounce)
		return decision{reason: ledger.ReasonBlocked, wait: v.address.blockedUntil - m.now}
	}

	limits := m.limits(v, client, asked)
	for _, limit := range limits {
		if limit.wait > 0 {
			m.reach(limit.branch)
			m.reachIf(asked != v.terms, suppressedCreateKeptTheTerms)
			return decision{reason: limit.reason, wait: longestWait(limits)}
		}
	}

	m.reachIf(v.address.blockedUntil > 0, sentAfterABounceBlockEnded)
	m.reachIf(v.address.complained, sentAfterAComplaint)
	m.noteLimitsPassed(v)
	isLastResort := m.budgetWait(v) > 0
	m.reachIf(m.isStopped(v), reopenedByTheApp)
	v.revoked, v.terms = false, asked
	action := m.settleToken(v)
	m.mails = append(m.mails, modelMail{token: v.newestToken(), client: client, at: m.now})
	return decision{tokenAction: action, tokenVersion: len(v.tokens), wait: longestWait(m.limits(v, client, asked)), isLastResort: isLastResort}
}

// settleToken reuses the verification's token, or makes a new one.
func (m *model) settleToken(v *modelVerification) ledger.TokenAction {
	last := v.newestToken()
	isReusable := last != nil && m.reuseTokens && m.now < last.issuedAt+reuseWindow && m.codeState(last) == ledger.OutcomeLive
	switch {
	case last == nil:
		m.reach(tokenIssued)
		m.addToken(v)
		return ledger.TokenActionIssued
	case isReusable && last.terms == v.terms:
		m.reach(tokenReused)
		last.linkEnds = m.now + v.purpose.lifetime
		last.codeEnds = m.now + v.purpose.codeLifetime()
		return ledger.TokenActionReused
	default:
		m.reach(tokenRotated)
		m.reachIf(isReusable && last.terms.returnURL != v.terms.returnURL, rotatedForAnotherRedirect)
		m.reachIf(isReusable && last.terms.description != v.terms.description, rotatedForAnotherDescription)
		m.reachIf(isReusable && last.terms.methods != v.terms.methods, rotatedForOtherMethods)
		m.reachIf(v.purpose.isSingleUse && m.codeState(last) == ledger.OutcomeCodeLocked, lockedTokenReplaced)
		v.revokeToken()
		m.addToken(v)
		return ledger.TokenActionRotated
	}
}

func (m *model) addToken(v *modelVerification) {
	token := &modelToken{
		verification: v,
		terms:        v.terms,
		issuedAt:     m.now,
		linkEnds:     m.now + v.purpose.lifetime,
		codeEnds:     m.now + v.purpose.codeLifetime(),
	}
	v.tokens = append(v.tokens, token)
	v.wrongOnPage = 0
	m.tokens = append(m.tokens, token)
}

func expectProblem(t *rapid.T, doing string, err error, want problem.Code) {
	if err == nil || problem.CodeOf(err) != want {
		t.Fatalf("%s: got %v; want %s", doing, err, want)
	}
}
