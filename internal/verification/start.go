package verification

import (
	"context"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// ErrSignupClosed is the refusal while public_signup is off, or the app is closed.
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
	// Reverify asks for proof of an address that is already verified. Only an app may.
	Reverify bool
	// AddressChange says that the address is to replace one that we may never have seen. Only an app may say so.
	AddressChange bool
	// Tag divides the overview's counts, such as by campaign.
	Tag string
}

// Create starts or continues an API user's verification of an address, and cancels those of other addresses.
func (s *Service) Create(ctx context.Context, caller Caller, userID string, form Form) (Answer, error) {
	if err := RequireKey(caller.Key); err != nil {
		return Answer{}, err
	}
	if err := CheckUserID(userID); err != nil {
		return Answer{}, err
	}
	st, err := newStart(form, owner{origin: ledger.OriginAPI, userID: s.keyring.APIUserID(s.app, userID), externalID: userID})
	if err != nil {
		return Answer{}, err
	}
	return s.send(ctx, sendRequest{
		Caller:      caller,
		entryPoint:  ledger.EntryPointAPICreate,
		fingerprint: s.keyring.CreateFingerprint(st.fingerprintFields(form.Locale)),
		start:       st,
	})
}

// Signup starts a hosted verification, or continues the one for this address among those that the browser owns.
func (s *Service) Signup(ctx context.Context, caller Caller, browserOwns []uuid.UUID, form Form) (Answer, error) {
	parsed, err := address.Parse(form.Email)
	if err != nil {
		return Answer{}, err
	}
	userID, isSuccessor, err := s.hostedUserFor(ctx, parsed)
	if err != nil {
		return Answer{}, err
	}
	st, err := newStart(form, owner{
		origin:      ledger.OriginHosted,
		userID:      userID,
		externalID:  uuid.NewString(),
		isSuccessor: isSuccessor,
		browserOwns: browserOwns,
	})
	if err != nil {
		return Answer{}, err
	}
	if err := RequireKey(caller.Key); err != nil {
		return Answer{}, err
	}
	caller.Key = s.keyring.SignupKey(caller.Key)
	return s.send(ctx, sendRequest{
		Caller:      caller,
		entryPoint:  ledger.EntryPointSignup,
		fingerprint: s.keyring.SignupFingerprint(st.fingerprintFields(form.Locale)),
		start:       st,
	})
}

// owner is whose verification a start is for.
type owner struct {
	origin ledger.Origin
	userID uuid.UUID
	// externalID is the app's user_id. A signup's is used only if its user turns out to be new.
	externalID string
	// isSuccessor says that an earlier hosted user of this address has moved to another.
	isSuccessor bool
	// browserOwns are the signups that a signup's browser began, one of which it may continue.
	browserOwns []uuid.UUID
}

// start is a parsed Form, and whose it is.
type start struct {
	owner
	address address.Address
	// languages are what was asked for, the first choice first. Which of them the app has depends on its settings.
	languages []string
	wayBack
	reverify      bool
	addressChange bool
	tag           string
}

func newStart(form Form, whose owner) (*start, error) {
	parsed, err := address.Parse(form.Email)
	if err != nil {
		return nil, err
	}
	if err := CheckState(form.State); err != nil {
		return nil, err
	}
	tag, err := parseTag(form.Tag)
	if err != nil {
		return nil, err
	}
	return &start{
		tag:           tag,
		owner:         whose,
		address:       parsed,
		languages:     []string{form.Locale, form.AcceptLanguage},
		wayBack:       wayBack{returnURL: text.Trim(form.ReturnURL), continueURL: text.Trim(form.ContinueURL), state: form.State},
		reverify:      form.Reverify && whose.origin == ledger.OriginAPI,
		addressChange: form.AddressChange && whose.origin == ledger.OriginAPI,
	}, nil
}

// language is the app's best for this start, or "" if it has none that was asked for.
func (st *start) language(snap snapshot) string { return snap.settings.Wording.Match(st.languages...) }

// check refuses a start that the app or its settings don't allow.
func (st *start) check(snap snapshot) error {
	current := snap.settings
	if st.origin == ledger.OriginHosted && (snap.appClosed || !current.PublicSignup) {
		return ErrSignupClosed
	}
	if snap.appClosed {
		return problem.New(problem.AppClosed, "This app is closed, and starts no verification.")
	}
	if current.BlockDisposable && st.address.IsDisposable() {
		return address.Disposable
	}
	return current.CheckWayBack(st.returnURL, st.continueURL)
}
