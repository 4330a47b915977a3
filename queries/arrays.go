package queries

// The bulk inserts take one array for each column. Each Add method here appends one row, by appending a value to every array.

import (
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// Add appends a new user.
func (p *UsersInsertParams) Add(user ledger.User) {
	p.Ids = append(p.Ids, user.ID)
	p.Apps = append(p.Apps, int(user.AppID))
	p.Origins = append(p.Origins, string(user.Origin))
	p.ExternalIds = append(p.ExternalIds, user.ExternalID)
	p.SuccessorsFor = append(p.SuccessorsFor, user.SuccessorFor)
	p.CreatedAt = append(p.CreatedAt, user.CreatedAt)
	p.Experiments = append(p.Experiments, orZero(user.Experiment))
	p.IsTreatment = append(p.IsTreatment, user.IsTreatment)
}

// Add appends a new verification, which is pending.
func (p *VerificationsInsertParams) Add(v ledger.Verification) {
	p.Ids = append(p.Ids, v.ID)
	p.Apps = append(p.Apps, int(v.AppID))
	p.UserIds = append(p.UserIds, v.UserID)
	p.Emails = append(p.Emails, v.Email)
	p.Addresses = append(p.Addresses, v.Address)
	p.AddressHashes = append(p.AddressHashes, v.AddressHash)
	p.MailboxHashes = append(p.MailboxHashes, v.MailboxHash)
	p.Locales = append(p.Locales, v.Locale)
	p.ReturnUrls = append(p.ReturnUrls, v.ReturnURL)
	p.ContinueUrls = append(p.ContinueUrls, v.ContinueURL)
	p.States = append(p.States, v.State)
	p.IsChange = append(p.IsChange, v.IsChange)
	p.Tags = append(p.Tags, v.Tag)
	p.Purposes = append(p.Purposes, string(v.Purpose))
	p.Contexts = append(p.Contexts, v.Context)
	p.Descriptions = append(p.Descriptions, v.Description)
	p.Methods = append(p.Methods, string(v.Methods))
	p.CreatedAt = append(p.CreatedAt, v.CreatedAt)
}

// NewReminders holds the times of a verification's first and second reminder. ThenAt is zero if there is no second reminder.
type NewReminders struct {
	VerificationID uuid.UUID
	AppID          ledger.AppID
	DueAt, ThenAt  time.Time
}

// Add appends a verification's reminders.
func (p *RemindersInsertParams) Add(reminders NewReminders) {
	p.VerificationIds = append(p.VerificationIds, reminders.VerificationID)
	p.Apps = append(p.Apps, int(reminders.AppID))
	p.DueAt = append(p.DueAt, reminders.DueAt)
	p.ThenAt = append(p.ThenAt, reminders.ThenAt)
}

// Add appends a new token to the arrays.
func (p *TokensInsertParams) Add(token ledger.Token) {
	p.VerificationIds = append(p.VerificationIds, token.VerificationID)
	p.Versions = append(p.Versions, token.Version)
	p.Apps = append(p.Apps, int(token.AppID))
	p.UserIds = append(p.UserIds, token.UserID)
	p.Ids = append(p.Ids, token.ID)
	p.KeyIds = append(p.KeyIds, token.KeyID)
	p.LinkHashes = append(p.LinkHashes, token.LinkHash)
	p.IssuedAt = append(p.IssuedAt, token.IssuedAt)
	p.ExpiresAt = append(p.ExpiresAt, token.ExpiresAt)
	p.CodeExpiresAt = append(p.CodeExpiresAt, token.CodeExpiresAt)
}

// Add appends a new mail, which is queued.
func (p *MailsInsertParams) Add(mail ledger.Mail) {
	p.Ids = append(p.Ids, mail.ID)
	p.CommandIds = append(p.CommandIds, mail.CommandID)
	p.VerificationIds = append(p.VerificationIds, mail.VerificationID)
	p.TokenVersions = append(p.TokenVersions, mail.TokenVersion)
	p.MessageIds = append(p.MessageIds, mail.MessageID)
	p.Locales = append(p.Locales, mail.Locale)
	p.SettingsVersions = append(p.SettingsVersions, mail.SettingsVersion)
	p.WithoutCode = append(p.WithoutCode, mail.WithoutCode)
	p.IsReminder = append(p.IsReminder, mail.IsReminder)
	p.Classes = append(p.Classes, string(mail.Class))
	p.CreatedAt = append(p.CreatedAt, mail.CreatedAt)
}

// NewSend is a row of the table sends, in which the cooldown and the budgets count mails. ClientHash is nil if the client is unknown.
type NewSend struct {
	AppID                                ledger.AppID
	MailboxHash, AddressHash, ClientHash []byte
	Origin                               ledger.Origin
	// Ordinal is this mail's position among its verification's mails, counted from 1.
	Ordinal   int
	CreatedAt time.Time
	Purpose   ledger.Purpose
	// VerificationID is set only for a single-use verification, whose proof deletes the row.
	VerificationID uuid.UUID
	// ContextHash is set only if the purpose has a cooldown for each context.
	ContextHash []byte
}

// Add appends the row that counts one mail against the cooldown and the budgets.
func (p *SendsInsertParams) Add(send NewSend) {
	p.Apps = append(p.Apps, int(send.AppID))
	p.MailboxHashes = append(p.MailboxHashes, send.MailboxHash)
	p.AddressHashes = append(p.AddressHashes, send.AddressHash)
	p.ClientHashes = append(p.ClientHashes, send.ClientHash)
	p.Origins = append(p.Origins, string(send.Origin))
	p.Ordinals = append(p.Ordinals, send.Ordinal)
	p.CreatedAt = append(p.CreatedAt, send.CreatedAt)
	p.Purposes = append(p.Purposes, string(send.Purpose))
	p.VerificationIds = append(p.VerificationIds, send.VerificationID)
	p.ContextHashes = append(p.ContextHashes, send.ContextHash)
}

// Add appends a new command.
func (p *CommandsInsertParams) Add(command Command) {
	p.Ids = append(p.Ids, command.ID)
	p.Apps = append(p.Apps, int(command.AppID))
	p.UserIds = append(p.UserIds, command.UserID)
	p.IdempotencyKeys = append(p.IdempotencyKeys, command.IdempotencyKey)
	p.Fingerprints = append(p.Fingerprints, command.Fingerprint)
	p.Statuses = append(p.Statuses, string(command.Status))
	p.Responses = append(p.Responses, command.Response)
	p.ResponseCodes = append(p.ResponseCodes, command.ResponseCode)
	p.CorrelationIds = append(p.CorrelationIds, command.CorrelationID)
	p.CreatedAt = append(p.CreatedAt, command.CreatedAt)
}

// Add appends a new receipt.
func (p *ReceiptsInsertParams) Add(receipt ledger.Receipt) {
	p.CommandIds = append(p.CommandIds, receipt.CommandID)
	p.UserIds = append(p.UserIds, receipt.UserID)
	p.RequestKeys = append(p.RequestKeys, receipt.RequestKey)
	p.VerificationIds = append(p.VerificationIds, receipt.VerificationID)
	p.EntryPoints = append(p.EntryPoints, string(receipt.EntryPoint))
	p.Decisions = append(p.Decisions, string(receipt.Decision))
	p.Reasons = append(p.Reasons, string(orZero(receipt.Reason)))
	p.CooldownOverridden = append(p.CooldownOverridden, receipt.CooldownOverridden)
	p.CooldownBuckets = append(p.CooldownBuckets, receipt.CooldownBucket)
	p.RetryAt = append(p.RetryAt, orZero(receipt.RetryAt))
	p.TokenVersions = append(p.TokenVersions, orZero(receipt.TokenVersion))
	p.TokenActions = append(p.TokenActions, string(orZero(receipt.TokenAction)))
	p.MailIds = append(p.MailIds, orZero(receipt.OutboxEventID))
	p.SettingsVersions = append(p.SettingsVersions, receipt.SettingsVersion)
	p.CreatedAt = append(p.CreatedAt, receipt.CreatedAt)
	p.HadNoLimits = append(p.HadNoLimits, receipt.HadNoLimits)
}

// Add appends one user's row of counted_people, which holds the facts under which the person appears in the daily statistics.
func (p *CountedPeopleWriteParams) Add(user uuid.UUID, counted CountedPerson) {
	p.UserIds = append(p.UserIds, user)
	p.StartedAt = append(p.StartedAt, counted.StartedAt)
	p.SettingsVersions = append(p.SettingsVersions, counted.SettingsVersion)
	p.Languages = append(p.Languages, counted.Language)
	p.Tags = append(p.Tags, counted.Tag)
	p.Providers = append(p.Providers, counted.Provider)
	p.WasMailed = append(p.WasMailed, counted.WasMailed)
	p.WasReminded = append(p.WasReminded, counted.WasReminded)
	p.FirstProofAt = append(p.FirstProofAt, orZero(counted.FirstProofAt))
	p.DropOffs = append(p.DropOffs, counted.DropOff)
	p.RecountAt = append(p.RecountAt, orZero(counted.RecountAt))
}

// Add appends an amount, which may be negative, for one daily count.
func (p *CountsAddParams) Add(app ledger.AppID, purpose ledger.Purpose, day time.Time, metric, label string, amount int) {
	p.Purposes = append(p.Purposes, string(purpose))
	p.Apps = append(p.Apps, int(app))
	p.Days = append(p.Days, day)
	p.Metrics = append(p.Metrics, metric)
	p.Labels = append(p.Labels, label)
	p.Totals = append(p.Totals, amount)
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
