package verification

import (
	"testing"
	"time"

	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestFirstReasonWinsAndRetryClearsEveryLimit(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }
	s := Must(settings.Parse(settings.Values{"mails_per_hour": "2", "mails_per_day": "3", "mails_per_client_hour": "1"}))(t)
	for name, c := range map[string]struct {
		facts Facts
		want  Verdict
	}{
		"nothing before":        {Facts{}, Verdict{"", now, now, false}},
		"proof before a block":  {Facts{VerifiedAt: at(-9), BlockedAt: at(-5)}, Verdict{Reason: "already_verified", Bucket: at(-9)}},
		"a complaint":           {Facts{BlockedAt: at(-5), LastMailAt: at(-6), Override: true}, Verdict{Reason: "blocked", Bucket: at(-5)}},
		"a block that ended":    {Facts{BlockedAt: at(-5), BlockedUntil: now}, Verdict{"", now, now, false}},
		"the last second":       {Facts{LastMailAt: at(-59)}, Verdict{"cooldown", at(-59), at(1), false}},
		"the cooldown's end":    {Facts{LastMailAt: at(-60)}, Verdict{"", now, now, false}},
		"a cooldown in an hour": {Facts{LastMailAt: at(-10), MailboxMails: []time.Time{at(-10), at(-600)}}, Verdict{"cooldown", at(-10), at(3000), false}},
		"the day":               {Facts{MailboxMails: []time.Time{at(-4000), at(-5000), at(-86000)}}, Verdict{"mailbox_limit", at(-86000), at(400), false}},
		"the client":            {Facts{ClientMails: []time.Time{at(-100)}}, Verdict{"client_limit", at(-100), at(3500), false}},
		"an override":           {Facts{LastMailAt: at(-10), Override: true}, Verdict{"", now, now, true}},
		"a needless override":   {Facts{Override: true}, Verdict{"", now, now, false}},
		"an override's budget":  {Facts{LastMailAt: at(-10), MailboxMails: []time.Time{at(-10), at(-600)}, Override: true}, Verdict{"mailbox_limit", at(-600), at(3000), false}},
	} {
		c.facts.Now = now
		Equal(t, name, Decide(c.facts, s), c.want)
	}
}
