package report

import (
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
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

var errNobody = problem.New(problem.NotFound, "There is no such person. They may have been erased.")

// History reads a person's records, by the id of either of their users. The asked address may be empty.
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
	return h.readLimits(ctx, q, h.Subject())
}

// readLimits reads what would decide about a new mail or a code.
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

// tokenOf leaves out what the link and the code are derived from, which no page needs.
func tokenOf(row reports.Token) ledger.Token {
	token := ledger.Token(row)
	token.ID = uuid.Nil
	token.LinkHash = nil
	return token
}
