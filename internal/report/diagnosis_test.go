package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
)

var start = time.Date(2030, 3, 4, 13, 2, 0, 0, time.UTC)

func after(seconds int) *time.Time { return new(start.Add(time.Duration(seconds) * time.Second)) }

// oneMail is a person whose first mail the relay took at 14:02, their time.
func oneMail() *History {
	id := uuid.New()
	return &History{
		Now: *after(30), Question: Question{Zone: time.FixedZone("CET", 3600)}, Settings: map[int]*settings.Settings{0: settings.Defaults()},
		InForce: settings.Defaults(), Sends: []PastSend{{Ordinal: 1, CreatedAt: start}},
		Verifications: []ledger.Verification{{
			ID: id, Email: "ana@example.com", Address: "ana@example.com", Status: "pending", CreatedAt: start, Purpose: "verify", Methods: "both",
		}},
		Requests: []Request{{Receipt: ledger.Receipt{VerificationID: id, CreatedAt: start}}},
		Tokens:   []ledger.Token{{VerificationID: id, Version: 1, ExpiresAt: *after(86400), CodeExpiresAt: *after(900)}},
		Mails:    []ledger.Mail{{VerificationID: id, TokenVersion: 1, State: "accepted", CreatedAt: start, SettledAt: after(1)}},
	}
}

func pressed(reason ledger.Reason, retryAfter int) func(*History) {
	return func(f *History) {
		press := ledger.Receipt{VerificationID: f.Verifications[0].ID, Reason: &reason, CooldownBucket: start, RetryAt: after(retryAfter), CreatedAt: *after(12)}
		f.Requests = append([]Request{{Receipt: press}}, f.Requests...)
	}
}

func mailIs(state ledger.MailState, trouble ledger.FailureReason) func(*History) {
	return func(f *History) {
		if f.Mails[0].State = state; trouble != "" {
			f.Mails[0].FailureReason = &trouble
		}
	}
}

func bouncedFor(cause ledger.Cause) func(*History) {
	return func(f *History) {
		mailIs("bounced", "soft_bounce")(f)
		f.Mails[0].Cause = &cause
	}
}

func used(kind ledger.UseKind, outcome ledger.Outcome) func(*History) {
	return func(f *History) {
		f.Uses = []ledger.TokenUse{{VerificationID: f.Verifications[0].ID, TokenVersion: 1, Kind: kind, Outcome: outcome, CreatedAt: *after(20)}}
	}
}

func provenBy(method ledger.Method) func(*History) {
	return func(f *History) {
		v := &f.Verifications[0]
		v.Status, v.Method, v.VerifiedAt = "verified", &method, after(70)
	}
}

func refusedWith(words string) func(*History) {
	return func(f *History) {
		bouncedFor(ledger.CauseTheirPolicy)(f)
		f.Reports = []ledger.DeliveryReport{{Cause: f.Mails[0].Cause, Detail: words}}
	}
}

func cancelledBy(cause ledger.CancelCause) func(*History) {
	return func(f *History) {
		v := &f.Verifications[0]
		v.Status, v.CancelCause, v.CancelledAt = "cancelled", &cause, after(20)
	}
}

func both(first, second func(*History)) func(*History) {
	return func(f *History) {
		first(f)
		second(f)
	}
}

