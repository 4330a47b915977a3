package verification

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/tally"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// ErrSignupClosed is the refusal while public_signup is off.
var ErrSignupClosed = problem.New(problem.NotFound, "Public signup is turned off.")

// Form is what starts a verification, as it was typed.
type Form struct {
	Email  string
	Locale string
	// AcceptLanguage stands in for a missing Locale. It is no part of the fingerprint.
	AcceptLanguage string

	ReturnURL   string
	ContinueURL string
	State       string
	// Reverify asks for proof of an address that is already verified. Only Create reads it.
	Reverify bool
}

// Create starts or continues an API user's verification of an address, and cancels those of other addresses.
func (s *Service) Create(ctx context.Context, caller Caller, userID string, form Form) (Answer, error) {
	if err := RequireKey(caller.Key); err != nil {
		return Answer{}, err
	}
	if err := CheckUserID(userID); err != nil {
		return Answer{}, err
	}
	st, err := parseForm(form)
	if err != nil {
		return Answer{}, err
	}
	st.origin = ledger.OriginAPI
	st.user = s.Keys.APIUserID(userID)
	st.externalID = userID
	st.reverify = form.Reverify

	fields := st.fingerprintFields()
	fields.Language = locale.Match(form.Locale)
	return s.send(ctx, request{Caller: caller, entry: ledger.EntryPointAPICreate, start: st, fingerprint: s.Keys.CreateFingerprint(fields)})
}

// Signup starts a hosted verification, or continues the one for this address among those that the browser owns.
func (s *Service) Signup(ctx context.Context, caller Caller, browserOwns []uuid.UUID, form Form) (Answer, error) {
	st, err := parseForm(form)
	if err != nil {
		return Answer{}, err
	}
	st.origin = ledger.OriginHosted
	st.externalID = uuid.NewString()
	st.browserOwns = browserOwns
	if st.user, st.isSuccessor, err = s.hostedUserFor(ctx, st.address); err != nil {
		return Answer{}, err
	}
	return s.send(ctx, request{Caller: caller, entry: ledger.EntryPointSignup, start: st, fingerprint: s.Keys.SignupFingerprint(st.fingerprintFields())})
}

// start is a parsed Form, and whose it is.
type start struct {
	origin ledger.Origin
	user   uuid.UUID
	// externalID is the user_id, if the user turns out to be new.
	externalID string
	// isSuccessor says that an earlier hosted user of this address has moved to another.
	isSuccessor bool
	browserOwns []uuid.UUID

	address     address.Address
	locale      string
	returnURL   string
	continueURL string
	state       string
	reverify    bool
}

func parseForm(form Form) (*start, error) {
	parsed, err := address.Parse(form.Email)
	if err != nil {
		return nil, err
	}
	if err := CheckState(form.State); err != nil {
		return nil, err
	}
	return &start{
		address:     parsed,
		locale:      cmp.Or(locale.Match(form.Locale), locale.Match(form.AcceptLanguage)),
		returnURL:   text.Trim(form.ReturnURL),
		continueURL: text.Trim(form.ContinueURL),
		state:       form.State,
	}, nil
}

func (st *start) fingerprintFields() secret.StartFields {
	return secret.StartFields{
		FoldedAddress: st.address.Folded(),
		ReturnURL:     st.returnURL,
		ContinueURL:   st.continueURL,
		State:         st.state,
		Reverify:      st.reverify,
	}
}

// open makes sure of the user and the verification, and fills in state for a new one. It checks
// the settings only now, so that a retry gets its first answer though they have changed.
func (st *start) open(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings, sheet *tally.Sheet) error {
	if err := st.admit(current); err != nil {
		return err
	}
	if state.UserExists && st.origin == ledger.OriginAPI {
		if err := cancelOtherAddresses(ctx, tx, st.user, st.address.Folded()); err != nil {
			return err
		}
	}
	if state.BeganAsSignup {
		return st.openAfterSignup(ctx, tx, state)
	}
	if !state.UserExists {
		if err := st.addUser(ctx, tx, state, sheet); err != nil {
			return err
		}
	}
	return st.openVerification(ctx, tx, state)
}

func (st *start) admit(current *settings.Settings) error {
	if st.origin == ledger.OriginHosted && !current.PublicSignup {
		return ErrSignupClosed
	}
	if current.BlockDisposable && st.address.IsDisposable() {
		return address.Disposable
	}
	return current.CheckWayBack(st.returnURL, st.continueURL)
}

func (st *start) addUser(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, sheet *tally.Sheet) error {
	user := queries.UserInsertParams{
		ID:              st.user,
		Origin:          st.origin,
		ExternalID:      st.externalID,
		SettingsVersion: state.SettingsVersion,
		Provider:        st.address.Provider(),
		CreatedAt:       state.Now,
	}
	if st.isSuccessor {
		user.SuccessorFor = state.AddressHash
	}
	sheet.Add(state.Now, tally.Funnel, tally.Started)
	sheet.Add(state.Now, tally.StartedByVersion, strconv.Itoa(user.SettingsVersion))
	sheet.Add(state.Now, tally.StartedByProvider, user.Provider)
	return tx.UserInsert(ctx, user)
}

func (st *start) openVerification(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow) error {
	if state.VerificationID != nil {
		state.Locale = new(cmp.Or(st.locale, *state.Locale))
		return tx.VerificationContinue(ctx, queries.VerificationContinueParams{
			ID:          *state.VerificationID,
			IsSignup:    st.origin == ledger.OriginHosted,
			Locale:      st.locale,
			ReturnURL:   st.returnURL,
			ContinueURL: st.continueURL,
			State:       st.state,
		})
	}
	state.VerificationID = new(uuid.New())
	state.Locale = &st.locale
	return tx.VerificationInsert(ctx, queries.VerificationInsertParams{
		ID:          *state.VerificationID,
		UserID:      st.user,
		Email:       st.address.String(),
		Address:     st.address.Folded(),
		AddressHash: state.AddressHash,
		MailboxHash: state.MailboxHash,
		Locale:      st.locale,
		ReturnURL:   st.returnURL,
		ContinueURL: st.continueURL,
		State:       st.state,
		CreatedAt:   state.Now,
	})
}

// openAfterSignup serves a create whose user_id came from a hosted signup. If it names the address
// that the signup proved, it gets a copy of that proof, and so is already verified.
func (st *start) openAfterSignup(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow) error {
	person, err := ReadPerson(ctx, tx.Queries, st.externalID)
	if err != nil {
		return err
	}
	if person.hosted == nil {
		// Retention took the signup since the state was read.
		return problem.New(problem.Unavailable, "This user was being deleted. Retry with the same key.")
	}
	if person.api == nil {
		if err := tx.UserInsertLinked(ctx, st.user, person.hosted.ID); err != nil {
			return fmt.Errorf("add the API's user: %w", err)
		}
	}
	provenBySignup := person.apiEmail() == nil && isAddress(person.hosted.VerifiedEmail, st.address.Folded())
	if !provenBySignup || st.reverify {
		return st.openVerification(ctx, tx, state)
	}

	// The copy is a verification of its own, so that an open one keeps its link.
	state.VerificationID = nil
	if err := st.openVerification(ctx, tx, state); err != nil {
		return err
	}
	if state.VerifiedAt, err = tx.VerificationCopyProof(ctx, person.hosted.ID, *state.VerificationID); err != nil {
		return fmt.Errorf("copy the signup's proof: %w", err)
	}
	return nil
}
