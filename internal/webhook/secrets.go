package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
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
