package report

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
)

// MaxRecords is how many records of each kind a history holds.
const MaxRecords = 200

// History is one person's records, each kind newest first. Diagnose and Timeline are pure functions of it.
type History struct {
	Now time.Time
	// Zone is the reader's.
	Zone *time.Location
	// Asked is the address that the question is about, as it is compared. If it is empty, the person's latest is meant.
	Asked string

	User ledger.User
	// AppClosed says that the person's app starts no verification.
	AppClosed bool
	// Tag is that of the verification that the history is about, or else the one that the person started with.
	Tag string
	// Verifications include the attempts that the person mistyped, once the same browser has proved the corrected address.
	Verifications []ledger.Verification
	Requests      []Request
	Retries       []Retry
	Tokens        []ledger.Token
	Uses          []ledger.TokenUse
	Mails         []ledger.Mail
	Attempts      []ledger.DeliveryAttempt
	Reports       []ledger.DeliveryReport
	Audit         []ledger.AuditEntry

	// These are of the subject's address and mailbox. Block is nil if there is none.
	Block             *ledger.Block
	Sends             []PastSend
	MailboxWrongCodes int

	// InForce are the settings that would decide a request of the person's now.
	InForce *settings.Settings
	// RunningExperiment is the app's, or nil.
	RunningExperiment *int
	// Settings has each version that a receipt names.
	Settings map[int]*settings.Settings
}

// Request is one request for a mail, with its receipt.
type Request struct {
	ledger.Receipt
	RequestID uuid.UUID
}

// Retry is a request that came with an idempotency key that was already used.
type Retry struct {
	At         time.Time
	RequestID  uuid.UUID
	RequestKey string
	// Conflict says that it was not the same request, and so was refused.
	Conflict bool
}

// PastSend is a mail to the subject's mailbox, for this person or another.
type PastSend struct {
	AddressHash []byte
	Origin      ledger.Origin
	Ordinal     int
	CreatedAt   time.Time
}

// IsHosted reports whether a verification began on the signup form, and not by the API.
func (h *History) IsHosted(v ledger.Verification) bool {
	return h.User.Origin == ledger.OriginHosted || v.UserID != h.User.ID
}

// Status is a verification's status now.
func (h *History) Status(v ledger.Verification) ledger.Status {
	if token := h.newestTokenOf(v.ID); token != nil {
		return v.StatusAt(h.Now, &token.ExpiresAt)
	}
	return v.StatusAt(h.Now, nil)
}

// Renewal says who may ask for a verification's next mail.
func (h *History) Renewal(v ledger.Verification) ledger.Renewal {
	if token := h.newestTokenOf(v.ID); token != nil {
		return v.RenewalAt(h.Now, h.User, &ledger.LinkTimes{IssuedAt: token.IssuedAt, ExpiresAt: token.ExpiresAt})
	}
	return v.RenewalAt(h.Now, h.User, nil)
}

// VariantWords says where the person stands in an experiment, or is "".
func (h *History) VariantWords() string {
	id := h.User.Experiment
	if id == nil {
		return ""
	}
	variant := "current"
	if h.User.IsTreatment {
		variant = "proposed"
	}
	if h.RunningExperiment != nil && *h.RunningExperiment == *id {
		return fmt.Sprintf("On the %s side of experiment %d, with settings version %d", variant, *id, h.InForce.Version)
	}
	return fmt.Sprintf("Was on the %s side of experiment %d, which has ended", variant, *id)
}

// Truncated reports whether the person has more records than the history holds.
func (h *History) Truncated() bool {
	return max(len(h.Verifications), len(h.Requests), len(h.Retries), len(h.Uses), len(h.Attempts), len(h.Audit)) >= MaxRecords
}

func (h *History) receiptsOf(verification uuid.UUID) (receipts []ledger.Receipt) {
	for _, request := range h.Requests {
		if request.VerificationID == verification {
			receipts = append(receipts, request.Receipt)
		}
	}
	return receipts
}

func (h *History) newestTokenOf(verification uuid.UUID) *ledger.Token {
	return first(h.Tokens, func(t ledger.Token) bool { return t.VerificationID == verification })
}

func (h *History) verification(id uuid.UUID) *ledger.Verification {
	return first(h.Verifications, func(v ledger.Verification) bool { return v.ID == id })
}

func first[T any](records []T, match func(T) bool) *T {
	for i := range records {
		if match(records[i]) {
			return &records[i]
		}
	}
	return nil
}
