package secret

import (
	"context"
	"fmt"

	"counterfoil/queries"
)

// Keyring is the server keys and the database's permanent hash key. The hash key never changes,
// so fingerprints and look-up hashes outlive a rotation of the server keys.
type Keyring struct {
	ServerKeys
	hashKey []byte
}

// Load opens the hash key, making it on first use, and seals it again under the first server key.
func Load(ctx context.Context, q *queries.Queries, keys ServerKeys) (*Keyring, error) {
	sealed, err := q.HashKeyEnsure(ctx, keys.Seal(random(keySize)))
	if err != nil {
		return nil, fmt.Errorf("read the hash key: %w", err)
	}
	hashKey, err := keys.Open(sealed)
	if err != nil {
		return nil, err
	}
	if err := q.HashKeyReseal(ctx, keys.Seal(hashKey)); err != nil {
		return nil, fmt.Errorf("seal the hash key again: %w", err)
	}
	return &Keyring{ServerKeys: keys, hashKey: hashKey}, nil
}
