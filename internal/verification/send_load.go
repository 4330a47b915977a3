package verification

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/sendrule"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// snapshot is all that a send decision needs, as it stood once the locks were held.
type snapshot struct {
	settings *settings.Settings
	// facts are for the send rule. They include the database's time.
	facts sendrule.Facts

	userID     uuid.UUID
	origin     ledger.Origin
	userExists bool
	// person is read only for a create whose user_id came from a hosted signup.
	person ledger.Person
	// otherAddresses are an API user's open verifications that a create for this address ends.
	otherAddresses []uuid.UUID

	addressHash       []byte
	mailboxHash       []byte
	clientHash        []byte
	mailboxWrongCodes int

	// existing is nil if the request begins a new verification.
	existing *existingVerification
}

// existingVerification is the one that a request resends or continues.
type existingVerification struct {
	id         uuid.UUID
	status     ledger.Status
	locale     string
	startedAt  time.Time
	everResent bool
	// newestToken and mails are read only if a mail is due.
	newestToken *ledger.Token
	mails       int
}

// lockForSend begins the transaction. The locks and the main read share its first round trip.
func (s *Service) lockForSend(ctx context.Context, r sendRequest) (*postgres.BatchedTx, queries.SendStateReadRow, error) {
	var locks queries.Batch
	var params queries.SendStateReadParams
	if r.start != nil {
		params = s.paramsForStart(r.Caller, r.start)
		locks.LockUserAndMailbox(params.UserID, params.MailboxHash)
	} else {
		params = s.paramsForResend(r.Caller, r.resendID)
		locks.LockByVerification(r.resendID)
	}

	var state queries.SendStateReadRow
	tx, err := s.db.BeginBatched(ctx, &locks, func(q *queries.Queries) (err error) {
		if state, err = q.SendStateRead(ctx, params); err != nil {
			return fmt.Errorf("lock and read for a send: %w", err)
		}
		if r.start == nil && state.VerificationID == nil {
			return ErrNotFound
		}
		return nil
	})
	return tx, state, err
}

func (s *Service) paramsForStart(caller Caller, st *start) queries.SendStateReadParams {
	params := queries.SendStateReadParams{
		RequestKey:  caller.Key,
		ClientHash:  s.clientHash(caller.Client),
		GuessPeriod: guessPeriod,
		Origin:      st.origin,
		UserID:      st.userID,
		AddressHash: s.keyring.AddressHash(st.address.Folded()),
		MailboxHash: s.keyring.MailboxHash(st.address.Mailbox()),
		BrowserOwns: st.browserOwns,
		Reverify:    st.reverify,
	}
	if st.origin == ledger.OriginAPI {
		params.APIUserID = &st.externalID
	}
	return params
}

func (s *Service) paramsForResend(caller Caller, id uuid.UUID) queries.SendStateReadParams {
	return queries.SendStateReadParams{
		RequestKey:     caller.Key,
		ClientHash:     s.clientHash(caller.Client),
		GuessPeriod:    guessPeriod,
		VerificationID: &id,
		Origin:         ledger.OriginAPI, // not used: the verification's own counts
	}
}

// load turns the main read into a snapshot, and reads what only some requests need.
func (s *Service) load(ctx context.Context, tx *postgres.Tx, r sendRequest, state queries.SendStateReadRow) (snapshot, error) {
	current, err := s.settings.In(tx).ForUser(ctx, state.UserID, state.SettingsVersion)
	if err != nil {
		return snapshot{}, err
	}
	snap := snapshot{
		settings:          current,
		facts:             factsOf(state),
		userID:            state.UserID,
		origin:            state.Origin,
		userExists:        state.UserExists,
		addressHash:       state.AddressHash,
		mailboxHash:       state.MailboxHash,
		clientHash:        s.clientHash(r.Client),
		mailboxWrongCodes: state.MailboxWrongCodes,
	}
	snap.facts.Override = r.operator != nil && r.operator.overrideCooldown

	if state.VerificationID != nil {
		// Asking the rule here saves a suppressed request the read of its token.
		mailIsDue := sendrule.Decide(snap.facts, current).Sends()
		if snap.existing, err = loadExisting(ctx, tx, state, mailIsDue); err != nil {
			return snapshot{}, err
		}
	}
	if r.start != nil && state.Origin == ledger.OriginAPI && state.UserExists {
		if snap.otherAddresses, err = openOtherThan(ctx, tx, state.UserID, r.start.address.Folded()); err != nil {
			return snapshot{}, err
		}
	}
	if state.BeganAsSignup {
		if snap.person, err = readPerson(ctx, tx.Queries, r.start.externalID); err != nil {
			return snapshot{}, err
		}
	}
	return snap, nil
}

func loadExisting(ctx context.Context, tx *postgres.Tx, state queries.SendStateReadRow, withToken bool) (*existingVerification, error) {
	existing := &existingVerification{
		id:         *state.VerificationID,
		status:     *state.Status,
		locale:     *state.Locale,
		startedAt:  *state.StartedAt,
		everResent: state.Resent,
	}
	if !withToken {
		return existing, nil
	}
	row, err := postgres.Optional(tx.TokenNewest(ctx, existing.id))
	if err != nil {
		return nil, fmt.Errorf("read the newest token: %w", err)
	}
	if row != nil {
		existing.newestToken = new(ledger.Token(row.Token))
		existing.mails = row.Mails
	}
	return existing, nil
}

// factsOf sorts the mailbox's recent mails into what the cooldown and the budget each count.
func factsOf(state queries.SendStateReadRow) sendrule.Facts {
	facts := sendrule.Facts{
		Now:          state.Now,
		VerifiedAt:   orZero(state.VerifiedAt),
		BlockedAt:    orZero(state.BlockedAt),
		BlockedUntil: orZero(state.BlockedUntil),
		ClientMails:  state.ClientMails,
	}
	for i, at := range state.SendTimes {
		// Signups and API users have a budget each, so that strangers can't spend an app's user's.
		if state.SendSameOrigin[i] {
			facts.MailboxMails = append(facts.MailboxMails, at)
		}
		if state.SendSameAddress[i] && at.After(facts.LastMail.At) {
			facts.LastMail = sendrule.PastMail{At: at, Ordinal: state.SendOrdinals[i]}
		}
	}
	newestFirst := func(a, b time.Time) int { return b.Compare(a) }
	slices.SortFunc(facts.MailboxMails, newestFirst)
	slices.SortFunc(facts.ClientMails, newestFirst)
	return facts
}
