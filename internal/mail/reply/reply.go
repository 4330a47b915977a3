// Package reply works out the cause of a mail server's refusal, whether it comes in our relay's SMTP reply, a bounce mail or
// a provider's event. It also redacts a server's text, so that the text is safe to store.
package reply

import (
	"regexp"
	"slices"
	"strings"

	"counterfoil/internal/ledger"
)

// maxLength is how many bytes of a server's text are read. A server gives its reason well within this length.
const maxLength = 8 << 10

// Reply is a server's refusal, parsed and normalized so that it can be matched against the rules.
type Reply struct {
	// Code is the first SMTP code in the text, such as 550, or "".
	Code string
	// Status is an enhanced status code, such as 5.1.1, or "". Only a status at the start of the reply counts (RFC 2034). A
	// status further on may be quoted from another server, and may be about our sender instead of the recipient.
	Status string
	// words is the text in lower case, with single spaces, and with each address, domain and URL replaced by _.
	words string
}

var (
	// Some servers say the code twice, and some put a # before the status.
	firstReply    = regexp.MustCompile(`(?:^|[\s;:'("\[])([45][0-5]\d)(?:[ :-]+[45]\d\d\b)?(?:[ :'-]+#?([45]\.\d{1,3}\.\d{1,3})\b|[ :-]|$)`)
	leadingStatus = regexp.MustCompile(`^\s*#?([45]\.\d{1,3}\.\d{1,3})\b`)
	// continuation matches the code that starts each further line of a multi-line reply. It may interrupt a phrase.
	continuation = regexp.MustCompile(`\s(?:[45]\d\d[ -](?:[45]\.\d{1,3}\.\d{1,3}\s)?|[45]\.\d{1,3}\.\d{1,3}\s)`)

	addresses = regexp.MustCompile(`<[^<>\s]*>|(?:"[^"@]*"|[^\s<>:;,()\[\]]*)@[^\s<>:;,()\[\]]+`)
	// otherNames matches a URL, an IP address, a domain, or a local part that a server quotes without its domain.
	otherNames = regexp.MustCompile(`https?://\S+|\d+(?:\.\d+){3}|(?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]+|"[^"\s]+"|\S+\.\.\.`)
)

// dialects rewrites vendor-specific phrases that would otherwise match the wrong rule.
var dialects = strings.NewReplacer(
	// Cisco's gateways put this phrase in every refusal, whatever the cause.
	"unknown address error", "",
	// Microsoft 365 writes "mailbox full" before this phrase, but means our sending mailbox, not the recipient's.
	"storedrv.submission.exception:quotaexceeded", "sending quota ",
)

// Read parses an SMTP reply, or a longer text that quotes a reply. It removes addresses and domains, because anyone who
// signs up can choose them: the words in blocklist@spam.example must not affect which rule matches.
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

// FromOurRelay returns the cause of a refusal by our own relay. Only a reply that is about the recipient has a cause on the
// recipient's side. Any other permanent refusal is CauseOurRelay, whatever its words.
func (r Reply) FromOurRelay() ledger.Cause {
	cause := r.cause(relayRules)
	if cause == ledger.CauseUnexplained {
		return ledger.CauseOurRelay
	}
	return cause
}

// IsUnexplained reports whether our relay refuses a mail for good, but blames neither the recipient nor our login, sender or
// volume. Such a reply doesn't tell whether the relay would accept a mail to somebody else.
func (r Reply) IsUnexplained() bool { return r.cause(relayRules) == ledger.CauseUnexplained }

// FromReport returns the cause of a failure that a bounce mail or a provider reported after the mail was sent. reporterCause
// is the reporter's own guess. It is used only if the text has no SMTP code and matches no rule.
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
	// A temporary failure never proves that the mailbox doesn't exist, whatever its text says.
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

// rule assigns a cause to a reply that has any of the rule's codes, statuses or phrases. A status that ends in * is a
// prefix.
type rule struct {
	cause    ledger.Cause
	codes    []string
	statuses []string
	phrases  *regexp.Regexp
	// onlyWithStatus, if set, restricts the rule to replies with exactly this status.
	onlyWithStatus string
}

// anyOf compiles a regexp that matches any of the patterns at the start of a word. In a pattern, "_" matches the marker
// that Read leaves where it removed an address or a domain.
func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + strings.Join(patterns, "|") + `)`)
}

// The first matching rule decides. Rules that suggest a valid address come before rules that suggest a nonexistent address,
// because servers also use the "no such mailbox" statuses for a blocklist or a bad sender.
var (
	// A filter or a policy at our own relay says nothing about the recipient, so such a reply counts as unexplained.
	relayRules = []rule{
		aboutUs, ourVolume, mailboxFull, as(ledger.CauseOurRelay, bareQuota), suppressed, as(ledger.CauseUnexplained, theirFilter),
		noSuchMailbox, mailboxDisabled, as(ledger.CauseUnexplained, theirRules), probablyNoSuchMailbox, unknownToMicrosoft,
	}
	// A report comes after our relay accepted the mail. So a rate limit or a demand to log in must come from the recipient's
	// server, and counts as that server's policy.
	reportRules = []rule{
		mailboxFull, theirFilter, as(ledger.CauseTheirPolicy, ourVolume), bareQuota, as(ledger.CauseTheirPolicy, aboutUs),
		gaveUp, refusedBeforeTheAddress, deadStatus, refusedAfterTheAddress,
		noSuchMailbox, theirRules, probablyNoSuchMailbox, unknownToMicrosoft,
	}
)

