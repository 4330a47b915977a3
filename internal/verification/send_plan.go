package verification

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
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

// freshIDs are drawn before planning, so that the same input always gives the same plan.
type freshIDs struct {
	verification uuid.UUID
	token        uuid.UUID
	command      uuid.UUID
	mail         uuid.UUID
	messageID    uuid.UUID
}

func newIDs() freshIDs {
	return freshIDs{
		// Random, since knowing one of these gives a right.
		verification: uuid.New(),
		token:        uuid.New(),
		messageID:    uuid.New(),
		// Ordered by time, for the lists and their indexes.
		command: uuid.Must(uuid.NewV7()),
		mail:    uuid.Must(uuid.NewV7()),
	}
}

// sendPlan is every row that one request writes, and what its caller gets. A part that is nil is not written.
type sendPlan struct {
	// start is empty for a resend.
	start startPlan
	// mail is nil if the request is suppressed.
	mail *mailPlan
	// decision is nil if the request gets no receipt: it is a retry, or it is refused.
	decision *decisionPlan
	retry    *queries.CommandReplayInsertParams
	reminder *reminderPlan

	// The caller gets the answer, unless there is a refusal.
	answer  Answer
	refusal error
}

// decisionPlan is the record of one decision.
type decisionPlan struct {
	command queries.Command
	receipt ledger.Receipt
	// operator is set if the audit log gets a row too.
	operator *operatorResend
}

var errKeyConflict = problem.New(problem.KeyConflict, "This key was already used for a different request. Use a new key.")

// planRetry answers an idempotency key that was used before, and notes the retry for the console's timeline.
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

// target is the verification that a decision is about, once a start has made sure that there is one.
type target struct {
	id     uuid.UUID
	locale string
	facts  sendrule.Facts
	// needsNewToken says that the request has changed what a link does, so the mail may not reuse the last token.
	needsNewToken bool
}

// planSend decides a new request. It reads nothing and writes nothing.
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
	plan.decision = &decisionPlan{command: planCommand(in, receipt, plan.answer), receipt: receipt, operator: in.request.operator}
	return plan, nil
}

// refusalOf is nil for a request that gets a receipt. It is not asked about a retry, which gets its first answer
// even if the settings have changed since.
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
		// This mail starts a cooldown of its own.
		retryAt = sendrule.Decide(about.facts.AfterMail(mail.send.Ordinal), in.snapshot.settings).RetryAt
	}
	if !retryAt.IsZero() {
		receipt.RetryAt = &retryAt
	}
	return receipt
}

func planAnswer(in planInput, receipt ledger.Receipt) (Answer, error) {
	var email string
	if st := in.request.start; st != nil {
		email = st.address.String()
	}
	answer := Answer{Receipt: publicReceipt(receipt, email, in.publicURL), Code: http.StatusAccepted}
	if receipt.Decision == ledger.DecisionSent && receipt.EntryPoint == ledger.EntryPointAPICreate {
		answer.Code = http.StatusCreated
	}
	var err error
	if answer.Body, err = json.Marshal(answer.Receipt); err != nil {
		return Answer{}, fmt.Errorf("encode the receipt: %w", err)
	}
	return answer, nil
}

// planCommand stores the answer under the idempotency key.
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

// mailPlan is a mail, the token that it carries, and its count against the cooldown and the budgets.
type mailPlan struct {
	token  tokenPlan
	outbox ledger.Mail
	send   queries.NewSend
}

// tokenPlan has restart for a token that is reused, and else insert.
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
	return &mailPlan{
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
		},
	}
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
		LinkLifetime:   current.LinkLifetime,
		CodeLifetime:   current.CodeLife(),
	}}
}

// isReusable reports whether a token is young, and its link and its code both still work.
func isReusable(in planInput, token ledger.Token) bool {
	current, now := in.snapshot.settings, in.snapshot.facts.Now
	// Nobody asked for a reminder, so it must not end a link that the person may be about to use.
	if in.snapshot.reminder != nil {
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
	return new(IssueToken(identity, in.keys, snap.settings, about.facts.Now))
}

// IssueToken completes a token that has only its ids and its version. It derives the link from the current
// server key, and starts the lifetimes of the link and the code.
func IssueToken(token ledger.Token, keys secret.ServerKeys, current *settings.Settings, now time.Time) ledger.Token {
	token.KeyID = keys.CurrentID()
	credential, _ := keys.Derive(token.KeyID, token.ID) // a node always has its current key
	token.LinkHash = secret.Digest(credential.Link)
	token.IssuedAt = now
	token.ExpiresAt = now.Add(current.LinkLifetime)
	token.CodeExpiresAt = now.Add(current.CodeLife())
	return token
}

// Receipt is one send decision as callers see it. Its JSON is stored, and replayed byte for byte.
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

// publicReceipt needs the email only for a create, whose receipt says what address was probably meant.
func publicReceipt(r ledger.Receipt, email, publicURL string) Receipt {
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
		if meant, ok := address.Stored(email).Suggestion(); ok {
			receipt.SuggestedEmail = new(meant.String())
		}
	}
	return receipt
}

// PagePath is the path of a verification's waiting page.
func PagePath(id uuid.UUID) string { return "/verifications/" + id.String() }
