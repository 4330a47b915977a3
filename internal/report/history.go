package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
)

const (
	// MaxRecords is how many records of each kind a history holds for one purpose.
	MaxRecords = 200
	// MaxSingleUse is how many of the newest verifications a history holds for each single-use purpose.
	MaxSingleUse = 10
)

// Question says what to diagnose about a person.
type Question struct {
	// Asked is the address that was searched for, in its folded form. If it is empty, the person's latest address is diagnosed.
	Asked string
	// Purpose is the purpose that was asked about. If it is empty, the purpose of the person's latest request is diagnosed.
	Purpose ledger.Purpose
	// Zone is the time zone in which times are displayed.
	Zone *time.Location
}

// History holds one person's records. The records of each purpose are sorted newest first. Diagnose and Timeline use only
// this data, and run no queries.
type History struct {
	Question
	Now time.Time

	User ledger.User
	// AppClosed is true if the person's app is closed, so that no new verification can start.
	AppClosed bool
	// Tag is the tag of the verification that Subject returns or, if that has none, the tag under which
	// the overview counts the person.
	Tag string
	// Verifications also includes the person's signups with a mistyped address, once the same browser has
	// verified the corrected address.
	Verifications []ledger.Verification
	Requests      []Request
	Retries       []Retry
	Tokens        []ledger.Token
	Uses          []ledger.TokenUse
	Mails         []ledger.Mail
	Attempts      []ledger.DeliveryAttempt
	Reports       []ledger.DeliveryReport
	Audit         []ledger.AuditEntry

	// These three fields describe the address and the mailbox of the verification that Subject returns. Block is nil
	// if the address is not blocked, and need not stop that verification's purpose. Sends has only that purpose's mails.
	Block             *ledger.Block
	Sends             []PastSend
	MailboxWrongCodes []time.Time
	// LastResort is set if that verification's purpose has a last-resort mail. Its Lifetime is not set.
	LastResort *sendrule.LastResort

	// LaterTypo is an unproven attempt with a near spelling of that address, which began after the address's own link had expired, or nil.
	LaterTypo *Match

	// RelaysAreDown is true if no relay is taking mail at the moment.
	RelaysAreDown bool
	// MailsInStreaks has the ids of the person's mails that are in a relay's open streak of two or more refusals.
	MailsInStreaks []uuid.UUID

	// InForce holds the settings that would apply if the person asked for a mail now.
	InForce *settings.Settings
	// RunningExperiment is the id of the app's running experiment, or nil.
	RunningExperiment *int
	// VariantVersion is the settings version of the person's variant in that experiment.
	VariantVersion int
	// Settings holds, by version number, the settings under which each request was decided.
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
	// Conflict is true if the request differed from the first request with that key, and was therefore refused.
	Conflict bool
}

// PastSend is a recent mail to the mailbox that is being diagnosed. It may have been sent for another user of the app.
type PastSend struct {
	AddressHash []byte
	Origin      ledger.Origin
	Ordinal     int
	CreatedAt   time.Time
	Context     string
}

// IsHosted reports whether a verification began on the signup form, and not by the API.
func (h *History) IsHosted(v ledger.Verification) bool {
	return h.User.Origin == ledger.OriginHosted || v.UserID != h.User.ID
}

// Status returns a verification's status at h.Now, which is "expired" if it is open and its newest token has expired.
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

// SeenUntil returns the time of the newest operator's act in the history or, if there is none, the time at which v began.
// h.Now would not do, because an act that began before the history was read may commit afterwards.
func (h *History) SeenUntil(v ledger.Verification) time.Time {
	if len(h.Audit) == 0 {
		return v.CreatedAt
	}
	return h.Audit[0].CreatedAt
}

// VariantWords describes which variant of an experiment the person was assigned to. It returns ""
// if they were in no experiment.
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
		return fmt.Sprintf("On the %s side of experiment %d, with settings version %d", variant, *id, h.VariantVersion)
	}
	return fmt.Sprintf("Was on the %s side of experiment %d, which has ended", variant, *id)
}

// Truncated reports whether the person may have more records than the history holds.
func (h *History) Truncated() bool {
	for _, purpose := range ledger.Purposes {
		if purpose.IsSingleUse() && len(withPurpose(h.Verifications, purpose)) >= MaxSingleUse {
			return true
		}
	}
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

// matching returns a new slice with the records that match.
func matching[T any](records []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(records), func(record T) bool { return !match(record) })
}

func withPurpose(verifications []ledger.Verification, purpose ledger.Purpose) []ledger.Verification {
	return matching(verifications, func(v ledger.Verification) bool { return v.Purpose == purpose })
}

func appendConverted[Row, Own any](records []Own, rows []Row, own func(Row) Own) []Own {
	return append(records, convert(rows, own)...)
}
