package verification

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/priority"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// planInput is all that planSend depends on.
type planInput struct {
	request   sendRequest
	snapshot  snapshot
	ids       freshIDs
	keys      secret.ServerKeys
	publicURL string
}

// freshIDs are the ids for a plan's new rows. They are generated before planning, so that the same input always gives the same plan.
type freshIDs struct {
	verification uuid.UUID
	token        uuid.UUID
	command      uuid.UUID
	mail         uuid.UUID
	messageID    uuid.UUID
}

func newIDs() freshIDs {
	return freshIDs{
		// These ids are fully random, because they must not be guessable: knowing one can grant access.
		verification: uuid.New(),
		token:        uuid.New(),
		messageID:    uuid.New(),
		// These ids are ordered by time, which suits the console's lists and their indexes.
		command: uuid.Must(uuid.NewV7()),
		mail:    uuid.Must(uuid.NewV7()),
	}
}

// sendPlan holds every row that one request writes, and the response for its caller. A part that is nil is not written.
type sendPlan struct {
	// start is empty for a resend.
	start startPlan
	// mail is nil if the request is suppressed.
	mail *mailPlan
	// decision is nil for a retry or a refused request, which get no new receipt.
	decision *decisionPlan
	retry    *queries.CommandReplayInsertParams
	reminder *reminderPlan
	// traceparent lets the mail's job continue the request's trace.
	traceparent string

	// The caller gets refusal as an error if it is set, and otherwise gets answer.
	answer  Answer
	refusal error
}

// decisionPlan holds the rows that record one send decision.
type decisionPlan struct {
	command queries.Command
	receipt ledger.Receipt
	app     ledger.AppID
	purpose ledger.Purpose
	// operator is set for an operator's resend, which is also written to the audit log.
	operator *operatorResend
}

var errKeyConflict = problem.New(problem.KeyConflict, "This key was already used for a different request. Use a new key.")

// planRetry plans a request whose idempotency key was used before. The same request gets the stored answer, and a
// different request gets a conflict. Both are recorded for the console's timeline.
func planRetry(r sendRequest, first queries.Command) (sendPlan, error) {
	isConflict := !bytes.Equal(first.Fingerprint, r.fingerprint)
	plan := sendPlan{retry: &queries.CommandReplayInsertParams{CorrelationID: r.RequestID, CommandID: first.ID, Conflict: isConflict}}
	if isConflict {
		plan.refusal = errKeyConflict
		return plan, nil
	}
	plan.answer = Answer{Body: []byte(first.Response), Replayed: true}
	if err := json.Unmarshal(plan.answer.Body, &plan.answer.Receipt); err != nil {
		return sendPlan{}, fmt.Errorf("decode the key's first answer: %w", err)
	}
	return plan, nil
}

// target is the verification that a send decision is about. It either exists already, or is created by the same plan.
type target struct {
	id     uuid.UUID
	locale string
	facts  sendrule.Facts
	// needsNewToken is true if the request changed the verification's redirect or terms, so the mail may not reuse the last token.
	needsNewToken bool
}

// planSend decides whether a request that is not a retry gets a mail, and returns the rows to write. It does not touch the database.
func planSend(in planInput) (sendPlan, error) {
	snap := in.snapshot
	plan := sendPlan{reminder: planDueReminder(snap)}
	if plan.refusal = refusalOf(in.request, snap); plan.refusal != nil {
		return plan, nil
	}

	var about target
	if in.request.start != nil {
		plan.start, about = planStart(in)
	} else {
		about = target{id: snap.existing.id, locale: snap.existing.locale, facts: snap.facts}
	}

	verdict := sendrule.Decide(about.facts, snap.settings)
	if verdict.Sends() {
		plan.mail = planMail(in, about)
	}

	receipt := planReceipt(in, about, verdict, plan.mail)
	var err error
	if plan.answer, err = planAnswer(in, receipt); err != nil {
		return sendPlan{}, err
	}
	plan.decision = &decisionPlan{
		command:  planCommand(in, receipt, plan.answer),
		receipt:  receipt,
		app:      snap.app,
		purpose:  snap.terms.purpose,
		operator: in.request.operator,
	}
	return plan, nil
}

// refusalOf returns the error with which a request is refused, or nil if the request gets a receipt. It is not
// called for a retry, which gets its first answer even if the settings have changed since.
func refusalOf(r sendRequest, snap snapshot) error {
	switch {
	case r.start != nil:
		return r.start.check(snap)
	case r.entryPoint == ledger.EntryPointReminder && !mayRemind(snap):
		return errNoReminder
	case snap.existing.status == ledger.StatusCancelled:
		return errCancelled
	case snap.isStopped:
		return errStopped
	case r.isBulkResend() && snap.facts.LastMail.At.After(r.operator.chosenAt):
		return ErrMailedSince
	}
	return nil
}

