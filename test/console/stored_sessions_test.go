package console

import (
	"crypto/sha256"
	"encoding/base64"
	"testing"
	"time"

	"github.com/alexedwards/scs/v2"

	. "counterfoil/test/bed"
)

func TestConsoleSessionsThatEarlierReleasesStoredStillWork(t *testing.T) {
	s := ParallelSite(t)
	id := s.DB.Rows("SELECT id::text FROM operators WHERE email = $1", ownerEmail)
	for token, values := range map[string]map[string]any{
		"0.1.0":             {"operator": id, "epoch": 1},
		"0.2.0-by-password": {"operator": id, "epoch": 1, "by_sso": false},
		"0.2.0-by-sso":      {"operator": id, "epoch": 1, "by_sso": true},
	} {
		deadline := time.Now().Add(time.Hour)
		hash := sha256.Sum256([]byte(token))
		s.DB.Exec("INSERT INTO sessions (token_hash, data, expires_at) VALUES ($1, $2, $3)",
			"counterfoil_admin "+base64.RawURLEncoding.EncodeToString(hash[:]), Must(scs.GobCodec{}.Encode(deadline, values))(t), deadline)

		s.Visitor("Cookie", "counterfoil_admin="+token).Open("/admin").Says(200, "Overview", ownerEmail)
	}
}
