package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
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
	// rotationOverlap is how long after a rotation events are still signed with the old secret, as well as with the new
	// secret.
	rotationOverlap = 24 * time.Hour
)

// newSecret generates a signing secret. It returns the string to show to the operator, which begins with "whsec_", and the
// encrypted key to store.
func (e *Endpoints) newSecret() (shown string, sealed []byte) {
	signingKey := make([]byte, signingKeyBytes)
	rand.Read(signingKey)
	return spellSecret(signingKey), e.keys.Seal(signingKey)
}

func spellSecret(signingKey []byte) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(signingKey)
}

// CurrentSecrets returns those of the shown secrets that are still the newest secret of one of the app's endpoints.
func (e *Endpoints) CurrentSecrets(ctx context.Context, app ledger.AppID, shown []string) ([]string, error) {
	if len(shown) == 0 {
		return nil, nil
	}
	rows, err := e.db.EndpointsList(ctx, app)
	if err != nil {
		return nil, fmt.Errorf("list the webhook endpoints: %w", err)
	}
	var current []string
	for _, row := range rows {
		// A secret that no server key opens signs nothing, so it is not current.
		signingKey, err := e.keys.Open(row.SealedSecret)
		if err == nil && slices.Contains(shown, spellSecret(signingKey)) {
			current = append(current, spellSecret(signingKey))
		}
	}
	return current, nil
}

// Rotate gives an endpoint a new signing secret and returns it. The secret cannot be shown again later. Every replaced
// secret keeps signing events for its own rotationOverlap. So an operator who loses the new secret can rotate again without
// breaking a receiver that still uses the original secret.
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

// Reseal re-encrypts every signing secret and every encrypted event under the first server key, so that the older server
// keys can be removed.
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
	// Earlier releases stored every event unencrypted, so some user.erased events may still need to be encrypted.
	return SealErasedAddresses(ctx, e.db.Queries, e.keys)
}

// A user.erased event is stored until it is delivered, which may be days after the person was erased. If the app's user_id
// is an email address, the stored body is encrypted, so that no database dump or console page shows the address.

// sealedBody is the JSON that is stored instead of an event's body when the body is encrypted.
type sealedBody struct {
	Sealed []byte `json:"sealed"`
}

// sealedPart returns the ciphertext in a stored body, or nil if the body is not encrypted.
func sealedPart(stored string) []byte {
	var body sealedBody
	if err := json.Unmarshal([]byte(stored), &body); err != nil {
		return nil
	}
	return body.Sealed
}

// IsSealed reports whether a stored body is encrypted.
func IsSealed(stored string) bool { return sealedPart(stored) != nil }

// openBody returns a stored body as it should be sent, decrypting it if it is encrypted.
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

// SealErasedAddresses encrypts the undelivered user.erased events whose stored body contains an email address.
func SealErasedAddresses(ctx context.Context, q *queries.Queries, keys secret.ServerKeys) error {
	return sealErasures(ctx, q, keys, "%@%")
}

// resealErasures re-encrypts the encrypted user.erased events under the first server key.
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
