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

// ErrSignupClosed refuses a hosted signup while the setting public_signup is off, or the app is closed.
var ErrSignupClosed = problem.New(problem.NotFound, "Public signup is turned off.")

// Form holds the fields of a create request or a hosted signup, before they are checked.
type Form struct {
	Email  string
	Locale string
	// AcceptLanguage is the fallback for Locale. It is not a part of the request's fingerprint.
	AcceptLanguage string

	ReturnURL   string
	ContinueURL string
	State       string
	// Reverify asks for new proof of an address that is already verified. It is ignored in a hosted signup.
	Reverify bool
	// AddressChange says that the address replaces an earlier one, which we may never have seen. It is ignored in a hosted signup.
	AddressChange bool
	// Tag is a label, such as a campaign, by which the overview groups its counts.
	Tag string
	// Priority is "normal", "bulk", or empty for normal. Only a create request has it.
	Priority string

	// Purpose is empty for verify. Purpose, Context and Description are ignored in a hosted signup.
	Purpose     string
	Context     string
	Description string
	// Methods is nil for the purpose's default.
	Methods []string
}

// Create starts a verification for an API user. A single-use purpose always gets a new verification. For verify, Create continues
// the open verification of the same address, and cancels the user's open verify verifications of other addresses.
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

// Signup starts a verification from the signup form that Counterfoil hosts. browserOwns lists the signups that this browser
// began. If one of them is for the same address and is still open, Signup continues it instead.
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

// owner identifies the user for whom a create request or a signup starts a verification.
type owner struct {
	origin ledger.Origin
	userID uuid.UUID
	// externalID is the app's user_id. A signup generates one, which is stored only if the user turns out to be new.
	externalID string
	// isSuccessor is true if an earlier hosted user of this address has since moved to another address.
	isSuccessor bool
	// browserOwns lists the signups that the same browser began earlier. A new signup may continue one of them.
	browserOwns []uuid.UUID
}

// start is a request that starts or continues a verification: the parsed Form of a create request or a signup, with its user.
type start struct {
	owner
	address address.Address
	// languages are the requested languages, the first choice first. They are matched later, once the app's settings are read.
	languages []string
	redirect
	terms
	reverify      bool
	addressChange bool
	tag           string
	isBulk        bool
}

func newStart(form Form, whose owner) (*start, error) {
	parsed, err := address.Parse(form.Email)
	if err != nil {
		return nil, err
	}
	if err := CheckState(form.State); err != nil {
		return nil, err
	}
	tag, err := ParseTag(form.Tag)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "normal", "bulk"}, form.Priority) {
		return nil, problem.New(problem.InvalidField, "priority must be normal or bulk.")
	}
	asked, err := parseTerms(form, whose.origin)
	if err != nil {
		return nil, err
	}
	return &start{
		terms:         asked,
		isBulk:        form.Priority == "bulk",
		tag:           tag,
		owner:         whose,
		address:       parsed,
		languages:     []string{form.Locale, form.AcceptLanguage},
		redirect:      redirect{returnURL: text.Trim(form.ReturnURL), continueURL: text.Trim(form.ContinueURL), state: form.State},
		reverify:      form.Reverify && whose.origin == ledger.OriginAPI,
		addressChange: form.AddressChange && whose.origin == ledger.OriginAPI,
	}, nil
}

// language returns the app's language that best matches the request, or "" if the app has none of the requested languages.
func (st *start) language(snap snapshot) string { return snap.settings.Wording.Match(st.languages...) }

// check returns an error if the app is closed, or if its settings don't allow this create request or signup.
func (st *start) check(snap snapshot) error {
	current := snap.settings
	if st.origin == ledger.OriginHosted && (snap.appClosed || !current.PublicSignup) {
		return ErrSignupClosed
	}
	if snap.appClosed {
		return problem.New(problem.AppClosed, "This app is closed, and starts no verification.")
	}
	if refusal := current.AddressRules(st.purpose).Screen(st.address); refusal != nil {
		return refusal
	}
	// An app learns of a single-use proof only from a result or from its own call to confirm, so a link must lead to one of them.
	if st.purpose.IsSingleUse() && st.methods.HasLink() && st.returnURL == "" && current.OwnLink(st.purpose, "token") == "" {
		const needs = `A link for the purpose %s needs a return_url, or a link_url setting with {purpose} in it. Or set methods to ["code"].`
		return problem.New(problem.InvalidField, needs, st.purpose)
	}
	return current.CheckReturnURLs(st.returnURL, st.continueURL)
}

