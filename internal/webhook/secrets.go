package webhook

import (
	"context"
	"crypto/hmac"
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
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const (
	secretPrefix    = "whsec_"
	signingKeyBytes = 32
	// rotationOverlap is how long after a rotation events are still signed with the old secret, as well as with the new
	// secret.
	rotationOverlap = 24 * time.Hour
)

// SigningKey is what an endpoint's events are signed with. Receivers know it as a secret that begins with "whsec_".
type SigningKey []byte

// NewSigningKey returns a random signing key.
func NewSigningKey() SigningKey {
	signingKey := make(SigningKey, signingKeyBytes)
	rand.Read(signingKey)
	return signingKey
}

// ParseSecret returns the signing key of a supplied secret. It reads the secret as the receivers' libraries do: as base64, with or
// without the prefix. The bounds are those of the Standard Webhooks specification.
func ParseSecret(supplied string) (SigningKey, error) {
	const advice = `Make one with: echo "whsec_$(openssl rand -base64 32)"`
	encoded := strings.TrimPrefix(supplied, secretPrefix)
	signingKey, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(signingKey) < 24 || len(signingKey) > 64 {
		return nil, problem.New(problem.InvalidField, "A signing secret has 24 to 64 bytes in base64. %s", advice)
	}
	if !secret.LooksRandom(encoded) || !secret.LooksRandom(string(signingKey)) {
		return nil, problem.New(problem.InvalidField, "That signing secret is not random enough. %s", advice)
	}
	return signingKey, nil
}

// Secret returns the key in the form that a receiver is given.
func (k SigningKey) Secret() string { return secretPrefix + base64.StdEncoding.EncodeToString(k) }

// SignsWith reports whether signingKey is the newest key of the endpoint with this URL.
func (e *Endpoints) SignsWith(ctx context.Context, app ledger.AppID, url string, signingKey SigningKey) (bool, error) {
	endpoint, err := e.db.EndpointByURL(ctx, app, text.Trim(url))
	if postgres.NoRows(err) {
		return false, errNoEndpoint
	}
	if err != nil {
		return false, fmt.Errorf("find the endpoint: %w", err)
	}
	// A secret that no server key opens signs nothing.
	current, err := e.keys.Open(endpoint.SealedSecret)
	return err == nil && hmac.Equal(current, signingKey), nil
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
		if spelt := SigningKey(signingKey).Secret(); err == nil && slices.Contains(shown, spelt) {
			current = append(current, spelt)
		}
	}
	return current, nil
}

// Rotate gives an endpoint a random signing secret and returns it. The secret cannot be shown again later.
func (e *Endpoints) Rotate(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) (string, error) {
	return e.RotateTo(ctx, app, url, NewSigningKey(), act)
}

// RotateTo gives an endpoint this signing key, and returns its secret. Every replaced secret keeps signing events for its own
// rotationOverlap. So an operator who loses the new secret can rotate again without breaking a receiver that still uses the
// original secret.
func (e *Endpoints) RotateTo(ctx context.Context, app ledger.AppID, url string, signingKey SigningKey, act auditlog.Act) (string, error) {
	shown, sealed := signingKey.Secret(), e.keys.Seal(signingKey)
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
