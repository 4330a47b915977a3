package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// MaxRecords is how many records of each kind a history holds.
const MaxRecords = 200

// History holds one person's records. Each slice is sorted newest first. Diagnose and Timeline use only
// this data, and run no queries.
type History struct {
	Now time.Time
	// Zone is the time zone in which times are displayed.
	Zone *time.Location
	// Asked is the address that was searched for, in its folded form. If it is empty, the person's latest address is diagnosed.
	Asked string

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
	// if the address is not blocked.
	Block             *ledger.Block
	Sends             []PastSend
	MailboxWrongCodes int

	// RelaysAreDown is true if no relay is taking mail at the moment.
	RelaysAreDown bool
	// MailsInStreaks has the ids of the person's mails that are in a relay's open streak of two or more refusals.
	MailsInStreaks []uuid.UUID

	// InForce holds the settings that would apply if the person asked for a mail now.
	InForce *settings.Settings
	// RunningExperiment is the id of the app's running experiment, or nil.
	RunningExperiment *int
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

var errNobody = problem.New(problem.NotFound, "There is no such person. They may have been erased.")

// History reads a person's records. A person may have two rows in users, and the id of either works. The parameter
// asked is the address to diagnose, or "" for the person's latest address.
func (r *Reader) History(ctx context.Context, user uuid.UUID, asked string, zone *time.Location) (*History, error) {
	h := &History{Asked: asked, Zone: zone, Settings: map[int]*settings.Settings{}}
	err := r.db.Snapshot(ctx, func(tx pgx.Tx) error { return h.read(ctx, reports.New(tx), user) })
	if err != nil {
		return nil, err
	}
	inForce, err := r.settings.InForce(ctx, h.User.AppID)
	if err != nil {
		return nil, err
	}
	h.RunningExperiment = inForce.Experiment
	version := inForce.VersionFor(r.keyring, settings.ParticipantOf(h.User, h.Subject().Address))
	if h.InForce, err = r.settings.Version(ctx, version); err != nil {
		return nil, err
	}
	for _, request := range h.Requests {
		version := request.SettingsVersion
		if h.Settings[version], err = r.settings.Version(ctx, version); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *History) read(ctx context.Context, q *reports.Queries, user uuid.UUID) (err error) {
	if h.Now, err = q.Now(ctx); err != nil {
		return fmt.Errorf("read the time: %w", err)
	}
	if err := h.readPerson(ctx, q, user); err != nil {
		return err
	}
	ids := convert(h.Verifications, func(v ledger.Verification) uuid.UUID { return v.ID })
	if err := h.readRequests(ctx, q, ids); err != nil {
		return err
	}
	if err := h.readTokens(ctx, q, ids); err != nil {
		return err
	}
	if err := h.readMails(ctx, q, ids); err != nil {
		return err
	}
	if err := h.readRelays(ctx, q); err != nil {
		return err
	}
	return h.readLimits(ctx, q, h.Subject())
}

// readRelays reads the faults of the relays that bear on the person's mails.
func (h *History) readRelays(ctx context.Context, q *reports.Queries) (err error) {
	if h.RelaysAreDown, err = q.RelaysAreAllDown(ctx); err != nil {
		return fmt.Errorf("see whether a relay is taking mail: %w", err)
	}
	mails := convert(h.Mails, func(m ledger.Mail) uuid.UUID { return m.ID })
	if h.MailsInStreaks, err = q.PersonMailsInStreaks(ctx, mails); err != nil {
		return fmt.Errorf("look for the person's mails in streaks of refusals: %w", err)
	}
	return nil
}

// readLimits reads what could stop a new mail or a code: any block on the address, and the mailbox's recent mails and wrong codes.
func (h *History) readLimits(ctx context.Context, q *reports.Queries, subject ledger.Verification) error {
	block, err := postgres.Optional(q.PersonBlock(ctx, subject.AddressHash))
	if err != nil {
		return fmt.Errorf("read the address's block: %w", err)
	}
	h.Block = (*ledger.Block)(block)

	sends, err := q.PersonSends(ctx, subject.MailboxHash, subject.AppID)
	if err != nil {
		return fmt.Errorf("read the mailbox's recent mails: %w", err)
	}
	h.Sends = convert(sends, func(row reports.PersonSendsRow) PastSend { return PastSend(row) })

	if h.MailboxWrongCodes, err = q.PersonWrongCodes(ctx, settings.GuessPeriod, subject.MailboxHash); err != nil {
		return fmt.Errorf("count the mailbox's wrong codes: %w", err)
	}
	return nil
}

func (h *History) readPerson(ctx context.Context, q *reports.Queries, user uuid.UUID) error {
	users, err := q.PersonUsers(ctx, user)
	if err != nil {
		return fmt.Errorf("read the person's users: %w", err)
	}
	var person ledger.Person
	for _, row := range users {
		person.Add(ledger.User(row))
	}
	h.User, _ = person.Merged() // an unknown id has no verifications, and is refused below

	verifications, err := q.PersonVerifications(ctx, reports.PersonVerificationsParams{UserIds: person.UserIDs(), Address: h.Asked, Most: MaxRecords})
	if err != nil {
		return fmt.Errorf("read the person's verifications: %w", err)
	}
	if len(verifications) == 0 {
		return errNobody
	}
	h.Verifications = convert(verifications, func(row reports.Verification) ledger.Verification { return ledger.Verification(row) })

	countedTag, err := q.PersonCountedTag(ctx, h.User.ID)
	if err != nil {
		return fmt.Errorf("read the person's tag: %w", err)
	}
	h.Tag = cmp.Or(h.Subject().Tag, countedTag)

	app, err := q.AppGet(ctx, h.User.AppID)
	if err != nil {
		return fmt.Errorf("read the person's app: %w", err)
	}
	h.AppClosed = app.ClosedAt != nil

	entries, err := q.PersonAudit(ctx, reports.PersonAuditParams{UserIds: person.UserIDs(), LeftOut: auditlog.CountedActions, Most: MaxRecords})
	if err != nil {
		return fmt.Errorf("read what operators did: %w", err)
	}
	h.Audit = convert(entries, auditEntryOf)
	return nil
}

func (h *History) readRequests(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	receipts, err := q.PersonReceipts(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's receipts: %w", err)
	}
	h.Requests = convert(receipts, func(row reports.PersonReceiptsRow) Request {
		return Request{Receipt: ledger.Receipt(row.Receipt), RequestID: row.CorrelationID}
	})

	keys := map[uuid.UUID]string{}
	for _, request := range h.Requests {
		keys[request.CommandID] = request.RequestKey
	}
	replays, err := q.PersonReplays(ctx, slices.Collect(maps.Keys(keys)), MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's retries: %w", err)
	}
	h.Retries = convert(replays, func(replay reports.CommandReplay) Retry {
		return Retry{At: replay.CreatedAt, RequestID: replay.CorrelationID, RequestKey: keys[replay.CommandID], Conflict: replay.Conflict}
	})
	return nil
}

func (h *History) readTokens(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	tokens, err := q.PersonTokens(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's tokens: %w", err)
	}
	h.Tokens = convert(tokens, tokenOf)

	uses, err := q.PersonTokenUses(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the uses of the person's tokens: %w", err)
	}
	h.Uses = convert(uses, func(row reports.TokenUse) ledger.TokenUse { return ledger.TokenUse(row) })
	return nil
}

func (h *History) readMails(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	mails, err := q.PersonMails(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's mails: %w", err)
	}
	h.Mails = convert(mails, func(row reports.OutboxEvent) ledger.Mail { return ledger.Mail(row) })

	attempts, err := q.PersonAttempts(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery attempts: %w", err)
	}
	h.Attempts = convert(attempts, func(row reports.DeliveryAttempt) ledger.DeliveryAttempt { return ledger.DeliveryAttempt(row) })

	reported, err := q.PersonReports(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery reports: %w", err)
	}
	h.Reports = convert(reported, func(row reports.DeliveryReport) ledger.DeliveryReport { return ledger.DeliveryReport(row) })
	return nil
}

// tokenOf converts a token's row. It clears the id, from which the link and the code are derived, and the
// link's hash. No page needs them.
func tokenOf(row reports.Token) ledger.Token {
	token := ledger.Token(row)
	token.ID = uuid.Nil
	token.LinkHash = nil
	return token
}

// Subject chooses which of the person's verifications to diagnose. Among those for the address that was searched for, it prefers the latest
// verified, then the latest pending, and then the one that ended last. Verified ones are skipped while a verification of the same address
// that was started through the API is still open.
func (h *History) Subject() ledger.Verification {
	wanted := h.subjectAddress()
	var proofs, waiting, ended []ledger.Verification
	appWantsProof := false
	for _, v := range h.Verifications {
		if v.Address != wanted {
			continue
		}
		appWantsProof = appWantsProof || v.Open() && !h.IsHosted(v)
		switch h.Status(v) {
		case ledger.StatusVerified:
			proofs = append(proofs, v)
		case ledger.StatusPending:
			waiting = append(waiting, v)
		default:
			ended = append(ended, v)
		}
	}
	switch {
	case len(proofs) > 0 && !appWantsProof:
		return latest(proofs, func(v ledger.Verification) time.Time { return *v.VerifiedAt })
	case len(waiting) > 0:
		return latest(waiting, h.lastActive)
	}
	return latest(ended, h.lastChanged)
}

// subjectAddress returns the person's address that equals or resembles the address that was searched for. If they
// have no such address, it returns the address that they used last.
func (h *History) subjectAddress() string {
	nearest := slices.MinFunc(h.Verifications, func(a, b ledger.Verification) int { return compareNearness(a.Address, b.Address, h.Asked) })
	if isSameMailbox(nearest.Address, h.Asked) || h.isMistyped(nearest.Address) {
		return nearest.Address
	}
	return latest(h.Verifications, h.lastActive).Address
}

// isMistyped reports whether a stored address is probably a typo of the address that was searched for. It is false if
// the search was for the person's user_id, which may resemble an address by chance.
func (h *History) isMistyped(stored string) bool {
	typos := typosBetween(stored, h.Asked)
	return typos > 0 && typos <= maxTypos && !strings.EqualFold(h.Asked, h.User.ExternalID)
}

// ToActOn returns the verification that the console's action buttons apply to. That is the one being diagnosed (see Subject) if it is open,
// or else the most recently active open verification. It returns nil if none is open.
func (h *History) ToActOn() *ledger.Verification {
	if subject := h.Subject(); subject.Open() {
		return &subject
	}
	open := slices.DeleteFunc(slices.Clone(h.Verifications), func(v ledger.Verification) bool { return !v.Open() })
	if len(open) == 0 {
		return nil
	}
	return new(latest(open, h.lastActive))
}

// Proof returns the verification that set the person's current verified address, or nil.
func (h *History) Proof() *ledger.Verification {
	return first(h.Verifications, func(v ledger.Verification) bool {
		return v.VerifiedAt != nil && h.User.VerifiedAt != nil && v.VerifiedAt.Equal(*h.User.VerifiedAt)
	})
}

func latest(verifications []ledger.Verification, when func(ledger.Verification) time.Time) ledger.Verification {
	return slices.MaxFunc(verifications, func(a, b ledger.Verification) int { return when(a).Compare(when(b)) })
}

// lastActive returns the time of a verification's latest request for a mail, or the time it was verified if that is later.
func (h *History) lastActive(v ledger.Verification) time.Time {
	active := v.CreatedAt
	if receipts := h.receiptsOf(v.ID); len(receipts) > 0 {
		active = receipts[0].CreatedAt
	}
	if v.VerifiedAt != nil && v.VerifiedAt.After(active) {
		active = *v.VerifiedAt
	}
	return active
}

func (h *History) lastChanged(v ledger.Verification) time.Time {
	if v.CancelledAt != nil {
		return *v.CancelledAt
	}
	return h.lastActive(v)
}
