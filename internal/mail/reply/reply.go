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
func (r Reply) FromReport(reporterCause ledger.Cause) ledger.Cause {
	cause := r.cause(reportRules)
	if cause == ledger.CauseUnexplained && r.Code == "" {
		return reporterCause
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

// rule gives a cause to a reply that has any of its codes, statuses or phrases. A status may end in *.
type rule struct {
	cause    ledger.Cause
	codes    []string
	statuses []string
	phrases  *regexp.Regexp
	// onlyWithStatus, if set, narrows the rule to replies that have it.
	onlyWithStatus string
}

// anyOf matches any of the patterns, from the start of a word. In a reply, _ stands for a name that was taken out.
func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + strings.Join(patterns, "|") + `)`)
}

// The first rule that fits decides. All that speaks for a good address comes before all that speaks for
// a dead one, because servers give the statuses of a dead address for a blocklist or a bad sender too.
var (
	relayRules = []rule{
		ourLoginOrSender, weAreBarred, deniedByPostfix, ourVolume, mailboxFull, as(ledger.CauseOurRelay, bareQuota),
		theirFilter, noSuchMailbox, theirRules, probablyNoSuchMailbox, unknownToMicrosoft,
	}
	// After our relay has taken a mail, a limit is the recipient's, and so is a demand to log in.
	reportRules = []rule{
		mailboxFull, theirFilter, as(ledger.CauseTheirPolicy, ourVolume), bareQuota, as(ledger.CauseTheirPolicy, ourLoginOrSender),
		as(ledger.CauseTheirPolicy, weAreBarred), gaveUp, refusedBeforeTheAddress, deadStatus, refusedAfterTheAddress,
		noSuchMailbox, theirRules, probablyNoSuchMailbox, unknownToMicrosoft,
	}
)

func as(cause ledger.Cause, r rule) rule {
	r.cause = cause
	return r
}

var ourLoginOrSender = rule{
	cause: ledger.CauseOurRelay,
	codes: []string{"530", "534", "535", "538"},
	statuses: []string{
		"5.1.7", "5.1.8", "4.1.7", "4.1.8", // the sender's address or domain
		"5.7.8", "5.7.57", // the login
		"5.7.60", "5.2.252", // this login may not use this sender
	},
	phrases: anyOf(
		`relay(ing)? (access |is )?(denied|not (permitted|allowed)|prohibited)`,
		`(unable|not (permitted|allowed)) to relay`, `(not|n't) relay\b`, `no relaying`, `relay(ing)? disallowed`, `rcpthosts`,
		`authenticat(ion|e) (is )?(required|failed|first)`, `not authenticated`, `(log ?in|auth|starttls) (is )?required`,
		`invalid (api key|credentials|token)`, `client host rejected`, `helo command rejected`,
		`sender (verify|verification|callout|signature)`,
		`sender('s)?( address| domain| identity)? (is |was )?(_ )?(rejected|refused|denied|unknown|invalid|not |does not)`,
		`(unknown|invalid|unverified|unauthori[sz]ed|verified|bad) (sender|from)\b`, `domain of sender`,
		`(sender('s)?|return[ -]path|your) (mail ?box|domain) (_ )?(does not|doesn't|has no|not found)`,
		`from'? (address|header|domain|field)`, `not verified`, `unverified (domain|identity)`, `verify (your|a|the) domain`,
		`not (allowed|authori[sz]ed|permitted) to (send|perform)`, `send ?as ?denied`, `sandbox`,
		`your account (is|has been|was)`, `sending (is |has been )?(paused|suspended|disabled)`,
	),
}

// weAreBarred is about our host or our account with the relay.
var weAreBarred = rule{
	cause:    ledger.CauseOurRelay,
	statuses: []string{"5.7.705", "5.7.708"}, // Microsoft 365 takes no mail from this tenant or this host
	phrases: anyOf(
		`(client|sending|your|helo|ehlo) host`, `from unknown hosts?`, `(mail|messages?|connections?) from you\b`,
		`outbound ?spam`, `outgoing (e-?)?mail`, `your (smtp |sending )account`,
	),
}

// deniedByPostfix is how Postfix refuses a client that may not send through it. It names the recipient, but means us.
var deniedByPostfix = rule{
	cause:          ledger.CauseOurRelay,
	onlyWithStatus: "5.7.1",
	phrases:        anyOf(`recipient address rejected: access denied`),
}

// relayIsBroken counts only for a final refusal that nothing else explains. It leaves out 5.3.0,
// which Sendmail gives for single recipients.
var relayIsBroken = rule{
	cause: ledger.CauseOurRelay,
	codes: []string{"503"}, // it lost its place in the conversation
	statuses: []string{
		"4.3.*", "5.3.1", "5.3.2", "5.3.5", // it is full, closed or set up wrongly
		"5.5.1", // it doesn't expect this command
	},
	phrases: anyOf(`(internal|local|configuration) (server |system )?error`, `system storage`, `transaction failed\.?$`),
}

var ourVolume = rule{
	cause:    ledger.CauseOurRelay,
	statuses: []string{"5.4.5", "5.1.90", "5.7.233"},
	phrases: anyOf(
		`too many (requests|messages|mails|emails|connections)`, `rate[ -]?limit`, `throttl`, `frequency`,
		`(sending|send|message|daily|hourly|monthly) (rate|limit|quota)`, `credits`,
		`submissionquota`, `(e?mails|messages) per (minute|hour|day)`,
	),
}

