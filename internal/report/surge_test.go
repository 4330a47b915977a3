package report_test

import (
	"cmp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// traffic describes verifications of the default app that began at even intervals, each with one mail.
type traffic struct {
	count int
	// The first began this long ago, and the rest followed within span.
	age, span time.Duration
	// One in every verifiesEvery is verified. Zero means that none is.
	verifiesEvery int
	// One in every leavesEvery mails was tried, after waiting for delay, and the others are queued. Zero means that all were tried.
	leavesEvery int
	delay       time.Duration
	// class and state are those of the mails that were tried. They default to hosted and accepted.
	class, state string
}

// add writes only the rows that the rule reads, with foreign keys and triggers off.
func (tr traffic) add(db *Database) {
	db.Exec(`
		WITH quiet AS (SELECT set_config('session_replication_role', 'replica', true)), made AS MATERIALIZED (
			SELECT gen_random_uuid() AS id, at, $4::integer > 0 AND n % greatest($4, 1) = 0 AS verified, n % $5::integer = 0 AS tried,
				(lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(random()::text), 20))::uuid AS mail
			FROM quiet, generate_series(1, $1::integer) n, LATERAL (SELECT now() - $2::interval + $3::interval * n / $1 AS at) t
		), begun AS (
			INSERT INTO verifications (
				id, app_id, user_id, email, address, address_hash, mailbox_hash, locale, return_url, state, created_at, status, method, verified_at
			)
			SELECT id, 1, id, 'a@example.com', 'a@example.com', '', '', '', '', '', at, (CASE WHEN verified THEN 'verified' ELSE 'pending' END)::status,
				CASE WHEN verified THEN 'link'::method END, CASE WHEN verified THEN at END FROM made
		), mailed AS (
			INSERT INTO outbox_events (id, command_id, verification_id, token_version, message_id, locale, settings_version, created_at, class, state, settled_at)
			SELECT mail, id, id, 1, id, '', 1, at, $7::mail_class, CASE WHEN tried THEN $8::delivery ELSE 'queued' END,
				CASE WHEN tried THEN at + $6::interval END FROM made
		)
		INSERT INTO delivery_attempts (outbox_event_id, created_at, stage, reply) SELECT mail, at, '', '' FROM made WHERE tried`,
		tr.count, tr.age, tr.span, tr.verifiesEvery, max(tr.leavesEvery, 1), tr.delay, cmp.Or(tr.class, "hosted"), cmp.Or(tr.state, "accepted"))
}

func TestOnlyManyMailedSignupsThatDoNotVerifyAreASurge(t *testing.T) {
	t.Parallel()
	const minute = time.Minute
	flood := traffic{count: 200, age: 9 * minute, span: 9 * minute}
	in := newInstallation(t)
	for _, c := range []struct {
		name    string
		traffic []traffic
		isSurge bool
	}{
		{"no signups", nil, false},
		{"a flood", []traffic{flood}, true},
		{"a burst of a few seconds", []traffic{{count: 300, age: 6 * minute, span: 5 * time.Second}}, true},
		{"a flood that bounces", []traffic{{count: 50, age: 7 * minute, state: "bounced"}}, true},
		{"a flood beside real people", []traffic{flood, {count: 30, age: 14 * minute, span: 14 * minute, verifiesEvery: 1}}, true},
		{"a flood beside API users who verify", []traffic{flood, {count: 400, age: 9 * minute, span: 9 * minute, verifiesEvery: 1, class: "normal"}}, true},
		{"a flood that outruns the relay", []traffic{{count: 2000, age: 8 * minute, span: minute, leavesEvery: 40}}, true},
		{"a launch in which half verify", []traffic{{count: 400, age: 14 * minute, span: 14 * minute, verifiesEvery: 2}}, false},
		{"signups too young to have verified", []traffic{{count: 200, age: 4 * minute, span: 4 * minute}}, false},
		{"mail that left too recently", []traffic{{count: 200, age: 6 * minute, delay: 110 * time.Second}}, false},
		{"API traffic", []traffic{{count: 100, age: 7 * minute, class: "normal"}, {count: 100, age: 9 * minute, class: "awaited"}}, false},
		{"too few signups", []traffic{{count: 39, age: 7 * minute}}, false},
		{"mail that the relay has not taken", []traffic{{count: 200, age: 9 * minute, leavesEvery: 1000}}, false},
		{"mail that the relay refused", []traffic{{count: 200, age: 9 * minute, state: "failed"}}, false},
		{"mail that left after an outage", []traffic{{count: 200, age: 14 * minute, delay: 8 * minute}}, false},
		{"a flood that has ended", []traffic{{count: 200, age: 30 * minute, span: 13 * minute}}, false},
	} {
		in.db.Exec("DELETE FROM verifications")
		for _, tr := range c.traffic {
			tr.add(in.db)
		}
		Equal(t, c.name, Must(in.reader.RecentSignups(t.Context()))(t)[0].IsSurge(), c.isSurge)
		in.db.Exec("DELETE FROM outbox_events")
	}
}
