package webhook

// The event user.erased outlives its person until it is delivered, which may take days. If the app's user_id is
// an email address, the event's body is encrypted meanwhile, so that no dump or console page has the address.

import (
	"context"
	"encoding/json"
	"fmt"

	"counterfoil/internal/secret"
	"counterfoil/queries"
)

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