func planReceipt(in planInput, about target, verdict sendrule.Verdict, mail *mailPlan) ledger.Receipt {
	receipt := ledger.Receipt{
		CommandID:          in.ids.command,
		UserID:             in.snapshot.userID,
		RequestKey:         in.request.Key,
		VerificationID:     about.id,
		EntryPoint:         in.request.entryPoint,
		CooldownOverridden: verdict.Overridden,
		CooldownBucket:     verdict.WindowStart,
		SettingsVersion:    in.snapshot.settings.Version,
		CreatedAt:          about.facts.Now,
		HadNoLimits:        in.snapshot.settings.NoLimits,
	}
	retryAt := verdict.RetryAt
	if mail == nil {
		receipt.Decision = ledger.DecisionSuppressed
		receipt.Reason = &verdict.Reason
	} else {
		receipt.Decision = ledger.DecisionSent
		receipt.TokenAction = &mail.token.action
		receipt.TokenVersion = &mail.token.version
		receipt.OutboxEventID = &mail.outbox.ID
		// The new mail starts a cooldown and uses up budget, so ask the rule again for the time when the next mail may be sent.
		retryAt = sendrule.Decide(about.facts.AfterMail(mail.send.Ordinal), in.snapshot.settings).RetryAt
	}
	if !retryAt.IsZero() {
		receipt.RetryAt = &retryAt
	}
	return receipt
}

func planAnswer(in planInput, receipt ledger.Receipt) (Answer, error) {
	var suggestion *string
	if st := in.request.start; st != nil {
		suggestion = suggestedEmail(in.snapshot.settings.AddressRules(st.purpose), st.address)
	}
	answer := Answer{Receipt: publicReceipt(receipt, suggestion, in.publicURL), Code: http.StatusAccepted}
	if receipt.Decision == ledger.DecisionSent && receipt.EntryPoint == ledger.EntryPointAPICreate {
		answer.Code = http.StatusCreated
	}
	var err error
	if answer.Body, err = json.Marshal(answer.Receipt); err != nil {
		return Answer{}, fmt.Errorf("encode the receipt: %w", err)
	}
	return answer, nil
}

// planCommand returns the row that records this request, and stores its answer under the idempotency key for later retries.
func planCommand(in planInput, receipt ledger.Receipt, answer Answer) queries.Command {
	status := ledger.CommandStatusCompleted
	if receipt.Decision == ledger.DecisionSent {
		status = ledger.CommandStatusStarted
	}
	return queries.Command{
		ID:             receipt.CommandID,
		AppID:          in.snapshot.app,
		UserID:         receipt.UserID,
		IdempotencyKey: in.request.Key,
		Fingerprint:    in.request.fingerprint,
		Status:         status,
		Response:       string(answer.Body),
		ResponseCode:   answer.Code,
		CorrelationID:  in.request.RequestID,
		CreatedAt:      receipt.CreatedAt,
	}
}

// mailPlan holds the rows for one mail: its token, its outbox event, and the send row that the cooldown and the budgets count.
type mailPlan struct {
	token  tokenPlan
	outbox ledger.Mail
	send   queries.NewSend
	// isUncounted leaves out the rows that the limits count, so that a mail sent with no limits holds back no later mail.
	isUncounted bool
}

// tokenPlan says which token a mail carries. restart is set to extend a reused token's lifetime, and insert is set for a new token.
type tokenPlan struct {
	action  ledger.TokenAction
	version int
	insert  *ledger.Token
	restart *queries.TokenRestartParams
}

func planMail(in planInput, about target) *mailPlan {
	snap := in.snapshot
	existing := orZero(snap.existing)
	token := planToken(in, about, existing.newestToken)
	// A reminder reuses a token even if wrong guesses have locked its code. The mail then has only the link.
	hasLockedCode := token.restart != nil && existing.newestToken.WrongGuesses >= snap.settings.CodeGuesses
	plan := &mailPlan{
		token: token,
		outbox: ledger.Mail{
			ID:              in.ids.mail,
			CommandID:       in.ids.command,
			VerificationID:  about.id,
			TokenVersion:    token.version,
			MessageID:       in.ids.messageID,
			Locale:          about.locale,
			SettingsVersion: snap.settings.Version,
			WithoutCode:     snap.settings.LocksMailbox(snap.mailboxWrongCodes) || hasLockedCode,
			IsReminder:      in.snapshot.reminder != nil,
			Class:           priority.Of(in.request.urgency(snap.origin, snap.terms.purpose), existing.queuedClass).Name,
			CreatedAt:       snap.facts.Now,
		},
		send: queries.NewSend{
			AppID:       snap.app,
			MailboxHash: snap.mailboxHash,
			AddressHash: snap.addressHash,
			ClientHash:  snap.clientHash,
			Origin:      snap.origin,
			Ordinal:     existing.mails + 1,
			CreatedAt:   snap.facts.Now,
			Purpose:     snap.terms.purpose,
			ContextHash: snap.contextHash,
		},
		isUncounted: snap.settings.NoLimits,
	}
	if snap.terms.purpose.IsSingleUse() {
		plan.send.VerificationID = about.id
	}
	return plan
}

