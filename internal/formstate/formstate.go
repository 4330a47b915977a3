// Package formstate keeps what came of each form that was sent to the console.
//
// A form's post ends in a redirect, so that Back and a reload never send it again. The page after it reads the
// outcome here: what was done, or why it was not and what had been typed. A form that is sent twice, to any
// nodes, is worked on once, and both posts get that outcome.
package formstate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

const (
	lifetime = 12 * time.Hour
	// SecretLifetime is that of an outcome with a secret in it.
	SecretLifetime = 10 * time.Minute
	// perOperator bounds the table.
	perOperator = 100

	// ClaimTime is how long a second post waits for the first, whose node may have died, before it works itself.
	// Erasing, lifting blocks and replaying webhooks can take longer, and do no harm when they are worked on twice.
	ClaimTime = 10 * time.Second
	pollEvery = 50 * time.Millisecond
)

// Outcome is what came of one form. It is sealed, as it may hold a secret or a person's address.
type Outcome struct {
	// Page is where it is shown.
	Page string
	// Done says what was done. It is empty if the form changed nothing.
	Done    string
	Warning string
	// Secrets were just made, and can be read nowhere else.
	Secrets []string
	// SessionEpoch is set if the form moved its operator to a new session.
	SessionEpoch int

	Refusal *problem.Error
	// FieldErrors has a refusal's details, by the field's name.
	FieldErrors map[string]string
	// SessionEnded says that the form came too late to be looked at.
	SessionEnded bool
	// Action is where the form was sent, and Typed what it held besides passwords and codes.
	Action string
	Typed  url.Values
}

// Form names one sending of a form.
type Form struct {
	ID       uuid.UUID
	Operator uuid.UUID
}

// Store holds the outcomes.
type Store struct {
	db      *postgres.DB
	keyring *secret.Keyring
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB, keyring *secret.Keyring) *Store {
	return &Store{db: db, keyring: keyring}
}

// Claim waits until nobody else is working on the form. If it is then done, Claim returns that outcome.
// Otherwise it returns nil, and the caller must Save or Release.
func (s *Store) Claim(ctx context.Context, form Form) (*Outcome, error) {
	if err := s.db.OutcomesTrim(ctx, form.Operator, perOperator); err != nil {
		return nil, fmt.Errorf("delete the operator's oldest outcomes: %w", err)
	}
	for {
		claimed, err := s.db.OutcomeClaim(ctx, queries.OutcomeClaimParams{ID: form.ID, OperatorID: form.Operator, Claim: ClaimTime, Lifetime: lifetime})
		if err != nil {
			return nil, fmt.Errorf("claim the form: %w", err)
		}
		if claimed > 0 {
			return nil, nil
		}
		row, err := s.read(ctx, form)
		if err != nil {
			return nil, err
		}
		if row.Done {
			return new(s.open(row.Sealed)), nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for the form's first sending: %w", ctx.Err())
		case <-time.After(pollEvery):
		}
	}
}

// Release gives up a claim with no outcome, so that the form can be sent again at once.
func (s *Store) Release(ctx context.Context, form Form) error {
	if err := s.db.OutcomeRelease(ctx, form.ID); err != nil {
		return fmt.Errorf("release the form: %w", err)
	}
	return nil
}

// Save ends a claim. A form that changed nothing is worked on again if it comes again.
func (s *Store) Save(ctx context.Context, form Form, o Outcome) error {
	sealed, err := Seal(s.keyring.ServerKeys, o)
	if err != nil {
		return err
	}
	row := queries.OutcomeSaveParams{ID: form.ID, Done: o.Done != "", Sealed: sealed, Lifetime: lifetime}
	if len(o.Secrets) > 0 {
		row.Lifetime = SecretLifetime
	}
	if err := s.db.OutcomeSave(ctx, row); err != nil {
		return fmt.Errorf("store the form's outcome: %w", err)
	}
	return nil
}

// Forget deletes some of an operator's outcomes.
func (s *Store) Forget(ctx context.Context, operator uuid.UUID, ids []uuid.UUID) error {
	if err := s.db.OutcomesDelete(ctx, operator, ids); err != nil {
		return fmt.Errorf("delete the form's earlier outcomes: %w", err)
	}
	return nil
}

// Find returns the zero outcome for a form that is unknown, too old, or another operator's.
func (s *Store) Find(ctx context.Context, form Form) (Outcome, error) {
	row, err := s.read(ctx, form)
	if err != nil || row.Expired {
		return Outcome{}, err
	}
	return s.open(row.Sealed), nil
}

func (s *Store) read(ctx context.Context, form Form) (queries.OutcomeGetRow, error) {
	row, err := s.db.OutcomeGet(ctx, form.ID, form.Operator)
	if err != nil && !postgres.NoRows(err) {
		return row, fmt.Errorf("read the form's outcome: %w", err)
	}
	return row, nil
}

func (s *Store) open(sealed []byte) Outcome { return Open(s.keyring.ServerKeys, sealed) }

// Seal encrypts an outcome.
func Seal(keys secret.ServerKeys, o Outcome) ([]byte, error) {
	plain, err := json.Marshal(o)
	if err != nil {
		return nil, fmt.Errorf("encode the form's outcome: %w", err)
	}
	return keys.Seal(plain), nil
}

// Open returns the zero outcome for what it can't read, such as one whose server key has since been dropped.
func Open(keys secret.ServerKeys, sealed []byte) Outcome {
	var o Outcome
	plain, err := keys.Open(sealed)
	if err != nil || json.Unmarshal(plain, &o) != nil {
		return Outcome{}
	}
	return o
}

// EraseNaming empties every outcome that names one of the addresses, so that Back cannot show it after an erasure.
// The rows stay, because a form that was done must not be done again if it is sent again.
func EraseNaming(ctx context.Context, tx *postgres.Tx, keys secret.ServerKeys, addresses auditlog.ErasedAddresses) error {
	rows, err := tx.OutcomesStored(ctx)
	if err != nil {
		return fmt.Errorf("read the forms' outcomes: %w", err)
	}
	for _, row := range rows {
		if !slices.ContainsFunc(Open(keys, row.Sealed).texts(), addresses.AppearIn) {
			continue
		}
		if err := tx.OutcomeEmpty(ctx, row.ID); err != nil {
			return fmt.Errorf("empty an outcome that names an erased address: %w", err)
		}
	}
	return nil
}

// texts lists every part of the outcome that could name a person.
func (o Outcome) texts() []string {
	texts := []string{o.Page, o.Done, o.Warning}
	if o.Refusal != nil {
		texts = append(texts, o.Refusal.Detail)
	}
	for _, message := range o.FieldErrors {
		texts = append(texts, message)
	}
	for _, values := range o.Typed {
		texts = append(texts, values...)
	}
	return texts
}