// TestDiagnosisNamesTheCauseOfRandomHistoriesAndItsAdviceWorks has the usual situations. These are their words, and the rare ones.
func TestEachSituationHasItsWords(t *testing.T) {
	noMail := func(f *History) { f.Requests, f.Mails, f.Tokens = nil, nil, nil }
	closedSignup := func(f *History) {
		f.User.Origin = ledger.OriginHosted
		f.InForce, _ = f.InForce.With(settings.Values{"public_signup": "false"})
	}
	for _, c := range []struct {
		change               func(*History)
		cause                Finding
		summary, next, reply string
	}{
		{func(*History) {}, "sent", "The relay took the first mail at 14:02. All times are UTC+1.", "look in spam", "at 14:02 UTC+1 on 4 March"},
		{pressed("cooldown", 60), "cooldown", "Their second request, at 14:02, came 12 s into a 60 s cooldown", "Wait until 14:03", "until 14:03"},
		{pressed("cooldown", 3600), "cooldown", "12 s into a 60 s cooldown", "cooldown overridden", "still works"},
		{both(pressed("mailbox_limit", 3600), func(f *History) {
			f.Now, f.Sends = *after(100), slices.Repeat(f.Sends, 5)
		}), "mailbox_limit", "mailbox's budget spent (5 mails an hour, 10 a day)", "No mail follows", "that limit"},
		{pressed("client_limit", 3601), "client_limit", "network that had spent its budget (30 mails an hour)", "Wait until 15:03", "until 15:03"},
		{both(pressed("cooldown", 3600), func(f *History) {
			f.Now, f.Sends = *after(100), slices.Repeat(f.Sends, 5)
		}), "mailbox_limit", "budget is now spent", "Wait until 15:02", "still works"},
		{both(pressed("cooldown", 60), func(f *History) { f.Now = *after(60) }), "sent", "12 s into a 60 s cooldown", "look in spam", "ask for a new mail"},
		{pressed("blocked", 9999), "sent", "while the address was blocked", "spam", "spam"},
		{both(noMail, pressed("blocked", 9999)), "no_mail", "No mail has left", "Resend", "haven't sent"},
		{noMail, "link_expired", "retention", "Resend", "start again"},
		{mailIs("delivered", ""), "sent", "Their mail server accepted it.", "spam", "spam"},
		{mailIs("queued", ""), "our_relay", "waits for its first turn", "A resend goes ahead", "delayed"},
		{both(mailIs("queued", ""), func(f *History) { f.Mails[0].Class = "bulk" }), "our_relay", "it is bulk mail", "To help sooner, resend", "ask for a new mail"},
		{mailIs("queued", "relay_refused"), "our_relay", "the relay is broken, or refuses our login", "a resend won't help", "delayed"},
		{mailIs("queued", "uncertain"), "our_relay", "it may have left", "tried again", "may have reached you"},
		{mailIs("queued", "no_such_mailbox"), "our_relay", "it is held", "Check the spelling", "delayed"},
		{mailIs("failed", "uncertain"), "sent", "after three tries", "look in spam", "spam"},
		{mailIs("failed", "link_expired"), "our_relay", "before any relay took it", "ours to mend", "fault was ours"},
		{mailIs("failed", "needs_smtputf8"), "needs_smtputf8", "non-ASCII", "won't help", "another address"},
		{mailIs("bounced", "soft_bounce"), "unexplained", "no known cause", "server's words", "couldn't deliver"},
		{bouncedFor("our_relay"), "our_relay", "our relay", "ours to mend", "fault was ours"},
		{refusedWith("550 5.7.1 Rejected per DMARC policy"), "refused_by_their_server", "DMARC", "ours to mend", "address is fine"},
		{refusedWith("554 Client host blocked using Spamhaus"), "refused_by_their_server", "on a blocklist", "ours to mend", "address is fine"},
		{refusedWith("550 Not on the list of senders"), "refused_by_their_server", "own rules", "whoever runs their", "refused our mail"},
		{func(f *History) { f.Now = *after(3 * 86400) }, "link_expired", "on 4 March. Its link expired unused at 14:02 on 5 March.", "Resend.", "new mail"},
		{used("code", "token_expired"), "sent", "A code was refused at 14:02: it had expired", "link still works", "use the link"},
		{func(f *History) { f.MailboxWrongCodes = slices.Repeat([]time.Time{start}, 15) }, "code_locked", "in new mails too", "link still works", "use the link"},
		{func(f *History) {
			f.Verifications[0].Methods = "code"
			f.MailboxWrongCodes = slices.Repeat([]time.Time{start}, 15)
		}, "code_locked", "in new mails too", "won't help until 14:02 on 5 March", "wait until"},
		{func(f *History) {
			f.Verifications[0].Methods = "code"
			f.Now = *after(1000)
		}, "link_expired", "Its code expired unused", "Resend", "The code for"},
		{func(f *History) {
			f.Verifications[0].Purpose = "reset"
			f.Block = &ledger.Block{Kind: "complaint", CreatedAt: start, BouncedUntil: after(86400)}
		}, "no_such_mailbox", "blocked until 14:02 on 5 March", "spelling", "doesn't exist"},
		{func(f *History) {
			f.Verifications[0].Purpose = "invite"
			f.Now = *after(3 * 86400)
		}, "link_expired", "Invitation: ", "Resend.", "ask the sender for a new invitation"},
		{provenBy("code"), "verified", "verified at 14:03, by code", "nothing more", "nothing more"},
		{provenBy("manual"), "verified", "(manual)", "nothing more", "We verified"},
		{both(provenBy("link"), func(f *History) {
			f.User.VerifiedEmail, f.User.VerifiedAt = new("moved@example.org"), after(200)
		}), "verified", "another address since", "change back", "has moved"},
		{both(provenBy("link"), func(f *History) { f.Asked = "anna@example.com" }), "typo", "somebody else's", "don't quote", "no request to verify anna@"},
		{func(f *History) { f.Asked = "a-user-id@example.org" }, "sent", "relay took", "spam", "a mail to your address"},
		{cancelledBy("declined"), "declined", "this wasn't me", "start again in the app", "cancelled"},
		{both(cancelledBy("api"), closedSignup), "cancelled", "the app cancelled", "signup form is closed", "cancelled"},
		{func(f *History) {
			f.Block = &ledger.Block{Kind: "hard_bounce", CreatedAt: start, ExpiresAt: after(86400)}
		}, "no_such_mailbox", "blocked until 14:02 on 5 March", "spelling", "doesn't exist"},
	} {
		history := oneMail()
		c.change(history)
		got := history.Diagnose()
		if got.Cause != c.cause || !strings.Contains(got.Summary, c.summary) || !strings.Contains(got.NextStep, c.next) || !strings.Contains(got.Reply, c.reply) {
			t.Errorf("got %+v\nwant %s, %q, %q and %q", got, c.cause, c.summary, c.next, c.reply)
		}
	}
}

