package verification

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/sendrule"
	"counterfoil/internal/tally"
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

// sendPlan is every row that one decision writes, and its answer.
type sendPlan struct {
	// start is empty for a resend.
	start startPlan
	// mail is nil if the request is suppressed.
	mail    *mailPlan
	command queries.CommandInsertParams
	receipt ledger.Receipt
	counts  tally.Counts
	answer  Answer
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
	var plan sendPlan
	var about target
	switch {
	case in.request.start != nil:
		// Checked only now, so that a retry gets its first answer though the settings have changed.
		if err := in.request.start.check(snap); err != nil {
			return sendPlan{}, err
		}
		plan.start, about = planStart(in)
	case snap.existing.status == ledger.StatusCancelled:
		return sendPlan{}, errCancelled
	default:
		about = target{id: snap.existing.id, locale: snap.existing.locale, facts: snap.facts}
	}

	verdict := sendrule.Decide(about.facts, snap.settings)
	if verdict.Sends() {
		plan.mail = planMail(in, about)
	} else if plan.start.newcomer != nil {
		plan.start.newcomer.Loss = ledger.LossNoMail
	}
	if plan.mail != nil && plan.start.newUser != nil {
		plan.counts.LeaveLoss(plan.start.newUser) // a signup that the API continues may have had one
	}
	plan.receipt = planReceipt(in, about, verdict, plan.mail)
	plan.counts = planCounts(in, plan)

	var err error
	if plan.answer, err = planAnswer(in, plan.receipt); err != nil {
		return sendPlan{}, err
	}
	plan.command = planCommand(in, plan.receipt, plan.answer)
	return plan, nil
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

func planCounts(in planInput, plan sendPlan) tally.Counts {
	counts := plan.counts
	app, now := in.snapshot.app, plan.receipt.CreatedAt
	if reminder := in.request.reminder; reminder != nil {
		counts.AddReminder(ledger.User(reminder.User), now, plan.receipt.Decision)
		return counts
	}
	counts.AddDecision(app, now, plan.receipt.Reason)
	if plan.start.newcomer != nil {
		counts.AddStart(*plan.start.newcomer)
	}
	existing := in.snapshot.existing
	isFirstResend := existing != nil && existing.status == ledger.StatusPending && !existing.everResent
	if isFirstResend && in.request.operator == nil {
		counts.AddFirstResend(app, now, existing.startedAt)
	}
	return counts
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
func planCommand(in planInput, receipt ledger.Receipt, answer Answer) queries.CommandInsertParams {
	status := ledger.CommandStatusCompleted
	if receipt.Decision == ledger.DecisionSent {
		status = ledger.CommandStatusStarted
	}
	return queries.CommandInsertParams{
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
