// Package formstate stores the outcome of each form that is posted to the console.
//
// Every post ends in a redirect, so that Back and reload never send the form again. The next page reads the outcome from
// here: what was done, or why the form was refused and what had been typed. If a form is posted twice, even to different
// nodes, it is processed once and both posts get the same outcome.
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
	// SecretLifetime is how long an outcome is kept if it contains a secret, such as a new API key.
	SecretLifetime = 10 * time.Minute
	// perOperator is how many outcomes are kept for each operator.
	perOperator = 100

	// ClaimTime is how long a duplicate post waits for the first post, whose node may have died, before processing the form
	// itself. Erasing, lifting blocks and replaying webhooks can take longer than this, but are safe to run twice.
	ClaimTime = 10 * time.Second
	pollEvery = 50 * time.Millisecond
)

// Outcome is the result of posting one form. It is stored encrypted, because it may hold a secret or a person's address.
type Outcome struct {
	// Page is the page that shows the outcome.
	Page string
	// Done is the message that says what was done. It is empty if the form changed nothing.
	Done    string
	Warning string
	// SeeAlso, if it is set, is a link that follows the warning.
	SeeAlso Link
	// Secrets are secrets that the form has just created, such as an API key. They can be read nowhere else.
	Secrets []string
	// SessionEpoch is the operator's new session epoch, if the form changed their credentials and so replaced their session.
	SessionEpoch int

	Refusal *problem.Error
	// FieldErrors has a refusal's details, by the field's name.
	FieldErrors map[string]string
	// SessionEnded is true if the form was not processed because the operator's session had ended.
	SessionEnded bool
	// Typed holds the form's fields, except passwords and codes.
	Typed url.Values
}

// Link leads to a page of the console. It must name no person, because an erasure does not search it.
type Link struct{ Text, Path string }

// Form identifies one submission of a form by an operator. Duplicate posts have the same ID.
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

// Claim reserves a form for the caller to process, waiting while another request has it reserved. If the form was already
// done, Claim returns the stored outcome. Otherwise it returns nil, and the caller must call Save or Release.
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

// Save stores a form's outcome and ends the claim. If the outcome's Done is empty, a repeated post is processed again.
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

// Forget deletes the stored outcomes of the operator's form submissions with these ids.
func (s *Store) Forget(ctx context.Context, operator uuid.UUID, ids []uuid.UUID) error {
	if err := s.db.OutcomesDelete(ctx, operator, ids); err != nil {
		return fmt.Errorf("delete the form's earlier outcomes: %w", err)
	}
	return nil
}

// Find returns a form's stored outcome. It returns the zero Outcome if the form is unknown, has expired, or is another operator's.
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

// Open decrypts an outcome. It returns the zero Outcome if it cannot, for example because the server key has since been removed.
func Open(keys secret.ServerKeys, sealed []byte) Outcome {
	var o Outcome
	plain, err := keys.Open(sealed)
	if err != nil || json.Unmarshal(plain, &o) != nil {
		return Outcome{}
	}
	return o
}

// EraseNaming empties every stored outcome that mentions one of the addresses, so that the browser's Back button cannot
// show an erased address. The rows are kept, because they stop a finished form from being processed again.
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
