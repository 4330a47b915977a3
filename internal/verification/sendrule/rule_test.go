package sendrule

import (
	"testing"
	"time"

	"counterfoil/internal/settings"
)

func TestFirstReasonWinsAndRetryClearsEveryLimit(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }
	s, err := settings.Defaults().With(settings.Values{"mails_per_hour": "2", "mails_per_day": "3", "mails_per_client_hour": "1"})
	if err != nil {
		t.Fatal(err)
	}
	due := Verdict{WindowStart: now, RetryAt: now}
	for name, c := range map[string]struct {
		facts Facts
		want  Verdict
	}{
		"nothing before": {Facts{}, due},
		"proof before a block": {
			Facts{VerifiedAt: at(-9), BlockedAt: at(-5)},
			Verdict{Reason: "already_verified", WindowStart: at(-9)},
		},
		"a complaint": {
			Facts{BlockedAt: at(-5), LastMail: PastMail{At: at(-6)}, Override: true},
			Verdict{Reason: "blocked", WindowStart: at(-5)},
		},
		"a block that ended": {Facts{BlockedAt: at(-5), BlockedUntil: now}, due},
		"the last second": {
			Facts{LastMail: PastMail{At: at(-59)}},
			Verdict{Reason: "cooldown", WindowStart: at(-59), RetryAt: at(1)},
		},
		"the cooldown's end": {Facts{LastMail: PastMail{At: at(-60)}}, due},
		"a cooldown in an hour": {
			Facts{LastMail: PastMail{At: at(-10)}, MailboxMails: []time.Time{at(-10), at(-600)}},
			Verdict{Reason: "cooldown", WindowStart: at(-10), RetryAt: at(3000)},
		},
		"the day": {
			Facts{MailboxMails: []time.Time{at(-4000), at(-5000), at(-86000)}},
			Verdict{Reason: "mailbox_limit", WindowStart: at(-86000), RetryAt: at(400)},
		},
		"the client": {
			Facts{ClientMails: []time.Time{at(-100)}},
			Verdict{Reason: "client_limit", WindowStart: at(-100), RetryAt: at(3500)},
		},
		"an override": {
			Facts{LastMail: PastMail{At: at(-10)}, Override: true},
			Verdict{WindowStart: now, RetryAt: now, Overridden: true},
		},
		"a needless override": {Facts{Override: true}, due},
		"an override's budget": {
			Facts{LastMail: PastMail{At: at(-10)}, MailboxMails: []time.Time{at(-10), at(-600)}, Override: true},
			Verdict{Reason: "mailbox_limit", WindowStart: at(-600), RetryAt: at(3000)},
		},
	} {
		c.facts.Now = now
		if got := Decide(c.facts, s); got != c.want {
			t.Errorf("%s: got %+v; want %+v", name, got, c.want)
		}
	}
}
