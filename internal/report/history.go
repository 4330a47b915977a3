package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
	"counterfoil/queries/reports"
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

var errNobody = problem.New(problem.NotFound, "There is no such person. They may have been erased.")

// History reads a person's records. A person may have two rows in users, and the id of either works.
func (r *Reader) History(ctx context.Context, user uuid.UUID, question Question) (*History, error) {
	h := &History{Question: question, Settings: map[int]*settings.Settings{}}
	err := r.db.Snapshot(ctx, func(tx pgx.Tx) error {
		if err := h.read(ctx, reports.New(tx), user); err != nil {
			return err
		}
		return h.readLastResort(ctx, queries.New(tx), r.keyring)
	})
	if err != nil {
		return nil, err
	}
	if h.LaterTypo, err = r.For(h.User.AppID).laterTypo(ctx, h); err != nil {
		return nil, err
	}
	inForce, err := r.settings.InForce(ctx, h.User.AppID)
	if err != nil {
		return nil, err
	}
	h.RunningExperiment = inForce.Experiment
	subject := h.Subject()
	h.VariantVersion = inForce.VersionFor(r.keyring, settings.ParticipantOf(h.User, subject.Address))
	version := h.VariantVersion
	if subject.Purpose.IsSingleUse() {
		version = inForce.Newest // an experiment covers only verify
	}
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
	for _, purpose := range ledger.Purposes {
		if err := h.readRecords(ctx, q, purpose); err != nil {
			return err
		}
	}
	if err := h.readRelays(ctx, q); err != nil {
		return err
	}
	subject := h.Subject()
	countedTag, err := q.PersonCountedTag(ctx, h.User.ID)
	if err != nil {
		return fmt.Errorf("read the person's tag: %w", err)
	}
	h.Tag = cmp.Or(subject.Tag, countedTag)
	return h.readLimits(ctx, q, subject)
}

// readRecords adds the requests, tokens and mails of one purpose. Each purpose has its own MaxRecords, so that many sign-ins
// cannot displace the records of a verification or a reset.
func (h *History) readRecords(ctx context.Context, q *reports.Queries, purpose ledger.Purpose) error {
	ids := convert(withPurpose(h.Verifications, purpose), func(v ledger.Verification) uuid.UUID { return v.ID })
	if len(ids) == 0 {
		return nil
	}
	if err := h.readRequests(ctx, q, ids); err != nil {
		return err
	}
	if err := h.readTokens(ctx, q, ids); err != nil {
		return err
	}
	return h.readMails(ctx, q, ids)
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

	sends, err := q.PersonSends(ctx, reports.PersonSendsParams{MailboxHash: subject.MailboxHash, AppID: subject.AppID, Purpose: subject.Purpose})
	if err != nil {
		return fmt.Errorf("read the mailbox's recent mails: %w", err)
	}
	h.Sends = convert(sends, func(row reports.PersonSendsRow) PastSend { return PastSend(row) })

	if h.MailboxWrongCodes, err = q.PersonWrongCodes(ctx, subject.MailboxHash, settings.GuessPeriod); err != nil {
		return fmt.Errorf("read the mailbox's wrong codes: %w", err)
	}
	return nil
}

// readLastResort reads when the mailbox can next get a last-resort mail. It runs the send path's own query, so that the two agree.
func (h *History) readLastResort(ctx context.Context, q *queries.Queries, keyring *secret.Keyring) error {
	subject := h.Subject()
	if !subject.Purpose.Rules().HasLastResortMail {
		return nil
	}
	expiresAt, err := q.SendLastLinkExpiry(ctx, queries.SendLastLinkExpiryParams{
		AppID:             subject.AppID,
		Purpose:           subject.Purpose,
		UserID:            subject.UserID,
		MailboxHash:       subject.MailboxHash,
		AddressHash:       subject.AddressHash,
		IsVerifiedAddress: isAddress(h.User.VerifiedEmail, subject.Address),
		IsPlainSpelling:   bytes.Equal(keyring.MailboxHash(subject.Address), subject.MailboxHash),
	})
	if err != nil {
		return fmt.Errorf("see whether the mailbox has a working link: %w", err)
	}
	h.LastResort = &sendrule.LastResort{LinkExpiresAt: expiresAt}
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

	verifications, err := q.PersonVerifications(ctx, reports.PersonVerificationsParams{
		UserIds:       person.UserIDs(),
		Address:       h.Asked,
		Most:          MaxRecords,
		MostSingleUse: MaxSingleUse,
	})
	if err != nil {
		return fmt.Errorf("read the person's verifications: %w", err)
	}
	if len(verifications) == 0 {
		return errNobody
	}
	h.Verifications = convert(verifications, func(row reports.Verification) ledger.Verification { return ledger.Verification(row) })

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
	requests := convert(receipts, func(row reports.PersonReceiptsRow) Request {
		return Request{Receipt: ledger.Receipt(row.Receipt), RequestID: row.CorrelationID}
	})
	h.Requests = append(h.Requests, requests...)

	keys := map[uuid.UUID]string{}
	for _, request := range requests {
		keys[request.CommandID] = request.RequestKey
	}
	replays, err := q.PersonReplays(ctx, slices.Collect(maps.Keys(keys)), MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's retries: %w", err)
	}
	h.Retries = appendConverted(h.Retries, replays, func(replay reports.CommandReplay) Retry {
		return Retry{At: replay.CreatedAt, RequestID: replay.CorrelationID, RequestKey: keys[replay.CommandID], Conflict: replay.Conflict}
	})
	return nil
}

func (h *History) readTokens(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	tokens, err := q.PersonTokens(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's tokens: %w", err)
	}
	h.Tokens = appendConverted(h.Tokens, tokens, tokenOf)

	uses, err := q.PersonTokenUses(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the uses of the person's tokens: %w", err)
	}
	h.Uses = appendConverted(h.Uses, uses, func(row reports.TokenUse) ledger.TokenUse { return ledger.TokenUse(row) })
	return nil
}

func (h *History) readMails(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	mails, err := q.PersonMails(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the person's mails: %w", err)
	}
	h.Mails = appendConverted(h.Mails, mails, func(row reports.OutboxEvent) ledger.Mail { return ledger.Mail(row) })

	attempts, err := q.PersonAttempts(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery attempts: %w", err)
	}
	h.Attempts = appendConverted(h.Attempts, attempts, func(row reports.DeliveryAttempt) ledger.DeliveryAttempt {
		return ledger.DeliveryAttempt(row)
	})

	reported, err := q.PersonReports(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery reports: %w", err)
	}
	h.Reports = appendConverted(h.Reports, reported, func(row reports.DeliveryReport) ledger.DeliveryReport { return ledger.DeliveryReport(row) })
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
