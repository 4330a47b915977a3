package verification_test

import (
	"testing"
	"time"

	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

func TestFirstReasonWinsAndRetryClearsEveryLimit(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }
	s := Must(settings.Parse(settings.Values{"mails_per_hour": "2", "mails_per_day": "3", "mails_per_client_hour": "1"}))(t)
	due := verification.Verdict{Bucket: now, RetryAt: now}
	for name, c := range map[string]struct {
		facts verification.Facts
		want  verification.Verdict
	}{
		"nothing before":        {verification.Facts{}, due},
		"proof before a block":  {verification.Facts{VerifiedAt: at(-9), BlockedAt: at(-5)}, verification.Verdict{Reason: "already_verified", Bucket: at(-9)}},
		"a complaint":           {verification.Facts{BlockedAt: at(-5), LastMailAt: at(-6), Override: true}, verification.Verdict{Reason: "blocked", Bucket: at(-5)}},
		"a block that ended":    {verification.Facts{BlockedAt: at(-5), BlockedUntil: now}, due},
		"the last second":       {verification.Facts{LastMailAt: at(-59)}, verification.Verdict{Reason: "cooldown", Bucket: at(-59), RetryAt: at(1)}},
		"the cooldown's end":    {verification.Facts{LastMailAt: at(-60)}, due},
		"a cooldown in an hour": {verification.Facts{LastMailAt: at(-10), MailboxMails: []time.Time{at(-10), at(-600)}}, verification.Verdict{Reason: "cooldown", Bucket: at(-10), RetryAt: at(3000)}},
		"the day":               {verification.Facts{MailboxMails: []time.Time{at(-4000), at(-5000), at(-86000)}}, verification.Verdict{Reason: "mailbox_limit", Bucket: at(-86000), RetryAt: at(400)}},
		"the client":            {verification.Facts{ClientMails: []time.Time{at(-100)}}, verification.Verdict{Reason: "client_limit", Bucket: at(-100), RetryAt: at(3500)}},
		"an override":           {verification.Facts{LastMailAt: at(-10), Override: true}, verification.Verdict{Bucket: now, RetryAt: now, Overridden: true}},
		"a needless override":   {verification.Facts{Override: true}, due},
		"an override's budget":  {verification.Facts{LastMailAt: at(-10), MailboxMails: []time.Time{at(-10), at(-600)}, Override: true}, verification.Verdict{Reason: "mailbox_limit", Bucket: at(-600), RetryAt: at(3000)}},
	} {
		c.facts.Now = now
		Equal(t, name, verification.Decide(c.facts, s), c.want)
	}
}
