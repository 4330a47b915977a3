package operator

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// SSOConfig identifies an OpenID Connect provider, and holds Counterfoil's client registration with that provider.
type SSOConfig struct {
	Issuer       string
	ClientID     string
	ClientSecret string
	RedirectURL  string
}

// providerTimeout limits each call to the provider. go-oidc fetches keys in the background, where no request's deadline applies.
const providerTimeout = 10 * time.Second

var (
	// ErrOtherChallenge is returned when the provider's response does not belong to a sign-in that this browser began.
	ErrOtherChallenge = problem.New(problem.Unauthorized, "This sign-in began in another browser or tab, or too long ago. Try again.")

	errNotConfirmed = problem.New(problem.Unauthorized, "The identity provider did not confirm this sign-in. Try again, or tell whoever runs the service.")
	errNotVerified  = problem.New(problem.Unauthorized,
		"The identity provider does not say that your address is verified. With Microsoft Entra, its ID token needs the claims email and xms_edov.")
	errProviderUnreachable = problem.New(problem.Unavailable, "The identity provider can't be reached. Try again, or tell whoever runs the service.")
	errNotAnOperator       = problem.New(problem.Forbidden, "No operator has your address. Ask an owner to add you.")
	errOtherAccount        = problem.New(problem.Forbidden,
		"The operator with your address signs in with another account at the identity provider. Ask an owner to reset your single sign-on.")
)

// SSO signs operators in through an OpenID Connect provider. It never creates an operator.
type SSO struct {
	db       *postgres.DB
	config   SSOConfig
	client   *http.Client
	provider atomic.Pointer[oidc.Provider]
}

// NewSSO returns an SSO for the configured provider. The provider is not contacted until the first sign-in.
func NewSSO(db *postgres.DB, config SSOConfig) *SSO {
	return &SSO{db: db, config: config, client: &http.Client{Timeout: providerTimeout}}
}

// Challenge holds the random values that tie the provider's response to the browser that began the sign-in. It is kept in the session.
type Challenge struct{ State, Nonce, Verifier string }

// Begin starts a sign-in. It returns the provider's URL to redirect the browser to, and the Challenge to pass to Finish.
func (s *SSO) Begin(ctx context.Context) (string, Challenge, error) {
	_, config, err := s.discover(ctx)
	if err != nil {
		return "", Challenge{}, err
	}
	challenge := Challenge{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	target := config.AuthCodeURL(challenge.State, oidc.Nonce(challenge.Nonce), oauth2.S256ChallengeOption(challenge.Verifier))
	return target, challenge, nil
}

// Finish completes a sign-in, and returns the operator whose address the provider has verified. If that operator is bound
// to a different account at the provider, it returns an error and an Operator with only Email set, for the audit log.
func (s *SSO) Finish(ctx context.Context, challenge Challenge, state, code string) (Operator, error) {
	if challenge.State == "" || subtle.ConstantTimeCompare([]byte(state), []byte(challenge.State)) != 1 {
		return Operator{}, ErrOtherChallenge
	}
	claims, err := s.exchange(oidc.ClientContext(ctx, s.client), challenge, code)
	if err != nil {
		slog.WarnContext(ctx, "single sign-on failed", "error", text.Line(err.Error()))
		if errors.Is(err, errProviderUnreachable) {
			return Operator{}, errProviderUnreachable
		}
		return Operator{}, errNotConfirmed
	}
	if !claims.isVerified() {
		return Operator{}, errNotVerified
	}
	signedIn, err := byEmail(ctx, s.db.Queries, claims.Email)
	if problem.CodeOf(err) != "" {
		return Operator{}, errNotAnOperator
	}
	if err != nil {
		return Operator{}, err
	}
	if err := s.bind(ctx, signedIn, claims.Subject); err != nil {
		return Operator{Email: signedIn.Email}, err
	}
	return signedIn, nil
}

// bind ties an operator to the first account at the identity provider that signs in with their address, and refuses any other. The provider
// can give an address to a second account, but never reuses subject, which is the account's id.
func (s *SSO) bind(ctx context.Context, o Operator, subject string) error {
	bound, err := s.db.OperatorBindSSO(ctx, queries.OperatorBindSSOParams{ID: o.ID, Issuer: s.config.Issuer, Subject: subject})
	if err != nil {
		return fmt.Errorf("bind the operator to the provider's account: %w", err)
	}
	if bound == 0 {
		return errOtherAccount
	}
	return nil
}

// ResetSSO unties an operator from their account at the identity provider, so that the next account to sign in with their address is bound
// to them instead. It ends their sessions, since the account that was bound may have been someone else's.
func (a *Accounts) ResetSSO(ctx context.Context, email string, act auditlog.Act) error {
	return resetCredential(ctx, a.db, email, act, func(tx *postgres.Tx, o Operator) (Operator, error) {
		if err := tx.OperatorUnbindSSO(ctx, o.ID); err != nil {
			return Operator{}, fmt.Errorf("clear the binding to the provider's account: %w", err)
		}
		return finishChange(ctx, tx, o, auditlog.SSOReset, act)
	})
}

func (s *SSO) exchange(ctx context.Context, challenge Challenge, code string) (addressClaims, error) {
	if code == "" {
		return addressClaims{}, errors.New("the provider sent the browser back with no code")
	}
	provider, config, err := s.discover(ctx)
	if err != nil {
		return addressClaims{}, err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(challenge.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return addressClaims{}, fmt.Errorf("trade the code for tokens: %w", err)
	}
	if err != nil {
		return addressClaims{}, fmt.Errorf("trade the code for tokens: %w: %w", err, errProviderUnreachable)
	}
	raw, _ := tokens.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: s.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return addressClaims{}, fmt.Errorf("check the ID token: %w", err)
	}
	if idToken.Nonce != challenge.Nonce {
		return addressClaims{}, errors.New("the ID token has another sign-in's nonce")
	}
	if idToken.Subject == "" {
		return addressClaims{}, errors.New("the ID token has no subject")
	}
	return readAddress(ctx, provider, idToken, tokens)
}

// discover returns the provider and its OAuth configuration. It fetches the discovery document on first use and not at
// startup, so that a node can start while the provider is down.
func (s *SSO) discover(ctx context.Context) (*oidc.Provider, oauth2.Config, error) {
	provider := s.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, s.client), s.config.Issuer); err != nil {
			slog.WarnContext(ctx, "the identity provider is not usable", "error", text.Line(err.Error()))
			return nil, oauth2.Config{}, errProviderUnreachable
		}
		s.provider.Store(provider)
	}
	return provider, oauth2.Config{
		ClientID:     s.config.ClientID,
		ClientSecret: s.config.ClientSecret,
		RedirectURL:  s.config.RedirectURL,
		Endpoint:     provider.Endpoint(),
		Scopes:       []string{oidc.ScopeOpenID, "email"},
	}, nil
}

