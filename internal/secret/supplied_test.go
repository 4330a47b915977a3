package secret

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestShortestRandomSecretsLookRandom(t *testing.T) {
	source, raw := rand.NewChaCha8([32]byte{}), make([]byte, 24)
	for range 2000 {
		_, _ = source.Read(raw)
		for _, value := range []string{string(raw), hex.EncodeToString(raw[:16]), base64.StdEncoding.EncodeToString(raw)} {
			if !LooksRandom(value) {
				t.Fatalf("%q was refused", value)
			}
		}
	}
}

func TestPatternsAndPlaceholdersDoNotLookRandom(t *testing.T) {
	for _, value := range []string{
		"",
		strings.Repeat("x", 64),
		strings.Repeat("hunter22", 8),
		strings.Repeat("0123456789abcdef", 4),
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
		"00000000-0000-0000-0000-000000000000",
		"CHANGE_ME_before_going_to_production",
		"my-very-long-and-super-secret-api-key",
	} {
		if LooksRandom(value) {
			t.Errorf("%q was accepted", value)
		}
	}
}