func TestDiagnosisAndTimelineAgreeOnWhetherAMailBounced(t *testing.T) {
	refused := mailIs("failed", "no_such_mailbox")
	blocked := func(f *History) {
		f.Block = &ledger.Block{Kind: "hard_bounce", CreatedAt: start, ExpiresAt: after(86400)}
	}
	bounced := func(f *History) {
		bouncedFor(ledger.CauseMailboxFull)(f)
		f.Reports = []ledger.DeliveryReport{{Kind: "soft_bounce", Cause: f.Mails[0].Cause}}
	}
	for _, c := range []struct {
		change      func(*History)
		word, other string
	}{
		{refused, "failed", "bounced"},
		{both(refused, blocked), "failed", "bounced"},
		{bounced, "bounced", "failed"},
	} {
		history := oneMail()
		c.change(history)
		summary := history.Diagnose().Summary
		history.Requests = nil // the staged request has no receipt to show
		timeline := fmt.Sprint(history.Timeline())
		if !strings.Contains(timeline, c.word) || strings.Contains(summary, c.other) {
			t.Errorf("the diagnosis %q does not fit the timeline %s", summary, timeline)
		}
	}
}

func TestNoResendIsAdvisedWhileTheLastOneIsOnItsWay(t *testing.T) {
	resent := func(f *History) {
		f.Mails = slices.Insert(f.Mails, 0, f.Mails[0])
		f.Mails[0].CreatedAt, f.Mails[0].SettledAt = *after(10), after(11)
	}
	queued := func(f *History) { f.Mails[0].State, f.Mails[0].SettledAt = "queued", nil }
	later := func(f *History) { f.Now = *after(600) }
	advisesResend := regexp.MustCompile(`(, resend|Resend)\b`)
	for name, c := range map[string]struct {
		change func(*History)
		want   bool
	}{
		"sent":                 {func(*History) {}, false},
		"sent a while ago":     {later, true},
		"queued":               {queued, false},
		"queued as bulk mail":  {both(queued, func(f *History) { f.Mails[0].Class = "bulk" }), true},
		"requested once more":  {pressed("cooldown", 60), false},
		"refused by the relay": {mailIs("failed", "rejected"), true},
	} {
		history := oneMail()
		both(resent, c.change)(history)
		if step := history.Diagnose().NextStep; advisesResend.MatchString(step) != c.want {
			t.Errorf("%s: the next step is %q", name, step)
		}
	}
}

func TestEveryStateHasWords(t *testing.T) {
	if len(wordsOfCause) != len(ledger.Causes) || len(cancelCauses) != len(ledger.CancelCauses) ||
		len(entryPoints) != len(ledger.EntryPoints) || len(reportKinds) != len(ledger.ReportKinds) {
		t.Error("an enumeration has a value that the console has no words for")
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{"Ref: 1a2B–oO00.", "“ana@example.com”", "https://v.example/verifications/" + uuid.NewString(), "ſſſſ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, reading := range readingsOf(typed) {
			for _, found := range reading.Addresses {
				if _, err := address.Parse(found); err != nil {
					t.Fatalf("%q searches for %q, which is no address", typed, found)
				}
			}
		}
		if params := exactParams(typed); params.FirstID != nil && params.FirstID.String()[:8] != params.LastID.String()[:8] {
			t.Fatalf("%q searches from %s to %s", typed, params.FirstID, params.LastID)
		}
	})
}
