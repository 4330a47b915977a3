package verification

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/google/uuid"

	"counterfoil/internal/address"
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
	Email, Locale, ReturnURL, State string
	// AcceptLanguage stands in for a missing Locale. It is no part of the fingerprint.
	AcceptLanguage string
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
	st.origin, st.externalID, st.user = queries.OriginAPI, userID, s.Keys.APIUserID(userID)
	return s.send(ctx, request{
		Caller: caller, entry: queries.EntryPointAPICreate, start: st,
		fingerprint: s.Keys.CreateFingerprint(secret.StartFields{
			FoldedAddress: st.address.Folded(), ReturnURL: st.returnURL, State: st.state, Language: locale.Match(form.Locale),
		}),
	})
}

// Signup starts a hosted verification, or continues the one for this address among those that the browser owns.
func (s *Service) Signup(ctx context.Context, caller Caller, browserOwns []uuid.UUID, form Form) (Answer, error) {
	st, err := parseForm(form)
	if err != nil {
		return Answer{}, err
	}
	st.origin, st.externalID, st.user = queries.OriginHosted, uuid.NewString(), s.Keys.HostedUserID(st.address.Folded())
	st.browserOwns = browserOwns
	return s.send(ctx, request{
		Caller: caller, entry: queries.EntryPointSignup, start: st,
		fingerprint: s.Keys.SignupFingerprint(secret.StartFields{FoldedAddress: st.address.Folded(), ReturnURL: st.returnURL, State: st.state}),
	})
}

// start is a parsed Form, and whose it is.
type start struct {
	origin                   queries.Origin
	user                     uuid.UUID
	externalID               string
	browserOwns              []uuid.UUID
	address                  address.Address
	locale, returnURL, state string
}

func parseForm(form Form) (*start, error) {
	parsed, err := address.Parse(form.Email)
	if err != nil {
		return nil, err
	}
	return &start{
		address: parsed, returnURL: text.Trim(form.ReturnURL), state: form.State,
		locale: cmp.Or(locale.Match(form.Locale), locale.Match(form.AcceptLanguage)),
	}, CheckState(form.State)
}

// open makes sure of the user and the verification, and fills in state for a new one. It checks
// the settings only now, so that a retry gets its first answer though they have changed.
func (st *start) open(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, current *settings.Settings, sheet *tally.Sheet) error {
	if err := st.admit(current); err != nil {
		return err
	}
	var err error
	switch {
	case !state.UserExists:
		err = st.addUser(ctx, tx, state, sheet)
	case st.origin == queries.OriginAPI:
		err = st.cancelOtherAddresses(ctx, tx)
	}
	if err != nil {
		return err
	}
	if state.VerificationID != nil {
		state.Locale = new(cmp.Or(st.locale, *state.Locale))
		return tx.VerificationContinue(ctx, queries.VerificationContinueParams{
			ID: *state.VerificationID, Locale: st.locale, ReturnURL: st.returnURL, State: st.state,
		})
	}
	state.VerificationID, state.Locale = new(uuid.New()), &st.locale
	return tx.VerificationInsert(ctx, queries.VerificationInsertParams{
		ID: *state.VerificationID, UserID: st.user, Email: st.address.String(), Address: st.address.Folded(),
		AddressHash: state.AddressHash, MailboxHash: state.MailboxHash,
		Locale: st.locale, ReturnURL: st.returnURL, State: st.state, CreatedAt: state.Now,
	})
}

func (st *start) admit(current *settings.Settings) error {
	if st.origin == queries.OriginHosted && !current.PublicSignup {
		return ErrSignupClosed
	}
	if current.BlockDisposable && st.address.IsDisposable() {
		return address.Disposable
	}
	return current.CheckReturnURL(st.returnURL)
}

func (st *start) addUser(ctx context.Context, tx *postgres.Tx, state *queries.SendStateReadRow, sheet *tally.Sheet) error {
	provider := st.address.Provider()
	sheet.Add(state.Now, tally.Funnel, tally.Started)
	sheet.Add(state.Now, tally.StartedByVersion, strconv.Itoa(state.SettingsVersion))
	sheet.Add(state.Now, tally.StartedByProvider, provider)
	return tx.UserInsert(ctx, queries.UserInsertParams{
		ID: st.user, Origin: st.origin, ExternalID: st.externalID, SettingsVersion: state.SettingsVersion, Provider: provider, CreatedAt: state.Now,
	})
}

func (st *start) cancelOtherAddresses(ctx context.Context, tx *postgres.Tx) error {
	others, err := tx.VerificationsPendingElsewhere(ctx, st.user, st.address.Folded())
	for _, id := range others {
		err = errors.Join(err, cancel(ctx, tx, id, queries.CancelCauseAddressChange))
	}
	return err
}
