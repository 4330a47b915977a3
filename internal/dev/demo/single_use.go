package demo

// The sample's traffic for the single-use purposes, such as sign-ins and invitations.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
)

// sampleReturnURL is the page of the made-up app to which a link leads back.
const sampleReturnURL = "https://app.example/done"

// singleUsePurposes lists the purposes for which people come back.
var singleUsePurposes = slices.DeleteFunc(slices.Clone(ledger.Purposes), func(p ledger.Purpose) bool { return !p.IsSingleUse() })

// comeBackLater may schedule a request with a single-use purpose for a person who has just completed another request.
func (p *person) comeBackLater() {
	if p.hosted || !p.chance(0.45) {
		return
	}
	// The smaller of two picks favours the first purposes in the table, so that sign-ins are the most common.
	purpose := singleUsePurposes[min(p.random.IntN(len(singleUsePurposes)), p.random.IntN(len(singleUsePurposes)))]
	again := &person{simulation: p.simulation, name: p.name, domain: p.domain, locale: p.locale, purpose: purpose}
	// A purpose that screens addresses brings somebody new into the app, as an invitation does.
	if purpose.Rules().ScreensAddresses {
		again.name += "-friend"
		again.domain = domains[p.random.IntN(len(domains))]
	}
	p.after(p.around(12*time.Hour), again.askForSingleUse)
}

func (p *person) askForSingleUse(ctx context.Context) error {
	form := verification.Form{Email: p.name + "@" + p.domain, Locale: p.locale, Purpose: string(p.purpose), ReturnURL: sampleReturnURL}
	if rules := p.purpose.Rules(); rules.NeedsContext || rules.HasCooldownPerContext {
		project := p.random.IntN(100) + 1
		form.Context = fmt.Sprint("project:", project)
		form.Description = fmt.Sprintf("%s for the sample project %d", rules.Label, project)
	}
	answer, err := p.service.Create(ctx, caller(), p.name, form)
	if err != nil {
		return err
	}
	p.id = answer.Receipt.VerificationID
	p.follow(answer)
	if p.chance(0.15) {
		// An impatient person asks again at once, within the cooldown.
		_, err = p.service.Create(ctx, caller(), p.name, form)
	}
	return err
}
