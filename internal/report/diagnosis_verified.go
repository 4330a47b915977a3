package report

// This part of the diagnosis explains a verified address, and what the person may still have to do.

import (
	"fmt"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

func (e examination) verified() Diagnosis {
	how := "by " + string(*e.v.Method)
	if *e.v.Method == ledger.MethodManual {
		how = "by an owner (manual), with no proof from the mailbox"
	}
	diagnosis := Diagnosis{
		Cause:    Verified,
		Mood:     Good,
		Summary:  fmt.Sprintf("The address was verified at %s, %s.", e.timeForAgent(*e.v.VerifiedAt), how),
		NextStep: "There is nothing more to do here.",
		Reply:    fmt.Sprintf("We verified %s at %s.", e.name, e.timeForPerson(*e.v.VerifiedAt)),
	}
	current := e.User.VerifiedEmail
	// A signup that was abandoned long before the proven one began has no page that still waits.
	abandonedBefore := e.v.CreatedAt.Add(-e.v.Purpose.Rules().DefaultLifetime)
	waiting := first(e.Verifications, func(v ledger.Verification) bool {
		return isSameRequest(v, e.v) && v.Open() && e.lastActive(v).After(abandonedBefore)
	})
	switch {
	case current != nil && address.Stored(*current).Folded() != e.v.Address:
		diagnosis.Mood = Plain
		diagnosis.Summary += fmt.Sprintf(" The app has moved them to another address since, which was verified at %s.", e.timeForAgent(*e.User.VerifiedAt))
		diagnosis.NextStep = "To use this address again, they change back to it in the app."
		diagnosis.Reply += " The account has moved to another address since. To use this one again, please change back to it."
	case waiting != nil && *e.v.Method == ledger.MethodManual:
		diagnosis.Summary += " Their signup in another browser still waits, since a page goes on only with a link or a code."
		diagnosis.Reply += " You can close any page that still waits for our mail."
	case waiting != nil:
		diagnosis.Summary += " That was for a signup in another browser than the one that still waits."
		diagnosis.NextStep = "Have them go on in the browser where they confirmed. To go on in the other, they ask for a new mail there and type its code."
		diagnosis.Reply += fmt.Sprintf(" That was for a request from another browser, so please go on in that one. "+
			"To go on in the one that is still waiting, %s there, and enter its code.", e.pleaseUnderLimits("ask for a new mail"))
	case *e.v.Method == ledger.MethodLink:
		// A link works in any browser, and signs in only the browser that confirmed it.
		step, reply := e.continueInFirstBrowser()
		diagnosis.NextStep = "There is nothing more to do here, unless the link was confirmed in another browser. " + step
		diagnosis.Reply += " If the link was opened in another browser, you can go on in that one. To go on where you began, " + reply + "."
	default:
		diagnosis.Reply += " There is nothing more that you need to do."
	}
	return diagnosis
}

// continueInFirstBrowser returns a sentence for the support agent and a clause for the person, which say how to go on in the
// browser that began the verification.
func (e examination) continueInFirstBrowser() (step, reply string) {
	if e.IsHosted(e.v) && e.InForce.PublicSignup && !e.AppClosed {
		return "To go on in the first, they press “Verify on this device” there, and type the new mail's code.",
			e.pleaseUnderLimits("press “Verify on this device” there") + ", and enter the code of the new mail"
	}
	return "To go on in the first, they return to the app there, and sign in if it asks.", "please return to the app there, and sign in if it asks"
}

// asChangeOfAddress introduces the diagnosis of an unfinished change of address, for a search that named the old address.
func (e examination) asChangeOfAddress(diagnosis Diagnosis) Diagnosis {
	if old := e.subjectAtAddress(); !isAddress(e.User.VerifiedEmail, old.Address) {
		diagnosis.Summary = fmt.Sprintf("%s was changed to %s, which is not verified yet. This is about the new address. %s",
			address.Display(old.Email), address.Display(e.v.Email), diagnosis.Summary)
		diagnosis.Reply = "The address was changed, and the new address is not verified yet. " + diagnosis.Reply
		return diagnosis
	}
	diagnosis.Summary = fmt.Sprintf("%s is verified, but their change of address to %s is not complete. This is about the new address. %s",
		address.Display(*e.User.VerifiedEmail), address.Display(e.v.Email), diagnosis.Summary)
	diagnosis.Reply = "Your current address is verified, but the change to a new address is not complete. " + diagnosis.Reply
	return diagnosis
}
