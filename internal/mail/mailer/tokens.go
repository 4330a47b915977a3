package mailer

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const tokenTimeout = 10 * time.Second

// Tokens gets access tokens for XOAUTH2 by the client-credentials flow, and keeps each while it is valid.
type Tokens struct {
	config  clientcredentials.Config
	current atomic.Pointer[oauth2.Token]
	// fetching lets one caller ask at a time. Unlike a mutex, it lets the others give up at their deadlines.
	fetching chan struct{}
}

// NewTokens returns a source of tokens. It asks for none yet.
func NewTokens(config clientcredentials.Config) *Tokens {
	return &Tokens{config: config, fetching: make(chan struct{}, 1)}
}

func (t *Tokens) get(ctx context.Context) (*oauth2.Token, error) {
	select {
	case t.fetching <- struct{}{}:
		defer func() { <-t.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := t.current.Load(); token.Valid() {
		return token, nil
	}
	// A request that hangs must not keep the next one out for long.
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := t.config.Token(ctx)
	if err != nil {
		return nil, err
	}
	t.current.Store(token)
	return token, nil
}
