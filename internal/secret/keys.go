// Package secret derives, encrypts and parses credentials. No credential is ever stored in a usable form.
package secret

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"counterfoil/queries"
)

// keySize is the length in bytes of a server key, and of the hash key.
const keySize = 32

// ErrNoKey says that a stored value was made under a server key that this node lacks.
var ErrNoKey = errors.New("COUNTERFOIL_SECRET_KEYS lacks a key that this database was used with: add it back, after the new one")

// ServerKeys are the keys in COUNTERFOIL_SECRET_KEYS, which the database never sees. The first is used
// for new secrets. The others are kept so that older secrets still work after a rotation.
type ServerKeys []serverKey

type serverKey struct {
	// id is stored with a token, to say which server key its link and code come from.
	id     string
	raw    []byte
	sealer cipher.AEAD
}

// NewServerKey returns a random server key, in the base64 form that ParseServerKeys reads.
func NewServerKey() string { return base64.StdEncoding.EncodeToString(random(keySize)) }

// ParseServerKeys reads base64 keys separated by commas.
func ParseServerKeys(list string) (ServerKeys, error) {
	var keys ServerKeys
	for i, encoded := range strings.Split(list, ",") {
		raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil || len(raw) != keySize {
			return nil, fmt.Errorf("key %d is not 32 bytes in base64: make one with openssl rand -base64 32", i+1)
		}
		key, err := expandServerKey(raw)
		if err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// expandServerKey derives a server key's id and its cipher.
func expandServerKey(raw []byte) (serverKey, error) {
	block, err := aes.NewCipher(mac(raw, forSealing))
	if err != nil {
		return serverKey{}, fmt.Errorf("set up AES: %w", err)
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return serverKey{}, fmt.Errorf("set up GCM: %w", err)
	}
	id := hex.EncodeToString(mac(raw, forKeyID)[:4])
	return serverKey{id: id, raw: raw, sealer: sealer}, nil
}

// CurrentID returns the id of the server key that new tokens use.
func (keys ServerKeys) CurrentID() string { return keys[0].id }

// Has reports whether this node has the server key with this id.
func (keys ServerKeys) Has(keyID string) bool {
	_, found := keys.find(keyID)
	return found
}

func (keys ServerKeys) find(keyID string) (serverKey, bool) {
	for _, key := range keys {
		if key.id == keyID {
			return key, true
		}
	}
	return serverKey{}, false
}

// Seal encrypts a value under the first server key.
func (keys ServerKeys) Seal(plain []byte) []byte { return keys[0].sealer.Seal(nil, nil, plain, nil) }

// Open decrypts a value that was sealed under any of the server keys.
func (keys ServerKeys) Open(sealed []byte) ([]byte, error) {
	for _, key := range keys {
		if plain, err := key.sealer.Open(nil, nil, sealed, nil); err == nil {
			return plain, nil
		}
	}
	return nil, ErrNoKey
}

// Digest returns the SHA-256 hash under which a random credential is stored and looked up. Such a credential has too many
// bits to guess, so the hash needs no key.
func Digest(credential string) []byte {
	sum := sha256.Sum256([]byte(credential))
	return sum[:]
}

// mac returns the HMAC-SHA256 of a purpose and some parts. It puts the length before each, so that
// ("ab", "c") and ("a", "bc") differ.
func mac(key []byte, use purpose, parts ...string) []byte {
	var message []byte
	for _, part := range append([]string{string(use)}, parts...) {
		message = binary.AppendUvarint(message, uint64(len(part)))
		message = append(message, part...)
	}
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}

func random(size int) []byte {
	b := make([]byte, size)
	rand.Read(b) // never returns an error
	return b
}

// Keyring is the server keys and the database's permanent hash key. The hash key never changes,
// so fingerprints and look-up hashes outlive a rotation of the server keys.
type Keyring struct {
	ServerKeys
	hashKey []byte
}

// Load reads and decrypts the database's hash key, creating it on first use, and returns the keyring. It also re-encrypts
// the hash key under the first server key, so that the older server keys can be removed.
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
