package queries

import (
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/ledger"
)

// Batch gathers statements that return nothing, for postgres.BatchedTx to send in one round trip.
// Its methods run nothing, and so return no error.
//
// sqlc can't batch different queries, so this file is written by hand. Each method passes the same
// arguments as the generated one of its name, and batch_test.go holds it to that.
type Batch struct{ pgx.Batch }

// LimitIdleTime queues the statement of that name.
func (b *Batch) LimitIdleTime(thisTransactionOnly bool) {
	b.Queue(limitIdleTime, thisTransactionOnly)
}

// LimitLockWait queues the statement of that name.
func (b *Batch) LimitLockWait() {
	b.Queue(limitLockWait)
}

// LockUserAndMailbox queues the statement of that name.
func (b *Batch) LockUserAndMailbox(userID uuid.UUID, mailboxHash []byte) {
	b.Queue(lockUserAndMailbox, userID, mailboxHash)
}

// LockByVerification queues the statement of that name.
func (b *Batch) LockByVerification(id uuid.UUID) {
	b.Queue(lockByVerification, id)
}

// LockByToken queues the statement of that name.
func (b *Batch) LockByToken(linkHash []byte) {
	b.Queue(lockByToken, linkHash)
}

// UserInsert queues the statement of that name.
func (b *Batch) UserInsert(arg UserInsertParams) {
	b.Queue(userInsert,
		arg.ID, arg.AppID, arg.Origin, arg.ExternalID, arg.SettingsVersion, arg.Provider,
		arg.Mailed, arg.Proofs, arg.SuccessorFor, arg.CreatedAt,
		arg.Language, arg.Tag, arg.Loss, arg.Reminded, arg.Experiment, arg.InTrial)
}

// UserRecount queues the statement of that name.
func (b *Batch) UserRecount(arg UserRecountParams) {
	b.Queue(userRecount, arg.SettingsVersion, arg.CreatedAt, arg.Language, arg.Loss, arg.Experiment, arg.InTrial, arg.ID)
}

// VerificationInsert queues the statement of that name.
func (b *Batch) VerificationInsert(arg VerificationInsertParams) {
	b.Queue(verificationInsert,
		arg.ID, arg.AppID, arg.UserID, arg.Email, arg.Address, arg.AddressHash,
		arg.MailboxHash, arg.Locale, arg.ReturnURL, arg.ContinueURL, arg.State,
		arg.IsChange, arg.CreatedAt)
}

// VerificationContinue queues the statement of that name.
func (b *Batch) VerificationContinue(arg VerificationContinueParams) {
	b.Queue(verificationContinue, arg.Locale, arg.ReturnURL, arg.ContinueURL, arg.State, arg.IsChange, arg.ID)
}

// VerificationCopyProof queues the statement of that name.
func (b *Batch) VerificationCopyProof(hostedUserID uuid.UUID, id uuid.UUID) {
	b.Queue(verificationCopyProof, hostedUserID, id)
}

// VerificationCancel queues the statement of that name.
func (b *Batch) VerificationCancel(cause ledger.CancelCause, id uuid.UUID) {
	b.Queue(verificationCancel, cause, id)
}

// TokenInsert queues the statement of that name.
func (b *Batch) TokenInsert(arg TokenInsertParams) {
	b.Queue(tokenInsert,
		arg.VerificationID, arg.Version, arg.AppID, arg.UserID, arg.ID, arg.KeyID,
		arg.LinkHash, arg.IssuedAt, arg.ExpiresAt, arg.CodeExpiresAt)
}

// TokenRestart queues the statement of that name.
func (b *Batch) TokenRestart(arg TokenRestartParams) {
	b.Queue(tokenRestart, arg.FromTime, arg.LinkLifetime, arg.CodeLifetime, arg.VerificationID, arg.Version)
}

// TokenRevoke queues the statement of that name.
func (b *Batch) TokenRevoke(verificationID uuid.UUID) {
	b.Queue(tokenRevoke, verificationID)
}

// OutboxInsert queues the statement of that name.
func (b *Batch) OutboxInsert(arg OutboxInsertParams) {
	b.Queue(outboxInsert,
		arg.ID, arg.CommandID, arg.VerificationID, arg.TokenVersion, arg.MessageID,
		arg.Locale, arg.SettingsVersion, arg.WithoutCode, arg.IsReminder, arg.CreatedAt)
}

// OutboxCancelQueued queues the statement of that name.
func (b *Batch) OutboxCancelQueued(verificationID uuid.UUID) {
	b.Queue(outboxCancelQueued, verificationID)
}

// ReminderInsert queues the statement of that name.
func (b *Batch) ReminderInsert(arg ReminderInsertParams) {
	b.Queue(reminderInsert, arg.VerificationID, arg.DueAt, arg.ThenAt)
}

// SendInsert queues the statement of that name.
func (b *Batch) SendInsert(arg SendInsertParams) {
	b.Queue(sendInsert, arg.AppID, arg.MailboxHash, arg.AddressHash, arg.ClientHash, arg.Origin, arg.Ordinal, arg.CreatedAt)
}

// CommandInsert queues the statement of that name.
func (b *Batch) CommandInsert(arg CommandInsertParams) {
	b.Queue(commandInsert,
		arg.ID, arg.AppID, arg.UserID, arg.IdempotencyKey, arg.Fingerprint, arg.Status,
		arg.Response, arg.ResponseCode, arg.CorrelationID, arg.CreatedAt)
}

// CommandReplayInsert queues the statement of that name.
func (b *Batch) CommandReplayInsert(arg CommandReplayInsertParams) {
	b.Queue(commandReplayInsert, arg.CorrelationID, arg.CommandID, arg.Conflict)
}

// ReceiptInsert queues the statement of that name.
func (b *Batch) ReceiptInsert(arg ReceiptInsertParams) {
	b.Queue(receiptInsert,
		arg.CommandID, arg.UserID, arg.RequestKey, arg.VerificationID, arg.EntryPoint,
		arg.Decision, arg.Reason, arg.CooldownOverridden, arg.CooldownBucket, arg.RetryAt,
		arg.TokenVersion, arg.TokenAction, arg.OutboxEventID, arg.SettingsVersion, arg.CreatedAt)
}

// TalliesInsert queues the statement of that name.
func (b *Batch) TalliesInsert(arg TalliesInsertParams) {
	b.Queue(talliesInsert, arg.Apps, arg.Days, arg.Metrics, arg.Labels)
}

// JobInsert queues the statement of that name.
func (b *Batch) JobInsert(arg JobInsertParams) {
	b.Queue(jobInsert, arg.Kind, arg.Args, arg.Queue, arg.MaxAttempts)
}

// JobsAnnounce queues the statement of that name.
func (b *Batch) JobsAnnounce(queue string) {
	b.Queue(jobsAnnounce, queue)
}
