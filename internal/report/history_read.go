package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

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

var errNobody = problem.New(problem.NotFound, "There is no such person. They may have been erased.")

// History reads a person's records. A person may have two rows in users, and the id of either works.
func (r *Reader) History(ctx context.Context, user uuid.UUID, question Question) (*History, error) {
	h := &History{Question: question, Settings: map[int]*settings.Settings{}}
	err := r.db.Snapshot(ctx, func(tx pgx.Tx) error { return h.read(ctx, tx, user, r.keyring) })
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

// historyPart reads one part of a history.
type historyPart func(context.Context, *reports.Queries) error

// of returns the part that reads the records of these users or verifications.
func of(ids []uuid.UUID, read func(context.Context, *reports.Queries, []uuid.UUID) error) historyPart {
	return func(ctx context.Context, q *reports.Queries) error { return read(ctx, q, ids) }
}

// sharing returns the parts as reads for postgres.Together.
func sharing(ctx context.Context, parts ...historyPart) []func(queries.DBTX) error {
	return convert(parts, func(read historyPart) func(queries.DBTX) error {
		return func(conn queries.DBTX) error { return read(ctx, reports.New(conn)) }
	})
}

// read fills the history in four stages. The parts of a stage share their round trips, and need only what earlier stages have read.
func (h *History) read(ctx context.Context, tx pgx.Tx, user uuid.UUID, keyring *secret.Keyring) error {
	var person ledger.Person
	readUsers := func(ctx context.Context, q *reports.Queries) (err error) {
		person, err = readPerson(ctx, q, user)
		return err
	}
	if err := postgres.Together(ctx, tx, sharing(ctx, h.readTime, h.readRelays, readUsers)...); err != nil {
		return err
	}
	h.User, _ = person.Merged() // an unknown id has no verifications, and is refused below

	users := person.UserIDs()
	if err := postgres.Together(ctx, tx, sharing(ctx, of(users, h.readVerifications), of(users, h.readAudit), h.readApp)...); err != nil {
		return err
	}

	// Each purpose has its own MaxRecords, so that many sign-ins cannot displace the records of a verification or a reset.
	var records []historyPart
	for _, purpose := range ledger.Purposes {
		if ids := convert(withPurpose(h.Verifications, purpose), func(v ledger.Verification) uuid.UUID { return v.ID }); len(ids) > 0 {
			records = append(records, of(ids, h.readRequests), of(ids, h.readTokens), of(ids, h.readMails), of(ids, h.readAttempts))
		}
	}
	if err := postgres.Together(ctx, tx, sharing(ctx, records...)...); err != nil {
		return err
	}

	aboutSubject := sharing(ctx, h.readStreaks, h.readTag, h.readBlock, h.readSends, h.readWrongCodes)
	readLastResort := func(conn queries.DBTX) error { return h.readLastResort(ctx, queries.New(conn), keyring) }
	return postgres.Together(ctx, tx, append(aboutSubject, readLastResort)...)
}

func (h *History) readTime(ctx context.Context, q *reports.Queries) (err error) {
	if h.Now, err = q.Now(ctx); err != nil {
		return fmt.Errorf("read the time: %w", err)
	}
	return nil
}

func (h *History) readRelays(ctx context.Context, q *reports.Queries) (err error) {
	if h.RelaysAreDown, err = q.RelaysAreAllDown(ctx); err != nil {
		return fmt.Errorf("see whether a relay is taking mail: %w", err)
	}
	return nil
}

func (h *History) readStreaks(ctx context.Context, q *reports.Queries) (err error) {
	mails := convert(h.Mails, func(m ledger.Mail) uuid.UUID { return m.ID })
	if h.MailsInStreaks, err = q.PersonMailsInStreaks(ctx, mails); err != nil {
		return fmt.Errorf("look for the person's mails in streaks of refusals: %w", err)
	}
	return nil
}

func (h *History) readTag(ctx context.Context, q *reports.Queries) error {
	countedTag, err := q.PersonCountedTag(ctx, h.User.ID)
	if err != nil {
		return fmt.Errorf("read the person's tag: %w", err)
	}
	h.Tag = cmp.Or(h.Subject().Tag, countedTag)
	return nil
}

func (h *History) readBlock(ctx context.Context, q *reports.Queries) error {
	block, err := postgres.Optional(q.PersonBlock(ctx, h.Subject().AddressHash))
	if err != nil {
		return fmt.Errorf("read the address's block: %w", err)
	}
	h.Block = (*ledger.Block)(block)
	return nil
}

func (h *History) readSends(ctx context.Context, q *reports.Queries) error {
	subject := h.Subject()
	sends, err := q.PersonSends(ctx, reports.PersonSendsParams{MailboxHash: subject.MailboxHash, AppID: subject.AppID, Purpose: subject.Purpose})
	if err != nil {
		return fmt.Errorf("read the mailbox's recent mails: %w", err)
	}
	h.Sends = convert(sends, func(row reports.PersonSendsRow) PastSend { return PastSend(row) })
	return nil
}

func (h *History) readWrongCodes(ctx context.Context, q *reports.Queries) (err error) {
	if h.MailboxWrongCodes, err = q.PersonWrongCodes(ctx, h.Subject().MailboxHash, settings.GuessPeriod); err != nil {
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

func readPerson(ctx context.Context, q *reports.Queries, user uuid.UUID) (person ledger.Person, err error) {
	users, err := q.PersonUsers(ctx, user)
	if err != nil {
		return ledger.Person{}, fmt.Errorf("read the person's users: %w", err)
	}
	for _, row := range users {
		person.Add(ledger.User(row))
	}
	return person, nil
}

func (h *History) readVerifications(ctx context.Context, q *reports.Queries, users []uuid.UUID) error {
	verifications, err := q.PersonVerifications(ctx, reports.PersonVerificationsParams{
		UserIds:       users,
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
	return nil
}

func (h *History) readApp(ctx context.Context, q *reports.Queries) error {
	app, err := q.AppGet(ctx, h.User.AppID)
	if err != nil {
		return fmt.Errorf("read the person's app: %w", err)
	}
	h.AppClosed = app.ClosedAt != nil
	return nil
}

func (h *History) readAudit(ctx context.Context, q *reports.Queries, users []uuid.UUID) error {
	entries, err := q.PersonAudit(ctx, reports.PersonAuditParams{UserIds: users, LeftOut: auditlog.CountedActions, Most: MaxRecords})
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

	reported, err := q.PersonReports(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery reports: %w", err)
	}
	h.Reports = appendConverted(h.Reports, reported, func(row reports.DeliveryReport) ledger.DeliveryReport { return ledger.DeliveryReport(row) })
	return nil
}

func (h *History) readAttempts(ctx context.Context, q *reports.Queries, verifications []uuid.UUID) error {
	attempts, err := q.PersonAttempts(ctx, verifications, MaxRecords)
	if err != nil {
		return fmt.Errorf("read the delivery attempts: %w", err)
	}
	h.Attempts = appendConverted(h.Attempts, attempts, func(row reports.DeliveryAttempt) ledger.DeliveryAttempt {
		return ledger.DeliveryAttempt(row)
	})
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
