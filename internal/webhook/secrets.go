package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

const (
	signingKeyBytes = 32
	// rotationOverlap is how long events still carry the signature of a secret that was replaced.
	rotationOverlap = 24 * time.Hour
)

// newSecret returns a signing secret as its owner is shown it, and as it is stored.
func (e *Endpoints) newSecret() (shown string, sealed []byte) {
	signingKey := make([]byte, signingKeyBytes)
	rand.Read(signingKey)
	return "whsec_" + base64.StdEncoding.EncodeToString(signingKey), e.keys.Seal(signingKey)
}

// Rotate returns an endpoint's new signing secret, which is not shown again. Each replaced secret has an overlap of
// its own, so rotating again after losing the new secret does not lock out a receiver that still has the first.
func (e *Endpoints) Rotate(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) (string, error) {
	shown, sealed := e.newSecret()
	err := e.change(ctx, app, url, act, auditlog.RotateWebhookSecret, func(tx *postgres.Tx, endpoint queries.WebhookEndpoint) error {
		err := tx.EndpointRotateSecret(ctx, queries.EndpointRotateSecretParams{ID: endpoint.ID, SealedSecret: sealed, Overlap: rotationOverlap})
		if err != nil {
			return fmt.Errorf("replace the endpoint's secret: %w", err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return shown, nil
}

// signatures returns the value of the header webhook-signature, which has one signature for each secret.
func signatures(keys secret.ServerKeys, sealedSecrets [][]byte, message uuid.UUID, at time.Time, body []byte) (string, error) {
	var all []string
	for _, sealed := range sealedSecrets {
		signingKey, err := keys.Open(sealed)
		if err != nil {
			return "", fmt.Errorf("open the signing secret: %w", err)
		}
		signer, err := standardwebhooks.NewWebhookRaw(signingKey)
		if err != nil {
			return "", fmt.Errorf("read the signing secret: %w", err)
		}
		signature, err := signer.Sign(message.String(), at, body)
		if err != nil {
			return "", fmt.Errorf("sign the message: %w", err)
		}
		all = append(all, signature)
	}
	return strings.Join(all, " "), nil
}

// Reseal encrypts every signing secret and every encrypted event under the first server key, so that older keys can go.
func (e *Endpoints) Reseal(ctx context.Context) error {
	stored, err := e.db.WebhookSecretsInUse(ctx)
	if err != nil {
		return fmt.Errorf("list the webhooks' signing secrets: %w", err)
	}
	for _, sealed := range stored {
		signingKey, err := e.keys.Open(sealed)
		if err != nil {
			return fmt.Errorf("open a webhook's signing secret: %w", err)
		}
		if err := e.db.WebhookSecretReseal(ctx, e.keys.Seal(signingKey), sealed); err != nil {
			return fmt.Errorf("store a webhook's signing secret: %w", err)
		}
	}
	if err := resealErasures(ctx, e.db.Queries, e.keys); err != nil {
		return err
	}
	// Earlier releases stored every event in the clear.
	return SealErasedAddresses(ctx, e.db.Queries, e.keys)
}

// The event user.erased outlives its person until it is delivered, which may take days. If the app's user_id is
// an email address, the event's body is encrypted meanwhile, so that no dump or console page has the address.

// sealedBody is what is stored in the place of such a body.
type sealedBody struct {
	Sealed []byte `json:"sealed"`
}

// sealedPart returns nil for a stored body that is not encrypted.
func sealedPart(stored string) []byte {
	var body sealedBody
	if err := json.Unmarshal([]byte(stored), &body); err != nil {
		return nil
	}
	return body.Sealed
}

// IsSealed reports whether a stored body is encrypted.
func IsSealed(stored string) bool { return sealedPart(stored) != nil }

// openBody returns the body to send for a stored body.
func openBody(keys secret.ServerKeys, stored string) ([]byte, error) {
	sealed := sealedPart(stored)
	if sealed == nil {
		return []byte(stored), nil
	}
	body, err := keys.Open(sealed)
	if err != nil {
		return nil, fmt.Errorf("open the event's body: %w", err)
	}
	return body, nil
}

// SealErasedAddresses encrypts the undelivered user.erased events that have an address in the clear.
func SealErasedAddresses(ctx context.Context, q *queries.Queries, keys secret.ServerKeys) error {
	return sealErasures(ctx, q, keys, "%@%")
}

// resealErasures moves the encrypted events to the first server key.
func resealErasures(ctx context.Context, q *queries.Queries, keys secret.ServerKeys) error {
	return sealErasures(ctx, q, keys, `{"sealed":%`)
}

// sealErasures encrypts, under the first server key, the undelivered user.erased events whose stored body matches a LIKE pattern.
func sealErasures(ctx context.Context, q *queries.Queries, keys secret.ServerKeys, pattern string) error {
	messages, err := q.WebhookErasuresLike(ctx, pattern)
	if err != nil {
		return fmt.Errorf("read the undelivered erasure events: %w", err)
	}
	for _, message := range messages {
		body, err := openBody(keys, message.Body)
		if err != nil {
			return err
		}
		sealed, err := json.Marshal(sealedBody{Sealed: keys.Seal(body)})
		if err != nil {
			return fmt.Errorf("encode an encrypted event: %w", err)
		}
		if err := q.WebhookReplaceBody(ctx, string(sealed), message.ID); err != nil {
			return fmt.Errorf("store an encrypted event: %w", err)
		}
	}
	return nil
}
