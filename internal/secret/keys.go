// Package secret derives, seals and parses credentials. None is ever stored in a usable form.
package secret

import (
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
)

const keySize = 32

// ErrNoKey says that a stored value was made under a server key that this node lacks.
var ErrNoKey = errors.New("COUNTERFOIL_SECRET_KEYS lacks a key that this database was used with: add it back, after the new one")

// ServerKeys are the server keys, which the database never sees. The first is for new secrets.
type ServerKeys []key

type key struct {
	id     string
	raw    []byte
	sealer cipher.AEAD
}

// NewServerKey returns a fresh server key, as ParseServerKeys reads it.
func NewServerKey() string { return base64.StdEncoding.EncodeToString(random(keySize)) }

// ParseServerKeys reads base64 keys separated by commas.
func ParseServerKeys(list string) (ServerKeys, error) {
	var keys ServerKeys
	for i, encoded := range strings.Split(list, ",") {
		raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil || len(raw) != keySize {
			return nil, fmt.Errorf("key %d is not 32 bytes in base64: make one with openssl rand -base64 32", i+1)
		}
		block, err := aes.NewCipher(mac(raw, forSealing))
		if err != nil {
			return nil, err
		}
		sealer, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key{id: hex.EncodeToString(mac(raw, forKeyID)[:4]), raw: raw, sealer: sealer})
	}
	return keys, nil
}

// Seal encrypts a value under the first key.
func (keys ServerKeys) Seal(plain []byte) []byte { return keys[0].sealer.Seal(nil, nil, plain, nil) }

// Open decrypts a value that was sealed under any of the keys.
func (keys ServerKeys) Open(sealed []byte) ([]byte, error) {
	for _, key := range keys {
		if plain, err := key.sealer.Open(nil, nil, sealed, nil); err == nil {
			return plain, nil
		}
	}
	return nil, ErrNoKey
}

// Digest is how a random credential is stored and looked up. It has too many bits to guess, so the
// hash needs no key.
func Digest(credential string) []byte {
	sum := sha256.Sum256([]byte(credential))
	return sum[:]
}

// mac prefixes each part with its length, so that ("ab", "c") and ("a", "bc") differ.
func mac(key []byte, use purpose, parts ...string) []byte {
	var message []byte
	for _, part := range append([]string{string(use)}, parts...) {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}

func random(size int) []byte {
	b := make([]byte, size)
	rand.Read(b)
	return b
}