// connectionLimit is a relay that is well, and has all the connections that it takes.
var connectionLimit = anyOf(`too many (\w+ ){0,2}(connections|sessions|clients)`, `connections? limit`)

var mailboxFull = rule{
	cause:    ledger.CauseMailboxFull,
	statuses: []string{"5.2.2", "4.2.2"},
	phrases: anyOf(
		`(mail ?box|inbox|mail ?folder|account|maildir|disk) (is |for user is )?(full|over)`,
		`(mail ?box|recipient's|user|disk|storage)[^.]{0,40}(quota|exceeded)`,
		`over ?quota`, `over (the |its |their )?(allowed )?quota`, `out of storage`, `exceeded storage`, `insufficient (disk|storage)`,
	),
}

// bareQuota doesn't say whose quota it is.
var bareQuota = rule{cause: ledger.CauseMailboxFull, phrases: anyOf(`quota`)}

var theirFilter = rule{
	cause: ledger.CauseTheirPolicy,
	phrases: anyOf(
		`(block|black|deny|grey|gray)[ -]?list`, `blocked`, `banned`, `(dns|r|sur|uri)bl\b`, `listed (at|on|by)\b`, `is listed`,
		`reputation`, `spam`, `junk`, `unsolicited`, `ube\b`, `abuse`, `virus`, `malware`, `phishing`,
		`dmarc`, `spf\b`, `dkim`, `unauthenticated`, `reverse[ -]?(dns|lookup|hostname)`, `rdns`, `ptr\b`,
		`polic(y|ies)`, `content`, `filter`, `(your|sending|client|invalid|dynamic) ip\b`,
	),
}

// gaveUp is a server that ran out of time. It may quote a last error that would have passed.
var gaveUp = rule{
	cause:    ledger.CauseDeferred,
	statuses: []string{"5.4.7"},
	phrases:  anyOf(`retry time(out)? (not reached|exceeded)`, `queue too long`, `(message|envelope) expired`, `timed? ?out`, `not found, try again`),
}

// refusedBeforeTheAddress is a server that never heard whom the mail was for.
var refusedBeforeTheAddress = rule{
	cause:   ledger.CauseTheirPolicy,
	phrases: anyOf(`(after|reply to|like our) (pipelined )?(mail from|helo|ehlo|initial connection)`, `(name|sender) was rejected`),
}

// refusedAfterTheAddress is a server that took the address, and then refused the mail. Some filters say "unknown user" there.
var refusedAfterTheAddress = rule{
	cause:   ledger.CauseTheirPolicy,
	phrases: anyOf(`(after|reply to) end of data`, `final data`, `after i sent the message`),
}

var deadStatus = rule{
	cause: ledger.CauseNoSuchMailbox,
	statuses: []string{
		"5.1.1",  // no such mailbox
		"5.1.2",  // no such domain
		"5.1.3",  // the address is malformed
		"5.1.6",  // the mailbox has moved, and left no forwarding address
		"5.1.10", // the domain takes no mail
		"5.4.4",  // the domain has no mail server
	},
}

// mailbox is each word for what an address names.
const mailbox = `(user|recipient|mail ?box|account|address|addressee|alias|local[ -]part)`

var noSuchMailbox = rule{
	cause:    ledger.CauseNoSuchMailbox,
	statuses: deadStatus.statuses,
	phrases: anyOf(
		`(unknown|no such|invalid|illegal|non-?existent|unroute?able|not a valid|not our) (local |e-?mail |or illegal )?`+mailbox+`\b`,
		mailbox+`( name)? (_ )?(is |was )?(unknown|invalid|not (found|known|listed|recogni[sz]ed|valid))`,
		mailbox+`[^.]{0,40}((does not|doesn't|not|no longer) exist|(could not|couldn't) be found|wasn't found)`,
		`no (valid )?(mail ?box|user|recipient)s? (here|by|with|found)`, `(doesn't|does not) have an? (_ )?account`,
		`(host|domain)( name)? (_ )?(is |was )?(not found|unknown|(does not|doesn't) exist|couldn't be found)`,
		`(unknown|no such|unroute?able|non-?existent) (mail )?(host|domain)`, `nxdomain`, `couldn't find (any host|a mail exchanger)`,
		`no mx`, `null ?mx`, `no smtp service`, `(does not|doesn't) accept (e-?)?mail( \(|\.|$)`,
	),
}

var theirRules = rule{
	cause:    ledger.CauseTheirPolicy,
	statuses: []string{"5.7.*", "5.6.*", "5.2.*", "5.3.4"},
	phrases:  anyOf(`too (large|big|long)`, `size (exceeds|limit)`),
}

// probablyNoSuchMailbox has words that mean a dead address only where nothing else explains them.
var probablyNoSuchMailbox = rule{
	cause:   ledger.CauseNoSuchMailbox,
	codes:   []string{"521", "556"}, // the domain takes no mail (RFC 7504)
	phrases: anyOf(`mailbox (is )?unavailable`, `address rejected\.?( \(|$)`),
}

// unknownToMicrosoft is how Microsoft 365 refuses a user whom it doesn't know. Its status alone means "no answer".
var unknownToMicrosoft = rule{
	cause:          ledger.CauseNoSuchMailbox,
	onlyWithStatus: "5.4.1",
	phrases:        anyOf(`recipient address rejected`),
}