func planToken(in planInput, about target, newest *ledger.Token) tokenPlan {
	switch {
	case newest == nil:
		return tokenPlan{action: ledger.TokenActionIssued, version: 1, insert: planNewToken(in, about, 1)}
	case about.needsNewToken, !isReusable(in, *newest):
		version := newest.Version + 1
		return tokenPlan{action: ledger.TokenActionRotated, version: version, insert: planNewToken(in, about, version)}
	}
	current := in.snapshot.settings
	return tokenPlan{action: ledger.TokenActionReused, version: newest.Version, restart: &queries.TokenRestartParams{
		VerificationID: about.id,
		Version:        newest.Version,
		FromTime:       about.facts.Now,
		LinkLifetime:   current.LinkLife(in.snapshot.terms.purpose),
		CodeLifetime:   current.CodeLife(in.snapshot.terms.purpose),
	}}
}

// isReusable reports whether a new mail may carry an existing token. The settings must allow reuse, the token must be
// younger than the reuse window, and its link and code must both still work. A reminder needs only a link that still works.
func isReusable(in planInput, token ledger.Token) bool {
	current, now := in.snapshot.settings, in.snapshot.facts.Now
	// The person did not ask for a reminder, so a reminder must not revoke a link that they may be about to use.
	if in.snapshot.reminder != nil && in.snapshot.terms.methods.HasLink() {
		return token.StateAt(now) == ledger.TokenLive && in.keys.Has(token.KeyID)
	}
	if current.TokenPolicy != settings.Reuse || now.Sub(token.IssuedAt) >= current.ReuseWindow {
		return false
	}
	return codeOutcome(token, in.keys, current, now) == ledger.OutcomeLive
}

func planNewToken(in planInput, about target, version int) *ledger.Token {
	snap := in.snapshot
	identity := ledger.Token{VerificationID: about.id, Version: version, AppID: snap.app, UserID: snap.userID, ID: in.ids.token}
	return new(IssueToken(identity, snap.terms.purpose, in.keys, snap.settings, about.facts.Now))
}

// IssueToken completes a token that has only its ids and its version. It derives the link from the current
// server key, and starts the lifetimes of the link and the code.
func IssueToken(token ledger.Token, purpose ledger.Purpose, keys secret.ServerKeys, current *settings.Settings, now time.Time) ledger.Token {
	token.KeyID = keys.CurrentID()
	credential, _ := keys.Derive(token.KeyID, token.ID, purpose.Rules().CodeDigits) // a node always has its current key
	token.LinkHash = secret.Digest(credential.Link)
	token.IssuedAt = now
	token.ExpiresAt = now.Add(current.LinkLife(purpose))
	token.CodeExpiresAt = now.Add(current.CodeLife(purpose))
	return token
}

// Receipt is a send decision in the form that the API returns. Its JSON is stored, and a retry gets the same bytes.
type Receipt struct {
	CommandID          uuid.UUID           `json:"command_id"`
	VerificationID     uuid.UUID           `json:"verification_id"`
	PageURL            string              `json:"page_url"`
	Decision           ledger.Decision     `json:"decision"`
	Reason             *ledger.Reason      `json:"reason"`
	TokenVersion       *int                `json:"token_version"`
	TokenAction        *ledger.TokenAction `json:"token_action"`
	OutboxEventID      *uuid.UUID          `json:"outbox_event_id"`
	CooldownBucket     time.Time           `json:"cooldown_bucket"`
	CooldownOverridden bool                `json:"cooldown_overridden"`
	RetryAt            *time.Time          `json:"retry_at"`
	EntryPoint         ledger.EntryPoint   `json:"entry_point"`
	SettingsVersion    int                 `json:"settings_version"`
	CreatedAt          time.Time           `json:"created_at"`
	SuggestedEmail     *string             `json:"suggested_email"`
}

// publicReceipt converts a stored receipt to the form that the API returns. The suggestion, a correction of a
// mistyped address, appears only on the receipt of a create request.
func publicReceipt(r ledger.Receipt, suggestion *string, publicURL string) Receipt {
	receipt := Receipt{
		CommandID:          r.CommandID,
		VerificationID:     r.VerificationID,
		PageURL:            publicURL + PagePath(r.VerificationID),
		Decision:           r.Decision,
		Reason:             r.Reason,
		TokenVersion:       r.TokenVersion,
		TokenAction:        r.TokenAction,
		OutboxEventID:      r.OutboxEventID,
		CooldownBucket:     r.CooldownBucket.UTC(),
		CooldownOverridden: r.CooldownOverridden,
		EntryPoint:         r.EntryPoint,
		SettingsVersion:    r.SettingsVersion,
		CreatedAt:          r.CreatedAt.UTC(),
	}
	if r.RetryAt != nil {
		receipt.RetryAt = new(r.RetryAt.UTC())
	}
	if r.EntryPoint == ledger.EntryPointAPICreate {
		receipt.SuggestedEmail = suggestion
	}
	return receipt
}

// PagePath is the path of a verification's waiting page.
func PagePath(id uuid.UUID) string { return "/verifications/" + id.String() }