const (
	maxUserID = 255
	maxState  = 1024
	maxTag    = 40
)

// CheckUserID refuses a user_id that is empty, is too long or contains control characters.
func CheckUserID(id string) error {
	if id == "" || !text.Plain(id, maxUserID) {
		return problem.New(problem.InvalidUserID, "user_id must be an integer, or 1 to %d characters with no controls.", maxUserID)
	}
	return nil
}

// CheckState refuses a state, the opaque value that an app asks to get back, if it is too long or contains control
// characters. Such a value could not be returned unchanged.
func CheckState(state string) error {
	if !text.Plain(state, maxState) {
		return problem.New(problem.InvalidField, "state has at most %d characters, and no controls.", maxState)
	}
	return nil
}

// ParseTag trims and normalises a tag, and refuses one that is too long or contains control characters or an email address.
// An address is refused because tags are stored in the daily statistics, which are kept forever and are never erased.
func ParseTag(typed string) (string, error) {
	tag := norm.NFC.String(text.Trim(typed))
	switch {
	case !text.Plain(tag, maxTag):
		return "", problem.New(problem.InvalidField, "tag has at most %d characters, and no controls.", maxTag)
	case len(address.FindAll(tag)) > 0:
		return "", problem.New(problem.InvalidField, "tag is kept for good, and so may not hold an email address.")
	}
	return tag, nil
}

// fingerprintLanguages are the only languages that affect a request's fingerprint. Any other language counts as none.
// Fingerprints are stored, so neither this list nor fingerprintLanguage may change when a translation is added. Otherwise,
// adding Italian would give an earlier request for "it" a new fingerprint, and its retry would be refused as a conflict.
var fingerprintLanguages = []string{"en", "de", "es", "fr", "pt", "ja"}

func fingerprintLanguage(locale string) string {
	// The error is ignored: a locale that can't be parsed gives no tags, and so counts as no language.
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
	fields := secret.StartFields{
		FoldedAddress: st.address.Folded(),
		ReturnURL:     st.returnURL,
		ContinueURL:   st.continueURL,
		State:         st.state,
		Language:      fingerprintLanguage(typedLocale),
		Reverify:      st.reverify,
		Tag:           st.tag,
		AddressChange: st.addressChange,
		IsBulk:        st.isBulk,
		Context:       st.context,
		Description:   st.description,
	}
	if st.purpose.IsSingleUse() {
		fields.Purpose = string(st.purpose)
	}
	if st.methods != st.purpose.Rules().DefaultMethods {
		fields.Methods = string(st.methods)
	}
	return fields
}

// Correct replaces a signup whose address was mistyped with a signup for the address in the form, and returns the new signup's
// id. It starts the new signup before it cancels the old one, so the old one stays open if the new address is refused.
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
		if err := cancel(ctx, tx.Later, ledger.CancelCauseCorrection, mistyped); err != nil {
			return err
		}
		if err := tx.Later.VerificationsLinkCorrection(ctx, corrected, mistyped); err != nil {
			return fmt.Errorf("link the mistyped signup to its correction: %w", err)
		}
		return nil
	})
}

// ClaimCorrections is called after a browser has verified a signup that it began itself. It adds to that person's records
// the signups that the same browser mistyped and then corrected to the verified address. Verifying in another browser must
// not do this, because anyone can "correct" a signup to a stranger's address, and the stranger may then click the link.
//
// The verification has already committed, so a failure here must not fail the request.
func (s *Service) ClaimCorrections(ctx context.Context, proven Record, browserOwns []uuid.UUID) {
	// A browser that has corrected an address owns at least two signups: the mistyped one and its correction.
	if !proven.Hosted() || len(browserOwns) < 2 {
		return
	}
	if err := s.db.CorrectionsMarkProven(ctx, browserOwns, proven.UserID); err != nil {
		slog.WarnContext(ctx, "a person's mistyped signups stay out of their records", "error", err)
	}
}
