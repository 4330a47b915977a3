// Package reply says what a mail server's refusal means. It serves our relay's SMTP replies, bounce
// mails and the providers' events alike. rules.go has the table. redact.go makes a server's words safe to store.
package reply

import (
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/ledger"
)

// maxLength limits what is read. A server gives its reason well before this.
const maxLength = 8 << 10

// Reply is a refusal, ready to be compared with the rules.
type Reply struct {
	// Code is the first SMTP code in the text, such as 550, or "".
	Code string
	// Status is an enhanced status, such as 5.1.1, or "". It counts only at the start of a reply
	// (RFC 2034): further on, it may be quoted from another server, and be about our own address.
	Status string
	// words are in lower case, with no names and single spaces.
	words string
}

var (
	// Some servers say the code twice, and some put a # before the status.
	firstReply    = regexp.MustCompile(`(?:^|[\s;:'("\[])([45][0-5]\d)(?:[ :-]+[45]\d\d\b)?(?:[ :'-]+#?([45]\.\d{1,3}\.\d{1,3})\b|[ :-]|$)`)
	leadingStatus = regexp.MustCompile(`^\s*#?([45]\.\d{1,3}\.\d{1,3})\b`)
	// continuation begins each line of a long reply, and may fall in the middle of a phrase.
	continuation = regexp.MustCompile(`\s(?:[45]\d\d[ -](?:[45]\.\d{1,3}\.\d{1,3}\s)?|[45]\.\d{1,3}\.\d{1,3}\s)`)

	addresses = regexp.MustCompile(`<[^<>\s]*>|(?:"[^"@]*"|[^\s<>:;,()\[\]]*)@[^\s<>:;,()\[\]]+`)
	// otherNames are a URL, an IP address, a domain, and a local part as servers quote it alone.
	otherNames = regexp.MustCompile(`https?://\S+|\d+(?:\.\d+){3}|(?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]+|"[^"\s]+"|\S+\.\.\.`)
)

// dialects rewords what would mislead the rules.
var dialects = strings.NewReplacer(
	// Cisco's gateways say this of every refusal.
	"unknown address error", "",
	// Microsoft 365 says "mailbox full" before this, and means the mailbox that we send from.
	"storedrv.submission.exception:quotaexceeded", "sending quota ",
)

// Read takes a reply, or an explanation that quotes one. It takes addresses and domains out, since a
// stranger chooses them: blocklist@spam.example must be judged like any other address.
func Read(text string) Reply {
	text = dialects.Replace(strings.ToLower(text[:min(len(text), maxLength)]))
	text = otherNames.ReplaceAllString(addresses.ReplaceAllString(text, " _ "), " _ ")

	var r Reply
	if found := firstReply.FindStringSubmatch(text); found != nil {
		r.Code, r.Status = found[1], found[2]
	} else if found := leadingStatus.FindStringSubmatch(text); found != nil {
		r.Status = found[1]
	}
	r.words = strings.Join(strings.Fields(continuation.ReplaceAllString(text, " ")), " ")
	return r
}

// Temporary reports whether the server asks us to try again.
func (r Reply) Temporary() bool {
	if r.Code != "" {
		return r.Code[0] == '4'
	}
	return strings.HasPrefix(r.Status, "4")
}

// IsConnectionLimit reports whether the server turns a connection away because it has too many.
func (r Reply) IsConnectionLimit() bool { return connectionLimit.MatchString(r.words) }

// FromOurRelay is the cause of a refusal by the relay that we hand our mail to.
func (r Reply) FromOurRelay() ledger.Cause {
	cause := r.cause(relayRules)
	if cause == ledger.CauseUnexplained && r.fits(relayIsBroken) {
		return relayIsBroken.cause
	}
	return cause
}

// FromReport is the cause of a failure that was reported after the mail left. The reporter may have
// a verdict of its own. That is a guess, and counts only if it quotes no server and has no words that we know.
func (r Reply) FromReport(verdict ledger.Cause) ledger.Cause {
	cause := r.cause(reportRules)
	if cause == ledger.CauseUnexplained && r.Code == "" {
		return verdict
	}
	return cause
}

func (r Reply) cause(rules []rule) ledger.Cause {
	cause := ledger.CauseUnexplained
	if i := slices.IndexFunc(rules, r.fits); i >= 0 {
		cause = rules[i].cause
	}
	// Whatever its words, a server that asks for another try hasn't said that the address is dead.
	if r.Temporary() && (cause == ledger.CauseNoSuchMailbox || cause == ledger.CauseUnexplained) {
		return ledger.CauseDeferred
	}
	return cause
}

func (r Reply) fits(rule rule) bool {
	if rule.onlyWithStatus != "" && rule.onlyWithStatus != r.Status {
		return false
	}
	hasStatus := slices.ContainsFunc(rule.statuses, func(wanted string) bool {
		if family, isFamily := strings.CutSuffix(wanted, "*"); isFamily {
			return strings.HasPrefix(r.Status, family)
		}
		return r.Status == wanted
	})
	return hasStatus || slices.Contains(rule.codes, r.Code) || rule.phrases != nil && rule.phrases.MatchString(r.words)
}
