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
}

// modelRequest is a request that got a receipt, and can be retried.
type modelRequest struct {
	caller verification.Caller
	// call asks the service, and leaves the model alone.
	call func(verification.Caller) (verification.Answer, error)
	// makeAnew makes the whole move again, for when the service must have forgotten the key.
	makeAnew func()
	// redirect is what a create asks for, after taking over what it omits. It is nil for any other request.
	redirect *modelRedirect

	verification *modelVerification
	answer       string
}

// modelForm is what a create says besides its user.
type modelForm struct {
	address       *modelAddress
	redirect      modelRedirect
	addressChange bool
}

func (form modelForm) asSent() verification.Form {
	return verification.Form{
		Email:         form.address.email,
		ReturnURL:     form.redirect.returnURL,
		State:         form.redirect.state,
		AddressChange: form.addressChange,
	}
}

// over fills in what a create omits. A new return URL inherits no state.
func (given modelRedirect) over(earlier modelRedirect) modelRedirect {
	if given.returnURL != "" && given.returnURL != earlier.returnURL {
		return given
	}
	return modelRedirect{returnURL: earlier.returnURL, state: cmp.Or(given.state, earlier.state)}
}

// create continues the user's verification of the address, if there is one, and cancels those of other addresses.
func (m *model) create(t *rapid.T, caller verification.Caller, user *modelUser, form modelForm) *modelVerification {
	address := form.address
	var v *modelVerification
	for _, pending := range m.pendingOf(user) {
		if pending.address == address {
			v = pending
		} else {
			m.reach(addressChanged)
			pending.cancel()
		}
	}
	if user.proof != nil && user.proof.address == address {
		v = user.proof
	}
	if v == nil {
		v = m.addVerification(user, address, "")
		v.redirect = form.redirect
	}
	v.isChange = v.isChange || form.addressChange || user.proof != nil && user.proof.address != address
	m.send(t, &modelRequest{
		verification: v,
		caller:       caller,
		call: func(caller verification.Caller) (verification.Answer, error) {
			return m.service.Create(t.Context(), caller, user.userID, form.asSent())
		},
		makeAnew: func() { m.create(t, caller, user, form) },
		redirect: new(form.redirect.over(v.redirect)),
	})
	return v
}

// signUp continues only this browser's signup. An address that is already verified gets a new one like any other.
func (m *model) signUp(t *rapid.T, caller verification.Caller, browser string, address *modelAddress) *modelVerification {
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
		signup = m.addVerification(address.hostedUser, address, browser)
	}
	m.send(t, &modelRequest{
		verification: signup,
		caller:       caller,
		call: func(caller verification.Caller) (verification.Answer, error) {
			return m.service.Signup(t.Context(), caller, browserOwns, verification.Form{Email: address.email})
		},
		makeAnew: func() { m.signUp(t, caller, browser, address) },
	})
	return signup
}

func (m *model) addVerification(user *modelUser, address *modelAddress, browser string) *modelVerification {
	v := &modelVerification{user: user, address: address, browser: browser, status: ledger.StatusPending, startedAt: m.now}
	address.erased = false
	m.verifications = append(m.verifications, v)
	return v
}

// isStopped holds after an operator's Revoke, and once the link of a change of address has expired.
func (m *model) isStopped(v *modelVerification) bool {
	link := v.newestToken()
	return v.status == ledger.StatusPending && (v.revoked || v.isChange && link != nil && m.now >= link.linkEnds)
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
		m.reachIf(!v.revoked && m.isStopped(v), pageRefusedAfterAChangeExpired)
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
	want := m.decide(v, request.caller.Client, *cmp.Or(request.redirect, &v.redirect))

	answer, err := m.ask(request)
	if err != nil {
		t.Fatalf("ask for a mail: %v", err)
	}
	id, got := readReceipt(t, answer.Body)
	if v.id == uuid.Nil {
		v.id = id
	}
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
	credential, known := m.keys.Derive(keyID, uuid.MustParse(tokenID), 6)
	if !known {
		t.Fatalf("token %s names the unknown key %s", tokenID, keyID)
	}
	v.newestToken().credential = credential
}

// decide is the model's send rule. The first reason that holds wins.
func (m *model) decide(v *modelVerification, client netip.Addr, asked modelRedirect) decision {
	v.receipts++
	switch {
	case v.status == ledger.StatusVerified:
		m.reach(alreadyVerified)
		return decision{reason: ledger.ReasonAlreadyVerified, wait: never}
	case v.address.complained:
		m.reach(blockedByComplaint)
		return decision{reason: ledger.ReasonBlocked, wait: never}
	case m.now < v.address.blockedUntil:
		m.reach(blockedByBounce)
		return decision{reason: ledger.ReasonBlocked, wait: v.address.blockedUntil - m.now}
	}

	limits := m.limits(v, client)
	for _, limit := range limits {
		if limit.wait > 0 {
			m.reach(limit.branch)
			m.reachIf(asked != v.redirect, suppressedCreateKeptTheRedirect)
			return decision{reason: limit.reason, wait: longestWait(limits)}
		}
	}

	m.reachIf(v.address.blockedUntil > 0, sentAfterABounceBlockEnded)
	m.reachIf(m.waitFor(mailsPerHour, hour, toMailbox(v.address.mailbox, otherOrigin(v))) > 0, sentThoughTheOtherOriginIsSpent)
	m.reachIf(m.isStopped(v), reopenedByTheApp)
	v.revoked, v.redirect = false, asked
	action := m.settleToken(v)
	m.mails = append(m.mails, modelMail{token: v.newestToken(), client: client, at: m.now})
	return decision{tokenAction: action, tokenVersion: len(v.tokens), wait: longestWait(m.limits(v, client))}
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
	case isReusable && last.redirect == v.redirect:
		m.reach(tokenReused)
		last.linkEnds = m.now + linkLifetime
		last.codeEnds = m.now + codeLifetime
		return ledger.TokenActionReused
	default:
		m.reach(tokenRotated)
		m.reachIf(isReusable, rotatedForAnotherRedirect)
		v.revokeToken()
		m.addToken(v)
		return ledger.TokenActionRotated
	}
}

func (m *model) addToken(v *modelVerification) {
	token := &modelToken{verification: v, redirect: v.redirect, issuedAt: m.now, linkEnds: m.now + linkLifetime, codeEnds: m.now + codeLifetime}
	v.tokens = append(v.tokens, token)
	v.wrongOnPage = 0
	m.tokens = append(m.tokens, token)
}

func expectProblem(t *rapid.T, doing string, err error, want problem.Code) {
	if err == nil || problem.CodeOf(err) != want {
		t.Fatalf("%s: got %v; want %s", doing, err, want)
	}
}
