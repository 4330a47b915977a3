package verification

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// sendSubject is what a request's locks and main read go by.
type sendSubject struct {
	app        ledger.AppID
	requestKey string
	clientHash []byte

	// A resend names its verification.
	verificationID uuid.UUID

	// A start names these.
	origin                   ledger.Origin
	userID                   uuid.UUID
	apiUserID                string
	addressHash, mailboxHash []byte
}

func (s *Service) subjectOf(r sendRequest) sendSubject {
	subject := sendSubject{app: s.app, requestKey: r.Key, clientHash: s.clientHash(r.Client), verificationID: r.resendID, origin: ledger.OriginAPI}
	if r.start == nil {
		return subject
	}
	subject.origin = r.start.origin
	subject.userID = r.start.userID
	subject.addressHash = s.keyring.AddressHash(r.start.address.Folded())
	subject.mailboxHash = s.keyring.MailboxHash(r.start.address.Mailbox())
	if r.start.origin == ledger.OriginAPI {
		subject.apiUserID = r.start.externalID
	}
	return subject
}

// columnsOf turns rows into the arrays that a statement takes.
func columnsOf(subjects ...sendSubject) queries.SendStatesReadParams {
	columns := queries.SendStatesReadParams{GuessPeriod: settings.GuessPeriod}
	for _, subject := range subjects {
		columns.Apps = append(columns.Apps, int(subject.app))
		columns.RequestKeys = append(columns.RequestKeys, subject.requestKey)
		columns.ClientHashes = append(columns.ClientHashes, subject.clientHash)
		columns.VerificationIds = append(columns.VerificationIds, subject.verificationID)
		columns.Origins = append(columns.Origins, string(subject.origin))
		columns.UserIds = append(columns.UserIds, subject.userID)
		columns.APIUserIds = append(columns.APIUserIds, subject.apiUserID)
		columns.AddressHashes = append(columns.AddressHashes, subject.addressHash)
		columns.MailboxHashes = append(columns.MailboxHashes, subject.mailboxHash)
	}
	return columns
}

func columnsOfCalls(calls []*sendCall) queries.SendStatesReadParams {
	var subjects []sendSubject
	for _, call := range calls {
		subjects = append(subjects, call.Request.subject)
	}
	return columnsOf(subjects...)
}

// snapshot is all that a send decision needs, as it stood once the locks were held.
type snapshot struct {
	app       ledger.AppID
	appClosed bool
	settings  *settings.Settings
	// facts are for the send rule. They include the database's time.
	facts sendrule.Facts

	userID     uuid.UUID
	origin     ledger.Origin
	userExists bool
	// verifiedEmail is the user's, or nil.
	verifiedEmail *string
	// side is the variant of the running experiment that applies to the request.
	variant ledger.Variant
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
	// isStopped says that the request's entry point may not renew the existing verification.
	isStopped bool
	// reminder is set only for a reminder that is still due.
	reminder *dueReminder
}

// existingVerification is the one that a request resends or continues.
type existingVerification struct {
	id     uuid.UUID
	status ledger.Status
	locale string
	// verifiedAt is zero unless it is verified.
	verifiedAt time.Time
	// redirect is read only for a start.
	redirect redirect
	// newestToken and mails are read only if a mail is due.
	newestToken *ledger.Token
	mails       int
}

// loadAndPlan returns an error only for a fault, which ends the whole batch. A refusal is a part of the plan.
func (s *Service) loadAndPlan(ctx context.Context, tx *postgres.Tx, r sendRequest, state queries.SendStatesReadRow) (sendPlan, error) {
	if r.start == nil && state.VerificationID == nil {
		return sendPlan{refusal: ErrNotFound}, nil
	}
	if state.KeyUsed {
		first, err := tx.CommandByKey(ctx, r.Key, state.UserID)
		if err != nil {
			return sendPlan{}, fmt.Errorf("read the key's first answer: %w", err)
		}
		return planRetry(r, first)
	}

	snap, err := s.load(ctx, tx, r, state)
	if err != nil {
		return sendPlan{}, err
	}
	return planSend(planInput{request: r, snapshot: snap, ids: newIDs(), keys: s.keyring.ServerKeys, publicURL: s.publicURLUnder(snap.settings)})
}

