package bed

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// longHistory is what anyone can add to a person's records without reading their mail, or with one old link.
const longHistory = `
SET LOCAL session_replication_role = replica; -- the rows agree by construction, and checking is most of the time

CREATE TEMP TABLE own ON COMMIT DROP AS SELECT * FROM verifications WHERE id = ':id';

CREATE TEMP TABLE press ON COMMIT DROP AS
SELECT md5(':salt' || kind || n)::uuid AS id, kind, own.user_id, own.app_id, own.created_at + n * interval '1 microsecond' AS at,
    CASE kind WHEN 'signup' THEN md5(':salt' || n)::uuid ELSE own.id END AS verification_id
FROM own, generate_series(1, :each) n, unnest('{page,signup}'::entry_point[]) kind;

INSERT INTO verifications (id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, state, created_at, app_id)
SELECT verification_id, own.user_id, email, address, address_hash, mailbox_hash, '', '', '', at, own.app_id FROM press, own WHERE kind = 'signup';

INSERT INTO verification_commands
SELECT id, user_id, id::text, uuid_send(id), 'completed',
    rpad(json_build_object('command_id', id, 'decision', 'suppressed')::text, 500), 202, id, at, app_id FROM press;

INSERT INTO verification_resend_receipts
SELECT id, user_id, id::text, verification_id, kind, 'suppressed', 'cooldown', false, at, at + interval '1 min', NULL, NULL, NULL, 1, at FROM press;

INSERT INTO command_replays SELECT id, md5(':salt' || 'page1')::uuid, false, at FROM press WHERE kind = 'page';

INSERT INTO token_uses SELECT id, verification_id, 1, 'visit', 'live', NULL, at FROM press WHERE kind = 'page';

ANALYZE`

// AddHistory gives the person of a mailed verification that many each of suppressed resends, suppressed
// signups from other browsers, retries of one request, and visits to the link.
func (db *Database) AddHistory(verificationID string, each int) {
	db.t.Helper()
	db.Exec(strings.NewReplacer(":id", verificationID, ":each", strconv.Itoa(each), ":salt", rand.Text()).Replace(longHistory))
}
