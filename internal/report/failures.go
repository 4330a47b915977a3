package report

import "counterfoil/internal/ledger"

// failureWords is what the console says of one cause.
type failureWords struct {
	why string
	// next is for the support agent and reply for the person, once a mail has ended for this cause.
	// The diagnosis fills in {address}, and puts in {resend} and {ask} the way to a new mail that works now.
	next  string
	reply string
}

const (
	replyOurFault   = "We couldn't send our mail to {address}. The fault was ours, and not your address's. To try again, {ask}."
	replyOursToMend = "The mail server of {address} refused our mail, for a reason that is ours to mend. Your address is fine. " +
		"We will tell you when you can ask again. If you can't wait, please use another address."
)

var wordsOfCause = map[ledger.Cause]failureWords{
	ledger.CauseOurRelay: {
		why:   "our relay is away, or refuses our login, sender or volume",
		next:  "This is ours to mend. Tell whoever runs the service. Once it is mended, {resend}.",
		reply: replyOurFault,
	},
	ledger.CauseDeferred: {
		why:   "a server put it off",
		next:  "Their mail server was away for too long. To try again, {resend}.",
		reply: "The mail server of {address} didn't take our mail in time. To try again, {ask}.",
	},
	ledger.CauseNoSuchMailbox: {
		why:   "there is no such mailbox",
		next:  "Check the spelling with them. The address is not blocked, so if it is right, {resend}.",
		reply: "Our mail to {address} came back because that mailbox didn't exist. Please check the spelling. If it is right, {ask}.",
	},
	ledger.CauseMailboxFull: {
		why:   "their mailbox is full",
		next:  "This is theirs to mend. Once they have made room, {resend}.",
		reply: "Our mail to {address} came back because the mailbox is full. Once you have made some room, {ask}.",
	},
	ledger.CauseTheirPolicy: {
		why:   "their server refused it by its own rules, such as a blocklist, DMARC or a spam filter",
		next:  "The address is fine. This is for whoever runs their mail server to mend, and the timeline has its words. Afterwards, {resend}.",
		reply: "The mail server of {address} refused our mail. Please ask whoever runs it to let our mail in, or use another address.",
	},
	ledger.CauseProviderList: {
		why:   "our mail provider has the address on its own suppression list",
		next:  "This is ours to mend. Have the address taken off the provider's list, then {resend}.",
		reply: "Our mail provider didn't send to {address}, because of an earlier bounce or complaint. Tell us if you would like us to send again.",
	},
	ledger.CauseUnexplained: {
		why:   "it was refused, in words that name no known cause",
		next:  "Read the server's words in the timeline. Once their cause is mended, {resend}.",
		reply: "We couldn't deliver our mail to {address}. You can use another address. To try this one again, {ask}.",
	},
	ledger.CauseNeedsSMTPUTF8: {
		why:   "the relay can't send to an address with non-ASCII letters",
		next:  "A resend won't help. They need another address.",
		reply: "We can't send to {address}, because of the special letters before its @. Please use another address.",
	},
	ledger.CauseLinkExpired: {
		why:   "its link expired before any relay took it",
		next:  "This was ours to mend. If no banner warns of the relay any more, {resend}.",
		reply: replyOurFault,
	},
	// The diagnosis of these two goes on to the mail's link.
	ledger.CauseUncertain: {why: "no reply was recorded, so it may have left"},
	ledger.CauseWithdrawn: {why: "its token was used, revoked or expired first"},
}

// These two refusals by the recipient's server are ours to mend.
var (
	wordsOfFailedAuthentication = failureWords{
		why:   "their server refused it, as it failed the check of our sender's domain (DMARC, SPF or DKIM)",
		next:  "The address is fine, and this is ours to mend. Have whoever runs the service check the sender's DNS records. Afterwards, {resend}.",
		reply: replyOursToMend,
	}
	wordsOfBlocklist = failureWords{
		why:   "their server refused it, as our relay is on a blocklist",
		next:  "The address is fine, and this is ours to mend. Pass the server's words in the timeline to whoever runs the service. Afterwards, {resend}.",
		reply: replyOursToMend,
	}
)

// whyFailed is the words of the failure's cause, but for three reasons that have more exact words of their own.
func whyFailed(reason ledger.FailureReason, stored *ledger.Cause) string {
	switch reason {
	case ledger.FailureRelayUnreachable:
		return "the relay could not be reached"
	case ledger.FailureRelayRefused:
		return "the relay is broken, or refuses our login, TLS, sender or volume"
	case ledger.FailureDeferred:
		return "the relay put it off"
	}
	return wordsOfCause[ledger.CauseOf(reason, stored)].why
}

// WhyNotArrived is for an operator. It is empty for a mail that has left and not come back.
func WhyNotArrived(mail ledger.Mail) string {
	switch {
	case mail.IsParked():
		return "it is held until the relay, which refuses every recipient, takes a mail again"
	case mail.IsReminder && mail.State == ledger.MailCancelled:
		return "the reminder was no longer wanted"
	case mail.FailureReason != nil:
		return whyFailed(*mail.FailureReason, mail.Cause)
	case mail.State == ledger.MailQueued:
		return "it waits for its first turn at a relay that works, or for that relay's answer"
	}
	return ""
}
