package operator

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"sync"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"counterfoil/internal/address"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

// SSOConfig names an OpenID Connect provider, and us to it.
type SSOConfig struct {
	Issuer       string
	ClientID     string
	ClientSecret string
	RedirectURL  string
}

// SSO signs existing operators in through a provider. It never makes an operator.
type SSO struct {
	db     *postgres.DB
	config SSOConfig

	mu       sync.Mutex
	provider *oidc.Provider
}

// NewSSO returns single sign-on. It doesn't call the provider yet.
func NewSSO(db *postgres.DB, config SSOConfig) *SSO { return &SSO{db: db, config: config} }

// Challenge ties the provider's answer to the browser that asked. The session keeps it.
type Challenge struct{ State, Nonce, Verifier string }

// Begin returns where to send the browser.
func (s *SSO) Begin(ctx context.Context) (string, Challenge, error) {
	_, config, err := s.discover(ctx)
	if err != nil {
		return "", Challenge{}, err
	}
	challenge := Challenge{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	target := config.AuthCodeURL(challenge.State, oidc.Nonce(challenge.Nonce), oauth2.S256ChallengeOption(challenge.Verifier))
	return target, challenge, nil
}

// Finish returns the operator whose address the provider vouches for.
func (s *SSO) Finish(ctx context.Context, challenge Challenge, state, code string) (Operator, error) {
	if challenge.State == "" || subtle.ConstantTimeCompare([]byte(state), []byte(challenge.State)) != 1 {
		return Operator{}, problem.New(problem.Unauthorized, "This sign-in began in another browser, or too long ago. Try again.")
	}
	token, err := s.exchange(ctx, challenge, code)
	if err != nil || token.Nonce != challenge.Nonce {
		slog.WarnContext(ctx, "single sign-on failed", "error", err)
		return Operator{}, problem.New(problem.Unauthorized, "The identity provider did not confirm this sign-in.")
	}
	var claims struct {
		Email    string `json:"email"`
		Verified bool   `json:"email_verified"`
	}
	if err := token.Claims(&claims); err != nil || !claims.Verified {
		return Operator{}, problem.New(problem.Unauthorized, "The identity provider does not say that your address is verified.")
	}
	parsed, _ := address.Parse(claims.Email) // what is no address matches no operator
	row, err := s.db.OperatorByEmail(ctx, parsed.Folded())
	if postgres.NoRows(err) {
		return Operator{}, problem.New(problem.Forbidden, "No operator has your address. Ask an owner to add you.")
	}
	if err != nil {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	return Operator(row), nil
}

func (s *SSO) exchange(ctx context.Context, challenge Challenge, code string) (*oidc.IDToken, error) {
	provider, config, err := s.discover(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(challenge.Verifier))
	if err != nil {
		return nil, fmt.Errorf("trade the code for tokens: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	return provider.Verifier(&oidc.Config{ClientID: s.config.ClientID}).Verify(ctx, raw)
}

// discover asks the provider on first use, so that its outage doesn't stop a node from starting.
func (s *SSO) discover(ctx context.Context) (*oidc.Provider, oauth2.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.provider == nil {
		provider, err := oidc.NewProvider(ctx, s.config.Issuer)
		if err != nil {
			slog.WarnContext(ctx, "the identity provider is not usable", "error", err)
			return nil, oauth2.Config{}, problem.New(problem.Unavailable, "The identity provider can't be reached. Sign in with your password.")
		}
		s.provider = provider
	}
	return s.provider, oauth2.Config{
		ClientID:     s.config.ClientID,
		ClientSecret: s.config.ClientSecret,
		RedirectURL:  s.config.RedirectURL,
		Endpoint:     s.provider.Endpoint(),
		Scopes:       []string{oidc.ScopeOpenID, "email"},
	}, nil
}
