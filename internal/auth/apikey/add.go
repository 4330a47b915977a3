package apikey

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// ErrExists is what Add returns if Spec.IfMissing is set, and the key is already there as described.
var ErrExists = problem.New(problem.Conflict, "That key already exists.")

// bearerToken matches a key of a usable length that can be sent as a bearer token, with the characters of RFC 6750.
var bearerToken = regexp.MustCompile(`^[A-Za-z0-9._~+/-]{32,256}={0,2}$`)

// Spec describes a key to add.
type Spec struct {
	App   ledger.AppID
	Name  string
	Scope ledger.Scope
	// Secret is the key itself, if the caller supplies it. If Secret is empty, a random key is generated.
	Secret string
	// IfMissing adds no key if an active key of the app has the name. Without it, several keys may share a name.
	IfMissing bool
}

func (spec Spec) check() error {
	const advice = "Make one with: openssl rand -hex 32"
	switch {
	case spec.Name == "" || !text.Plain(spec.Name, maxName):
		return problem.New(problem.InvalidField, "Give the key a name of 1 to %d characters.", maxName)
	case !slices.Contains(ledger.Scopes, spec.Scope):
		return problem.New(problem.InvalidField, "The scope is all, read or bounces.")
	case spec.Secret == "":
		return nil
	case !bearerToken.MatchString(spec.Secret):
		return problem.New(problem.InvalidField, "An API key has 32 to 256 characters from A-Z, a-z, 0-9 and -._~+/ only. %s", advice)
	case !secret.LooksRandom(spec.Secret):
		// Keys are stored under a fast hash, so anyone with a dump could try out guesses.
		return problem.New(problem.InvalidField, "That API key is not random enough. %s", advice)
	}
	return nil
}

// Create adds a random API key and returns its secret.
func (s *Store) Create(ctx context.Context, app ledger.AppID, name string, scope ledger.Scope, act auditlog.Act) (string, error) {
	return s.Add(ctx, Spec{App: app, Name: name, Scope: scope}, act)
}

// Add adds an API key and returns its secret. Only a hash is stored, so the secret cannot be shown again.
func (s *Store) Add(ctx context.Context, spec Spec, act auditlog.Act) (string, error) {
	spec.Name = text.Trim(spec.Name)
	if err := spec.check(); err != nil {
		return "", err
	}
	var key string
	err := s.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.APIKeyCreate, func() error {
			// No constraint makes names unique, so the lock keeps two runs from both finding the key missing.
			if err := tx.LockNamed(ctx, "api keys"); err != nil {
				return fmt.Errorf("lock the API keys: %w", err)
			}
			if err := checkSecretIsFree(ctx, tx, spec); err != nil {
				return err
			}
			if err := checkNameIsFree(ctx, tx, spec); err != nil {
				return err
			}
			key = cmp.Or(spec.Secret, secret.NewAPIKey())
			return insert(ctx, tx, key, spec, act)
		})
	})
	switch {
	case err != nil:
		return "", err
	case key == "":
		return "", problem.New(problem.Conflict,
			"This form has already made a key, which can't be shown again. If nobody has it, revoke it and make another.")
	}
	return key, nil
}

// checkSecretIsFree refuses a supplied secret that any key has had. A secret alone decides a request's app and scope,
// and a secret that was revoked may have leaked.
func checkSecretIsFree(ctx context.Context, tx *postgres.Tx, spec Spec) error {
	if spec.Secret == "" {
		return nil
	}
	row, err := tx.APIKeyEverByHash(ctx, storedHashes(spec.Secret))
	switch owner := Key(row); {
	case postgres.NoRows(err):
		return nil
	case err != nil:
		return fmt.Errorf("look up the API key: %w", err)
	case owner.RevokedAt != nil:
		return problem.New(problem.Conflict, "That secret was revoked, so it can't be used again. Supply a new one.")
	case owner.AppID != spec.App:
		return problem.New(problem.Conflict, "That secret belongs to a key of another app. Each key needs its own.")
	case owner.Name != spec.Name || !spec.IfMissing:
		return problem.New(problem.Conflict, "That secret already belongs to the key %s.", owner.Label())
	default:
		return compareScope(owner, spec)
	}
}

// checkNameIsFree refuses the name of an active key, if the key is to be added only if it is missing.
// It runs after checkSecretIsFree, so a key with that name cannot have the supplied secret.
func checkNameIsFree(ctx context.Context, tx *postgres.Tx, spec Spec) error {
	if !spec.IfMissing {
		return nil
	}
	rows, err := tx.APIKeysList(ctx, spec.App)
	if err != nil {
		return fmt.Errorf("list the API keys: %w", err)
	}
	// The newest key comes first. If several keys share the name during a rotation, it is the one that will stay.
	i := slices.IndexFunc(rows, func(row queries.APIKeysListRow) bool { return row.Name == spec.Name && row.RevokedAt == nil })
	switch {
	case i < 0:
		return nil
	case spec.Secret != "":
		return problem.New(problem.Conflict, "The key %s exists, but with another secret. "+
			"To replace it, create the new key without --if-missing, and then revoke the old key.", Key(rows[i]).Label())
	}
	return compareScope(Key(rows[i]), spec)
}

// compareScope returns ErrExists, unless the existing key has another scope than the one that was asked for.
func compareScope(existing Key, spec Spec) error {
	if existing.Scope != spec.Scope {
		return problem.New(problem.Conflict, "The key %s exists, but its scope is %s. A scope can't be changed: create another key.",
			existing.Label(), existing.Scope)
	}
	return ErrExists
}

func insert(ctx context.Context, tx *postgres.Tx, key string, spec Spec, act auditlog.Act) error {
	made := Key{ID: uuid.New(), Name: spec.Name, Ending: key[len(key)-endingLength:]}
	err := tx.APIKeyInsert(ctx, queries.APIKeyInsertParams{
		ID:      made.ID,
		AppID:   spec.App,
		Name:    made.Name,
		Scope:   spec.Scope,
		Ending:  made.Ending,
		KeyHash: secret.Digest(key),
	})
	if err != nil {
		return fmt.Errorf("insert the API key: %w", err)
	}
	return act.RecordIn(ctx, tx, spec.App, auditlog.APIKeyCreate, made.Label())
}
