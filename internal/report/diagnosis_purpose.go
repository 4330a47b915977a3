package report

// This part of the diagnosis has the findings and the words that depend on a verification's purpose and methods.

import (
	"fmt"
	"slices"
	"strings"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

// nounOf names a purpose inside a sentence, as in "password reset".
func nounOf(purpose ledger.Purpose) string { return strings.ToLower(purpose.Rules().Label) }

// requestWords names a request in a reply, without an article. name is the wording for the address.
func requestWords(purpose ledger.Purpose, name string) string {
	if purpose.IsSingleUse() {
		return fmt.Sprintf("%s request for %s", nounOf(purpose), name)
	}
	return "request to verify " + name
}

// startAgainWords returns a clause for Diagnosis.Reply that tells the person how a new verification is started.
func startAgainWords(purpose ledger.Purpose) string {
	if purpose.Rules().IsSentByOthers {
		return "ask the sender for a new " + nounOf(purpose)
	}
	return "start again"
}

// meansOf names what a mail gives the person: its link or, if it has none, its code.
func meansOf(methods ledger.MethodSet) string {
	if methods.HasLink() {
		return "link"
	}
	return "code"
}

func (e examination) means() string { return meansOf(e.methods) }

// aMail names the diagnosed mail in a reply, so that a person with several kinds of mail knows which to look for.
func (e examination) aMail() string {
	if e.v.Purpose.IsSingleUse() {
		return fmt.Sprintf("the %s mail", nounOf(e.v.Purpose))
	}
	return "a mail"
}

// withPurposeNamed returns a reply that says which single-use request it is about. A reply about a near spelling
// stays as it is, because that request may be somebody else's.
func (e examination) withPurposeNamed(reply string) string {
	purpose := e.DiagnosedPurpose()
	if !purpose.IsSingleUse() || e.isMistyped(e.v.Address) || strings.Contains(reply, nounOf(purpose)) {
		return reply
	}
	return fmt.Sprintf("This is about your %s. %s", nounOf(purpose), reply)
}

// mustStartAgain reports whether a new request is better advice than a resend. That is so if the app may refuse a resent code,
// or if the person's own single-use request has lapsed, since the app has then probably stopped waiting for its proof.
func (e examination) mustStartAgain() bool {
	hasLapsed := e.v.Purpose.IsSingleUse() && !e.v.Purpose.Rules().IsSentByOthers && e.Renewal(e.v) == ledger.RenewalStopped
	return hasLapsed || e.MayRefuseResentCode(e.v)
}

// MayRefuseResentCode reports whether the person's screen may belong to another open request for the same thing as v.
// A single-use code works only on its own verification, and we can't tell which one the app kept.
// A request from more than a lifetime apart doesn't count, because its screen is long gone.
func (h *History) MayRefuseResentCode(v ledger.Verification) bool {
	if !v.Purpose.IsSingleUse() || !v.Methods.HasCode() {
		return false
	}
	return slices.ContainsFunc(h.Verifications, func(other ledger.Verification) bool {
		isRecent := v.CreatedAt.Sub(other.CreatedAt).Abs() < v.Purpose.Rules().DefaultLifetime
		return other.ID != v.ID && other.Open() && isSameRequest(other, v) && isRecent
	})
}

// whyCancelled returns a clause that says what cancelled a verification.
func (h *History) whyCancelled(v ledger.Verification) string {
	if proof := h.supersederOf(v); proof != nil {
		return fmt.Sprintf("the %s %s was completed, which ends this request", nounOf(proof.Purpose), ledger.Reference(proof.ID))
	}
	return cancelCauses[*v.CancelCause]
}

// notRequested diagnoses an address that has had no request with the purpose that was asked about.
func (e examination) notRequested() Diagnosis {
	diagnosis := Diagnosis{
		Cause:    NotRequested,
		Mood:     Warn,
		Summary:  fmt.Sprintf("No %s request is on record for this address, so no such mail was sent.", nounOf(e.Purpose)),
		NextStep: "Ask which address was entered, and have the request made again. If none arrives here, the app is not asking for the mail.",
		Reply: fmt.Sprintf("We have no %s. Please check that this is the right address, and %s.",
			requestWords(e.Purpose, e.name), startAgainWords(e.Purpose)),
	}
	if elsewhere := withPurpose(e.Verifications, e.Purpose); len(elsewhere) > 0 {
		other := latest(elsewhere, e.lastRequested)
		diagnosis.Summary += fmt.Sprintf(" There was one for their other address, %s, at %s.",
			address.Display(other.Email), e.timeForAgent(e.lastRequested(other)))
		diagnosis.NextStep = "Ask which address the account has now. Don't quote the other address to them."
	}
	if e.Block != nil && e.Block.Stops(e.Purpose, e.Now) {
		diagnosis.Summary += " The address is also blocked, so it would get no such mail."
		diagnosis.NextStep += " If the block no longer holds, unblock the address first."
	}
	return diagnosis
}

// used diagnoses a single-use verification that has been proven.
func (e examination) used() Diagnosis {
	return Diagnosis{
		Cause:   Used,
		Mood:    Good,
		Summary: fmt.Sprintf("The mail arrived, and its %s was used at %s. It works only once.", *e.v.Method, e.timeForAgent(*e.v.VerifiedAt)),
		NextStep: fmt.Sprintf("If they need another mail, %s. If they say that they didn't use it, someone else may be reading their mail.",
			e.startAgain()),
		Reply: fmt.Sprintf("The %s in our %s mail to %s was used at %s, and works only once. If you need another, please %s. "+
			"If that wasn't you, tell us at once.",
			*e.v.Method, nounOf(e.v.Purpose), e.name, e.timeForPerson(*e.v.VerifiedAt), startAgainWords(e.v.Purpose)),
	}
}

// earlierMailWorks returns a sentence for the support agent and a sentence for the person, which say that a mail can still be used.
func (e examination) earlierMailWorks(mail ledger.Mail) (step, reply string) {
	v := e.verification(mail.VerificationID)
	means := meansOf(v.Methods)
	where := ""
	if !v.Methods.HasLink() && v.Purpose.IsSingleUse() && v.ID != e.v.ID {
		where = ", on the page where it was asked for" // a single-use code belongs to its own verification
	}
	return fmt.Sprintf(" The %s in the earlier mail still works%s.", means, where),
		fmt.Sprintf(" The %s in our mail of %s still works%s.", means, e.timeForPerson(*mail.SettledAt), where)
}

// codesAreLocked reports whether too many wrong codes have locked all of the mailbox's codes. That never applies to a single-use purpose.
func (e examination) codesAreLocked() bool {
	return !e.v.Purpose.IsSingleUse() && e.InForce.LocksMailbox(len(e.MailboxWrongCodes))
}

// insteadOfCode diagnoses a code that is locked or was refused. The way out is the mail's link or, if it has none, a new mail.
func (e examination) insteadOfCode(cause Finding, summary, reply string) Diagnosis {
	diagnosis := Diagnosis{Cause: cause, Mood: Warn, Summary: summary}
	switch {
	case e.methods.HasLink():
		diagnosis.NextStep = "The link still works: ask them to use it."
		diagnosis.Reply = fmt.Sprintf("%s Please use the link in our newest mail to %s instead.", reply, e.name)
	case e.codesAreLocked():
		ends, _ := e.waitEnds()
		diagnosis.NextStep = fmt.Sprintf("The request is for a code alone, so a resend won't help until %s. A new request with a link would work.",
			e.timeForAgent(ends))
		diagnosis.Reply = fmt.Sprintf("%s To get a new code, %s.", reply, e.askAgain())
	case cause == CodeLocked:
		diagnosis.NextStep = "A new mail has a new code, so " + e.resend() + "."
		diagnosis.Reply = fmt.Sprintf("%s To get a new code, %s.", reply, e.askAgain())
	default:
		diagnosis.NextStep = "The code still works: ask them to type it on the page where they asked for it."
		diagnosis.Reply = fmt.Sprintf("%s Please type the code from our newest mail to %s, on the page where you asked for it.", reply, e.name)
	}
	return diagnosis
}
