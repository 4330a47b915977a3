package report

// This file diagnoses an address that the app's rules refuse. A refused request leaves no record, so the diagnosis applies
// today's rules to the address.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
)

// refusalUnder returns why an app's settings refuse an address for a purpose. It returns nil if they accept it, or if asked is no address.
func refusalUnder(current *settings.Settings, asked string, purpose ledger.Purpose) *address.Refusal {
	parsed, err := address.Parse(asked)
	if err != nil {
		return nil
	}
	return current.AddressRules(cmp.Or(purpose, ledger.PurposeVerify)).Screen(parsed)
}

// refusalWords returns a clause that names the setting behind a refusal, and a clause that says how to lift it.
func refusalWords(refusal *address.Refusal) (why, remedy string) {
	switch {
	case refusal.Defect == address.Disposable:
		return "its domain is a disposable mail service, and block_disposable is on", "turn block_disposable off"
	case refusal.BlockedBy != "":
		return "blocked_domains has " + refusal.BlockedBy, "take " + refusal.BlockedBy + " out of blocked_domains"
	}
	return "its domain is not in allowed_domains", "add its domain to allowed_domains"
}

// diagnoseRefusal explains a refused address. name is the wording for the address in the reply.
func diagnoseRefusal(refusal *address.Refusal, name string) Diagnosis {
	why, remedy := refusalWords(refusal)
	diagnosis := Diagnosis{
		Cause:    AddressRefused,
		Mood:     Bad,
		Summary:  fmt.Sprintf("The app refuses this address, because %s. A refused request gets no mail, and leaves no record.", why),
		NextStep: fmt.Sprintf("Have them use another address. If this one should be accepted, ask someone who may change the settings to %s.", remedy),
		Reply:    fmt.Sprintf("We can't accept %s, because we don't take addresses at that domain. Please check its spelling, or use another address.", name),
	}
	if refusal.Suggestion != "" {
		meant := address.Display(refusal.Suggestion)
		diagnosis.Cause, diagnosis.Mood = Typo, Warn
		diagnosis.Summary = fmt.Sprintf("This looks like a typo for %s. %s", meant, diagnosis.Summary)
		diagnosis.NextStep = "Check the spelling with them, and have them start again with the right address."
		diagnosis.Reply = fmt.Sprintf("That address looks misspelt. Should it end in %s? Please enter your address again, and check its spelling.",
			address.Stored(meant).Domain)
	}
	return diagnosis
}

// withRefusalOfUnknown amends the diagnosis of a search that identified no one person, if the apps that were searched refuse the address.
func (r *Reader) withRefusalOfUnknown(ctx context.Context, inquiry Inquiry, apps []ledger.App) (Inquiry, error) {
	diagnosis := &inquiry.Diagnosis
	if _, defect := address.Parse(inquiry.Asked); defect != nil && len(inquiry.People) == 0 && strings.Count(inquiry.Asked, "@") == 1 {
		diagnosis.Summary += " This is not an address that we would accept. " + defect.Error()
	}

	var refusals []*address.Refusal
	var notes strings.Builder
	for _, app := range apps {
		current, err := r.settings.Current(ctx, app.ID)
		if err != nil {
			return Inquiry{}, err
		}
		if refusal := refusalUnder(current, inquiry.Asked, inquiry.Purpose); refusal != nil {
			why, _ := refusalWords(refusal)
			refusals = append(refusals, refusal)
			fmt.Fprintf(&notes, " The app %s refuses this address, because %s.", app.Name, why)
		}
	}
	switch {
	case len(refusals) == 0:
	case len(refusals) < len(apps):
		diagnosis.Summary += notes.String()
		diagnosis.NextStep = "Ask which app they mean. In an app that refuses the address, they need another. Otherwise: " + diagnosis.NextStep
	default:
		*diagnosis = diagnoseRefusal(refusals[0], address.Display(inquiry.Asked))
		if len(apps) > 1 && diagnosis.Cause == AddressRefused {
			diagnosis.Summary = "Nobody has this address. Every app refuses it, and a refused request leaves no record." + notes.String()
		}
		if inquiry.IsBlocked {
			diagnosis.Summary += " The address is also blocked."
		}
	}
	return inquiry, nil
}

// withRefusal amends a person's diagnosis if the app's rules now refuse the address. A finished request needs no amendment, and
// an open one keeps its diagnosis, because the rules stop only new requests.
func (e examination) withRefusal(diagnosis Diagnosis) Diagnosis {
	if e.isMistyped(e.v.Address) {
		return e.withRefusalOfNearSpelling(diagnosis)
	}
	refusal := refusalUnder(e.InForce, e.v.Email, e.DiagnosedPurpose())
	if refusal == nil || diagnosis.Cause == Verified || diagnosis.Cause == Used || diagnosis.Cause == Typo {
		return diagnosis
	}
	refusal.Suggestion = "" // a likely typo was ruled out above
	refused := diagnoseRefusal(refusal, e.name)
	if diagnosis.Cause == NotRequested {
		return refused
	}
	why, _ := refusalWords(refusal)
	diagnosis.Summary += fmt.Sprintf(" The app now refuses new requests for this address, because %s.", why)
	if diagnosis.Cause == AddressChanged {
		diagnosis.NextStep = "They go on with the new address."
		diagnosis.Reply = "The address was changed, so our earlier mail no longer works. Please go on with the new address."
	} else if !e.v.Open() || e.mustStartAgain() {
		diagnosis.NextStep, diagnosis.Reply = refused.NextStep, refused.Reply
	}
	return diagnosis
}

// withRefusalOfNearSpelling amends the diagnosis of a search that found only a similar address. That address stays the likelier
// explanation if the rules accept it.
func (e examination) withRefusalOfNearSpelling(diagnosis Diagnosis) Diagnosis {
	refusal := refusalUnder(e.InForce, e.Asked, e.Purpose)
	if refusal == nil {
		return diagnosis
	}
	refused := diagnoseRefusal(refusal, address.Display(e.Asked))
	if refusalUnder(e.InForce, e.v.Email, e.Purpose) != nil {
		return refused
	}
	why, _ := refusalWords(refusal)
	diagnosis.Summary += fmt.Sprintf(" The app refuses the address that you asked for, because %s.", why)
	diagnosis.NextStep = "Check the spelling with them, and don't quote the address that was found. If you had it right, they need another address."
	// The reply is the same as when nobody matches, so that it doesn't reveal that somebody has a similar address.
	diagnosis.Reply = refused.Reply
	return diagnosis
}