// load turns the main read into a snapshot, and reads what only some requests need.
func (s *Service) load(ctx context.Context, tx *postgres.Tx, r sendRequest, state queries.SendStatesReadRow) (snapshot, error) {
	var person ledger.Person
	var err error
	if state.BeganAsSignup {
		if person, err = s.readPerson(ctx, tx.Queries, r.start.externalID); err != nil {
			return snapshot{}, err
		}
	}
	inForce := settings.InForce{Newest: state.SettingsVersion, Experiment: state.Experiment, Treatment: state.TreatmentVersion, Share: state.TreatmentShare}
	variant := s.variantOf(r.start, state, person, inForce)
	current, err := s.settings.In(tx).Version(ctx, inForce.For(variant))
	if err != nil {
		return snapshot{}, err
	}
	snap := snapshot{
		person:            person,
		variant:           variant,
		app:               s.app,
		appClosed:         state.AppClosed,
		settings:          current,
		facts:             factsOf(state),
		userID:            state.UserID,
		origin:            state.Origin,
		userExists:        state.UserExists,
		verifiedEmail:     state.VerifiedEmail,
		addressHash:       state.AddressHash,
		mailboxHash:       state.MailboxHash,
		clientHash:        s.clientHash(r.Client),
		mailboxWrongCodes: state.MailboxWrongCodes,
	}
	snap.facts.Override = r.operator != nil && r.operator.overrideCooldown
	if r.entryPoint == ledger.EntryPointReminder {
		if snap.reminder, err = readDueReminder(ctx, tx, r.resendID); err != nil {
			return snapshot{}, err
		}
		snap.facts.Reminders = orZero(snap.reminder).Earlier
	}

	switch {
	case r.start == nil:
		snap.existing = resentVerification(state)
	case state.UserExists:
		candidates, err := tx.SendCandidatesRead(ctx, queries.SendCandidatesReadParams{
			UserID:      state.UserID,
			Origin:      state.Origin,
			BrowserOwns: r.start.browserOwns,
		})
		if err != nil {
			return snapshot{}, fmt.Errorf("read the user's verifications: %w", err)
		}
		snap.existing, snap.otherAddresses = sortCandidates(candidates, state.AddressHash, r.start.reverify)
	}
	if snap.existing != nil && !r.entryPoint.IsAuthenticated() {
		record, err := s.readRecord(ctx, tx.Queries, snap.existing.id)
		if err != nil {
			return snapshot{}, err
		}
		snap.isStopped = !record.Renewal.Allows(r.entryPoint)
	}
	if snap.isStopped && r.start != nil {
		snap.existing = nil // the hosted signup begins a new verification, as it would in any other browser
	}
	if snap.existing != nil {
		snap.facts.VerifiedAt = snap.existing.verifiedAt
		// Asking the rule here saves a suppressed request the read of its token.
		if sendrule.Decide(snap.facts, current).Sends() {
			if err := snap.existing.loadToken(ctx, tx); err != nil {
				return snapshot{}, err
			}
		}
	}
	return snap, nil
}

// variantOf returns the variant of the running experiment that a request's person gets.
// An API user keeps the variant that they got when they began, or has none if they began before the experiment.
func (s *Service) variantOf(st *start, state queries.SendStatesReadRow, person ledger.Person, inForce settings.InForce) ledger.Variant {
	p := settings.Participant{App: s.app, Origin: state.Origin, Address: orZero(state.Address)}
	if st != nil {
		p.Address = st.address.Folded()
	}
	switch {
	case state.UserExists:
		p.Variant = ledger.Variant{Experiment: state.UserExperiment, IsTreatment: state.UserIsTreatment}
	case person.Hosted != nil:
		p.Variant = person.Hosted.Variant()
	default:
		p.Variant = inForce.Assign(s.keyring, state.UserID)
	}
	return inForce.VariantOf(s.keyring, p)
}

func resentVerification(state queries.SendStatesReadRow) *existingVerification {
	return &existingVerification{
		id:         *state.VerificationID,
		status:     *state.Status,
		locale:     *state.Locale,
		verifiedAt: orZero(state.VerifiedAt),
	}
}

// sortCandidates finds the verification that a start continues, if any, and the open ones of other addresses.
func sortCandidates(candidates []queries.SendCandidatesReadRow, addressHash []byte, reverify bool) (continued *existingVerification, others []uuid.UUID) {
	for _, v := range candidates {
		isOpen := v.Status == ledger.StatusPending
		sameAddress := bytes.Equal(v.AddressHash, addressHash)
		switch {
		case !sameAddress && isOpen:
			others = append(others, v.ID)
		// A request to prove the address again passes over the proof that it has.
		case sameAddress && continued == nil && (isOpen || !reverify):
			continued = &existingVerification{
				id:         v.ID,
				status:     v.Status,
				locale:     v.Locale,
				verifiedAt: orZero(v.VerifiedAt),
				redirect:   redirect{returnURL: v.ReturnURL, continueURL: v.ContinueURL, state: v.State},
			}
		}
	}
	return continued, others
}

func (v *existingVerification) loadToken(ctx context.Context, tx *postgres.Tx) error {
	row, err := postgres.Optional(tx.TokenNewest(ctx, v.id))
	if err != nil {
		return fmt.Errorf("read the newest token: %w", err)
	}
	if row != nil {
		v.newestToken = new(ledger.Token(row.Token))
		v.mails = row.Mails
	}
	return nil
}

// factsOf sorts the mailbox's recent mails into what the cooldown and the budget each count.
func factsOf(state queries.SendStatesReadRow) sendrule.Facts {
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
