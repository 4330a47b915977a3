package verification

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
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
	redirect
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
		redirect:      redirect{returnURL: text.Trim(form.ReturnURL), continueURL: text.Trim(form.ContinueURL), state: form.State},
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

const (
	maxUserID = 255
	maxState  = 1024
	maxTag    = 40
)

// CheckUserID refuses what can't be an app's id for a user.
func CheckUserID(id string) error {
	if id == "" || !text.Plain(id, maxUserID) {
		return problem.New(problem.InvalidUserID, "user_id must be an integer, or 1 to %d characters with no controls.", maxUserID)
	}
	return nil
}

// CheckState refuses a state that couldn't go back to the app unchanged.
func CheckState(state string) error {
	if !text.Plain(state, maxState) {
		return problem.New(problem.InvalidField, "state has at most %d characters, and no controls.", maxState)
	}
	return nil
}

// parseTag refuses an address, since the counts are kept for good and no erasure reaches them.
func parseTag(typed string) (string, error) {
	tag := norm.NFC.String(text.Trim(typed))
	switch {
	case !text.Plain(tag, maxTag):
		return "", problem.New(problem.InvalidField, "tag has at most %d characters, and no controls.", maxTag)
	case len(address.FindAll(tag)) > 0:
		return "", problem.New(problem.InvalidField, "tag is kept for good, and so may not hold an email address.")
	}
	return tag, nil
}

// fingerprintLanguages are the only languages that a create's fingerprint tells apart. Any other counts
// as none. This list and fingerprintLanguage are a stored format, and don't follow the languages that
// ship: if they did, the retry of a stored request for "it" would conflict once Italian is added.
var fingerprintLanguages = []string{"en", "de", "es", "fr", "pt", "ja"}

func fingerprintLanguage(locale string) string {
	// A locale that can't be read has no tags.
	tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(locale, "_", "-"))
	for _, tag := range tags {
		base, confidence := tag.Base()
		if confidence == language.Exact && slices.Contains(fingerprintLanguages, base.String()) {
			return base.String()
		}
	}
	return ""
}

func (st *start) fingerprintFields(typedLocale string) secret.StartFields {
	return secret.StartFields{
		FoldedAddress: st.address.Folded(),
		ReturnURL:     st.returnURL,
		ContinueURL:   st.continueURL,
		State:         st.state,
		Language:      fingerprintLanguage(typedLocale),
		Reverify:      st.reverify,
		Tag:           st.tag,
		AddressChange: st.addressChange,
	}
}

// Correct replaces a mistyped signup with one for another address, and returns the new one's id.
// It signs up before it cancels, so that a refused address loses nothing.
func (s *Service) Correct(ctx context.Context, caller Caller, browserOwns []uuid.UUID, mistyped uuid.UUID, form Form) (uuid.UUID, error) {
	answer, err := s.Signup(ctx, caller, browserOwns, form)
	if err != nil {
		return uuid.Nil, err
	}
	corrected := answer.Receipt.VerificationID
	if corrected == mistyped {
		return corrected, nil
	}
	return corrected, s.transactWithMutex(ctx, verificationMutexKey(mistyped), func(tx *postgres.Tx) error {
		_, err := s.lockRecord(ctx, tx, mistyped)
		if errors.Is(err, ErrNotFound) {
			return nil // it was erased meanwhile
		}
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx.Queries, ledger.CancelCauseCorrection, mistyped); err != nil {
			return err
		}
		if err := tx.VerificationsLinkCorrection(ctx, corrected, mistyped); err != nil {
			return fmt.Errorf("link the mistyped signup to its correction: %w", err)
		}
		return nil
	})
}

// ClaimCorrections follows a browser's own proof of a signup. The signups that this browser mistyped, and corrected
// to the proven address, now count among that person's records. A proof in any other browser claims nothing:
// anyone can "correct" a signup to another person's address, and that person may then click the mail.
//
// The proof has already committed, so a failure here must not fail the request.
func (s *Service) ClaimCorrections(ctx context.Context, proven Record, browserOwns []uuid.UUID) {
	// A correction leaves its browser with at least two signups.
	if !proven.Hosted() || len(browserOwns) < 2 {
		return
	}
	if err := s.db.CorrectionsMarkProven(ctx, browserOwns, proven.UserID); err != nil {
		slog.WarnContext(ctx, "a person's mistyped signups stay out of their records", "error", err)
	}
}
