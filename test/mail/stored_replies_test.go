package mail

import (
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestUpgradeHidesTheLinksInStoredReplies(t *testing.T) {
	t.Parallel()
	const token = "gxat6hxieohrqoex64dizh7m7xvbg7ub"
	const mailTo = "(SELECT e.id FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.address = 'pending@example.com')"
	const unquoted = "550 5.1.1 <ana1985@example.com>: Recipient address rejected 550 5.1.1 by RESOLVER.ADR.RecipientNotFound, queued as 4F123456B1"
	replies := map[string]string{
		"550 /" + strings.ToUpper(token) + " 123456":                              "550 /hidden ••••••",
		"550 /" + escapeEach("%%%02X", token) + " is spam":                        "550 /hidden is spam",
		"550 /" + escapeEach("&#%d;", token):                                      "550 /hidden",
		"550 /" + token[:11] + " 5.7.1 " + token[11:22] + "= " + token[22:] + ".": "550 /hidden.",
		"550 /" + token[:24] + " " + token[24:]:                                   "550 /hidden " + token[24:],
		unquoted:                                                                  unquoted,
	}
	db := DatabaseFromDump(t, Root()+"/test/compat/testdata/0.2.0/dump.sql")
	for stored := range replies {
		// The relay's column holds a copy, by which the row is found afterwards.
		db.Exec("INSERT INTO delivery_attempts (outbox_event_id, created_at, stage, trouble, reply, relay) VALUES ("+mailTo+", now(), 'data', 'rejected', $1, $1)", stored)
	}
	db.Exec("INSERT INTO delivery_reports VALUES ("+mailTo+", 'soft_bounce', 'report', $1, now())", "Seen: /"+strings.ToUpper(token))

	Plan(t, db).Command("migrate")

	for stored, want := range replies {
		db.Expect(want, "SELECT reply FROM delivery_attempts WHERE relay = $1", stored)
	}
	db.Expect("Seen: /hidden", "SELECT detail FROM delivery_reports WHERE kind = 'soft_bounce'")
}
