package report

// An address that gets no mail, whether or not anyone has it.

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// inquireOfNobody looks for a block, which outlasts an erasure and can come before any request.
func (r *Reader) inquireOfNobody(ctx context.Context, found Found, zone *time.Location) (Inquiry, error) {
	inquiry := Inquiry{Found: found, Diagnosis: diagnoseNobody(found.Asked)}
	block, err := postgres.Optional(r.db.PersonBlock(ctx, r.keyring.AddressHash(found.Asked)))
	if err != nil {
		return Inquiry{}, fmt.Errorf("read the address's block: %w", err)
	}
	if block == nil {
		return inquiry, nil
	}
	spell := func(at time.Time) string {
		return at.In(zone).Format("15:04 on 2 January 2006, ") + zoneName(at.In(zone))
	}
	told := diagnoseBlock(ledger.Block(*block), address.Display(found.Asked), "have them start again", spell)
	told.Cause = NotFound
	told.Summary = "Nobody matches, but the address would get no mail. " + told.Summary
	return Inquiry{Found: found, Diagnosis: told, IsBlocked: true}, nil
}

// diagnoseBlock explains a block. Its reply calls the address name. The clause then says what the agent does after
// unblocking, such as "resend", and spell writes a time for the agent.
func diagnoseBlock(block ledger.Block, name, then string, spell func(time.Time) string) Diagnosis {
	since := spell(block.CreatedAt)
	unblock := "unblock the address, then " + then + "."
	switch {
	case block.ByOperator:
		return Diagnosis{
			Cause:    Blocked,
			Mood:     Bad,
			Summary:  fmt.Sprintf("An operator blocked the address at %s.", since),
			NextStep: "If no timeline gives the reason, ask an owner, who can read it in the audit log. If it no longer holds, " + unblock,
			Reply:    fmt.Sprintf("We have stopped sending mail to %s. Tell us if you would like us to send again.", name),
		}
	case block.Kind == ledger.ReportKindComplaint:
		return Diagnosis{
			Cause:    Complaint,
			Mood:     Bad,
			Summary:  fmt.Sprintf("A mail was reported as spam at %s, so the address is blocked.", since),
			NextStep: "If they do want our mail, " + unblock,
			Reply: fmt.Sprintf("An earlier mail to %s was reported as spam, so we stopped writing to it. "+
				"Tell us if you would like us to send again.", name),
		}
	}
	return Diagnosis{
		Cause: NoSuchMailbox,
		Mood:  Bad,
		Summary: fmt.Sprintf("A mail bounced at %s because there is no such mailbox, so the address is blocked until %s.",
			since, spell(*block.ExpiresAt)),
		NextStep: "Check the spelling with them. If it is right and the mailbox now exists, " + unblock,
		Reply: fmt.Sprintf("Our mail to %s came back because that mailbox doesn't exist. Please check the spelling, "+
			"and enter the right address. If it is right, tell us, and we will send again.", name),
	}
}
