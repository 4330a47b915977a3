package api

import (
	"testing"

	"counterfoil/internal/problem"
)

func FuzzBody(f *testing.F) {
	for _, seed := range []string{`{"user_id":42,"email":"a@example.com"}`, `{"user_id":[1]}`, "\xff\xfe{\x00}\x00", `[[[`, `{} x`, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		_, err := decode[createBody](raw)
		if code := problem.CodeOf(err); err != nil && code != problem.InvalidBody && code != problem.InvalidUserID {
			t.Fatalf("%q gave a fault: %v", raw, err)
		}
	})
}