func as(cause ledger.Cause, r rule) rule {
	r.cause = cause
	return r
}

// aboutUs matches a reply that names our login, sender or host. It need not know every such reply, because our relay's refusal
// is our problem by default. Its job is to keep words such as "sender unknown" from being read as a dead recipient, and to let
// the circuit breaker open for the common faults.
var aboutUs = rule{
	cause: ledger.CauseOurRelay,
	codes: []string{"530", "534", "535", "538"},
	statuses: []string{
		"5.1.7", "5.1.8", "4.1.7", "4.1.8", // the sender's address or domain
		"5.7.8", // the login
	},
	phrases: anyOf(
		`relay(ing)? (access |is )?(denied|not (permitted|allowed)|prohibited)`,
		`(unable|not (permitted|allowed)) to relay`, `(not|n't) relay\b`, `no relaying`, `relay(ing)? disallowed`, `rcpthosts`,
		`authenticat(ion|e) (is )?(required|failed|first)`, `not authenticated`, `(log ?in|auth|starttls) (is )?required`,
		`(client|sending|your|helo|ehlo) host`, `helo command rejected`, `from unknown hosts?`, `(mail|messages?|connections?) from you\b`,
		`sender (verify|verification|callout|signature)`,
		`sender('s)?( address| domain| identity)? (is |was )?(_ )?(rejected|refused|denied|unknown|invalid|not |does not)`,
		`(unknown|invalid|unverified|unauthori[sz]ed|verified|bad) (sender|from)\b`, `domain of sender`,
		`(sender('s)?|return[ -]path|your) (mail ?box|domain) (_ )?(does not|doesn't|has no|not found)`,
		`from'? (address|header|domain|field)`, `not verified`, `unverified (domain|identity)`, `verify (your|a|the) domain`,
		`not (allowed|authori[sz]ed|permitted) to (send|perform)`,
		`your account (is|has been|was)`, `sending (is |has been )?(paused|suspended|disabled)`,
	),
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

// connectionLimit matches the reply of a relay that works, but has reached its limit on connections.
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

// mailboxDisabled matches a mailbox that exists, but takes no mail.
var mailboxDisabled = rule{
	cause:    ledger.CauseTheirPolicy,
	statuses: []string{"5.2.1"},
	phrases:  anyOf(`(mail ?box|recipient('s account)?) (_ )?(is |has been )?(disabled|suspended|inactive)`),
}

// suppressed matches a provider that has the recipient on its own list of bounces and complaints.
var suppressed = rule{cause: ledger.CauseProviderList, phrases: anyOf(`suppression list`)}

// bareQuota matches a reply that mentions a quota without saying whether it is ours or the recipient's.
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

// gaveUp matches a report that a server stopped retrying. The last error that the report quotes may have been temporary.
var gaveUp = rule{
	cause:    ledger.CauseDeferred,
	statuses: []string{"5.4.7"},
	phrases:  anyOf(`retry time(out)? (not reached|exceeded)`, `queue too long`, `(message|envelope) expired`, `timed? ?out`, `not found, try again`),
}

// refusedBeforeTheAddress matches a refusal that came before RCPT TO, and so cannot be about the recipient's address.
var refusedBeforeTheAddress = rule{
	cause:   ledger.CauseTheirPolicy,
	phrases: anyOf(`(after|reply to|like our) (pipelined )?(mail from|helo|ehlo|initial connection)`, `(name|sender) was rejected`),
}

// refusedAfterTheAddress matches a server that accepted the recipient, and then refused the mail's text. Some spam filters
// answer "unknown user" at that point, although the address exists.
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

// mailbox is a pattern for the words that servers use for a recipient's mailbox.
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

// probablyNoSuchMailbox matches vague replies, which are taken to mean a nonexistent address only if no earlier rule
// matches.
var probablyNoSuchMailbox = rule{
	cause:   ledger.CauseNoSuchMailbox,
	codes:   []string{"521", "556"}, // the domain takes no mail (RFC 7504)
	phrases: anyOf(`mailbox (is )?unavailable`, `address rejected\.?( \(|$)`),
}

// unknownToMicrosoft matches Microsoft 365's refusal of an unknown user. Both the phrase and the status are required,
// because 5.4.1 on its own means "no answer from host".
var unknownToMicrosoft = rule{
	cause:          ledger.CauseNoSuchMailbox,
	onlyWithStatus: "5.4.1",
	phrases:        anyOf(`recipient address rejected`),
}