// addressClaims are a provider's claims about an account's email address. The address and the claim that it is verified
// must come from the same response, either the ID token or UserInfo.
type addressClaims struct {
	// Subject is the provider's permanent id for the account that has the address.
	Subject  string     `json:"sub"`
	Email    string     `json:"email"`
	Verified *looseBool `json:"email_verified"`
	// DomainVerified is Entra's claim that the address's domain belongs to the account's own tenant.
	// Without it, Entra's email is text that any tenant's administrator can set.
	DomainVerified *looseBool `json:"xms_edov"`
}

// looseBool is a JSON boolean that also accepts the string "true", which some providers send.
type looseBool bool

func (b *looseBool) UnmarshalJSON(raw []byte) error {
	value, _ := strconv.ParseBool(strings.Trim(string(raw), `"`)) // any other value counts as false
	*b = looseBool(value)
	return nil
}

// verifiedClaim returns the provider's claim on whether the address is verified, or nil if the provider made no such claim.
func (c addressClaims) verifiedClaim() *looseBool { return cmp.Or(c.Verified, c.DomainVerified) }

func (c addressClaims) isComplete() bool { return c.Email != "" && c.verifiedClaim() != nil }

func (c addressClaims) isVerified() bool { return c.isComplete() && bool(*c.verifiedClaim()) }

// readAddress returns the address claims from the ID token. If the token lacks some of them, as Okta's does, it asks the
// provider's UserInfo endpoint instead.
func readAddress(ctx context.Context, provider *oidc.Provider, idToken *oidc.IDToken, tokens *oauth2.Token) (addressClaims, error) {
	var inToken addressClaims
	if err := idToken.Claims(&inToken); err != nil {
		return addressClaims{}, fmt.Errorf("read the ID token: %w", err)
	}
	if inToken.isComplete() || provider.UserInfoEndpoint() == "" {
		return inToken, nil
	}

	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return addressClaims{}, fmt.Errorf("ask for UserInfo: %w: %w", err, errProviderUnreachable)
	}
	if info.Subject != idToken.Subject {
		return addressClaims{}, errors.New("UserInfo is about someone else than the ID token")
	}
	var inUserInfo addressClaims
	if err := info.Claims(&inUserInfo); err != nil {
		return addressClaims{}, fmt.Errorf("read UserInfo: %w", err)
	}
	return inUserInfo, nil
}
