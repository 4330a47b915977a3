package reply

import (
	"slices"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
)

var relayReplies = map[ledger.Cause][]string{
	ledger.CauseOurRelay: {
		"554 5.7.1 <ana@example.com>: Relay access denied",
		"550 relay not permitted",
		"550 5.7.54 SMTP; Unable to relay recipient in non-accepted domain",
		"554 Message rejected: Email address is not verified. The following identities failed the check: us@example.com",
		"550 Too many requests",
		"550 You have reached your daily email sending quota",
		"454 Throttling failure: Maximum sending rate exceeded.",
		"550 5.4.5 Daily user sending limit exceeded.",
		"550 The from address does not match a verified Sender Identity.",
		"553 5.7.1 <us@example.com>: Sender address rejected: not owned by user",
		"550 5.1.0 <us@example.com>: Sender address rejected: User unknown in local recipient table",
		"550 Verification failed for <us@example.com>\nCalled: 192.0.2.1\nResponse: 550 5.1.1 No such user\nSender verify failed",
		"530 5.7.0 Must issue a STARTTLS command first",
		"553 5.1.8 no",
		"554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException.MapiExceptionShutoffQuotaExceeded",
		"554 5.7.1 <ana@example.com>: Recipient address rejected: Access denied",
		"554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using list.example",
		"550 5.7.708 Service unavailable. Access denied, traffic not accepted from this IP.",
		"550 5.7.705 Access denied, tenant has exceeded threshold",
		"550 5.7.233 Your message can't be sent because your tenant exceeded its daily limit",
		"554 5.2.0 STOREDRV.Submission.Exception:OutboundSpamException",
		"502 5.7.0 Your SMTP account is not yet activated",
		"550 Domain example.com has exceeded the max emails per hour (125/100) allowed",
		"550 Outgoing mail from example.com has been suspended",
		"553 sorry, that domain isn't in my list of allowed rcpthosts (#5.7.1)",
		"553 Relaying disallowed",
		"550 5.1.1 The sender's mailbox does not exist",
		"550 Return-path mailbox doesn't exist",
		"554 5.3.0 Internal server error",
		"552 4.3.1 Insufficient system storage",
		"550 5.3.5 System incorrectly configured",
		"503 Bad sequence of commands",
		"554 5.5.1 Error: no valid recipients",
		"554 Transaction failed",
		"554 Transaction failed: Configuration set <x> does not exist",
		"550 relaying needs a login, please authenticate",
		"554 5.7.1 Message rejected by policy",
		"554 5.7.1 Not today",
		"550 DMARC check failed",
		"553 5.1.3 Your address is on a blocklist",
		"550 5.7.1 Requested action not taken: mailbox unavailable",
		"550 no",
		"550 5.3.0 <ana@example.com>... Go away",
		"554 Transaction failed: Local address contains control or whitespace",
		"550 client 5.1.1.9 said so",
		"550 Another server once said 5.1.1",
	},
	ledger.CauseNoSuchMailbox: {
		"550 5.1.1 no",
		"550 User unknown",
		"550 Unrouteable address",
		"553 5.3.0 <ana@example.com>... No such user here",
		"556 5.1.10 null MX",
		"550 5.4.1 Recipient address rejected: Access denied.",
		"550 5.1.1 The email account that you tried to reach does not exist. See https://example.com/spam-policy",
	},
	ledger.CauseMailboxFull: {
		"552 5.2.2 Quota exceeded",
		"550 Mailbox is full",
		"550 5.1.1 user is over quota",
	},
	ledger.CauseProviderList: {
		"554 The address is on the suppression list for your account",
	},
	ledger.CauseTheirPolicy: {
		"550 5.2.1 The account that you tried to reach is disabled",
		"550 5.7.1 The recipient's account has been suspended",
	},
	ledger.CauseDeferred: {
		"450 4.1.1 <ana@example.com>: Recipient address rejected: User unknown",
		"450 4.1.1 <ana@example.com>: Recipient address rejected: unverified address",
		"451 Try later",
		"451 4.3.5 Internal error",
	},
}

func TestRelaysRepliesHaveTheirCauses(t *testing.T) {
	for want, replies := range relayReplies {
		for _, text := range replies {
			if got := Read(text).FromOurRelay(); got != want {
				t.Errorf("%q is %s; want %s", text, got, want)
			}
		}
	}
}

func TestAddressCannotChooseItsOwnCause(t *testing.T) {
	for _, local := range []string{"spam", "quota", "blocklist", "relay.denied", "throttle", "5.2.2", "550", "unknown"} {
		address := local + "@" + local + ".example"
		for text, want := range map[string]ledger.Cause{
			"550 5.1.1 <" + address + ">: User unknown":            ledger.CauseNoSuchMailbox,
			"550 " + address + " unknown user":                     ledger.CauseNoSuchMailbox,
			`550 unknown user: "` + local + `"`:                    ledger.CauseNoSuchMailbox,
			"550 " + local + "... User unknown":                    ledger.CauseNoSuchMailbox,
			"550 Host not found: " + local + ".example":            ledger.CauseNoSuchMailbox,
			"554 5.7.1 <" + address + ">: Relay access denied":     ledger.CauseOurRelay,
			"550 We take no mail for user " + address + " for now": ledger.CauseOurRelay,
		} {
			if got := Read(text).FromOurRelay(); got != want {
				t.Errorf("%q is %s; want %s", text, got, want)
			}
		}
	}
}

func TestReportersVerdictCountsOnlyWhereNoServerIsQuoted(t *testing.T) {
	for text, want := range map[string]ledger.Cause{
		"":                               ledger.CauseNoSuchMailbox,
		"It bounced for good":            ledger.CauseNoSuchMailbox,
		"DMARC check failed":             ledger.CauseTheirPolicy,
		"smtp; 550 Go away":              ledger.CauseUnexplained,
		"smtp; 550 Sender verify failed": ledger.CauseTheirPolicy,
		"smtp; 552 Quota exceeded":       ledger.CauseMailboxFull,
		"smtp; 421 Try again":            ledger.CauseDeferred,
		"550 Unknown user (in reply to end of DATA command)": ledger.CauseTheirPolicy,
	} {
		if got := Read(text).FromReport(ledger.CauseNoSuchMailbox); got != want {
			t.Errorf("%q is %s; want %s", text, got, want)
		}
	}
}

func TestReportAboutUsOrAFailedLookupIsNoDeadAddress(t *testing.T) {
	for _, text := range []string{
		"Host or domain name not found. Name service error for name=example.com type=MX: Host not found, try again",
		"550 The sender's domain has no MX record",
		"550 Your domain does not exist",
		"550 Sending host not found",
		"550 HELO host name not found",
		"550 We take no mail from unknown hosts",
		"521 We will not accept mail from you",
		"521 5.2.1 : This service will not accept delivery of this message.",
		"550 5.1.1 The sender's mailbox does not exist",
	} {
		if got := Read(text).FromReport(ledger.CauseNoSuchMailbox); got == ledger.CauseNoSuchMailbox {
			t.Errorf("%q is %s", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, replies := range relayReplies {
		f.Add(strings.Join(replies, " "))
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := Read(text)
		cause := read.FromOurRelay()
		if !slices.Contains(ledger.Causes, cause) || read.Temporary() && cause == ledger.CauseNoSuchMailbox {
			t.Fatalf("%q is %q", text, cause)
		}
	})
}
