package story

import (
	"fmt"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/queries"
)

// Story is the answer to "I never got the mail".
type Story struct {
	Mood Mood
	// Happened and Next are for the agent, and Reply is for pasting to the person.
	Happened, Next, Reply string
}

// Explain tells where the current verification stands.
func (f *File) Explain() Story {
	v := f.Current()
	email, presses := address.Display(v.Email), f.pressesOf(v.ID)
	switch {
	case v.Status == ledger.StatusVerified:
		return f.verified(v, email)
	case v.Status == ledger.StatusCancelled:
		return Story{
			Plain, fmt.Sprintf("The attempt was cancelled at %s: %s.", f.clock(*v.CancelledAt), cancelCauses[*v.CancelCause]),
			"Its link is dead for good. They need to start again.",
			fmt.Sprintf("The request to verify %s was cancelled, so its link no longer works. Please start again.", email),
		}
	case f.Block != nil:
		return f.blocked(email)
	case len(presses) == 0:
		return Story{
			Plain, "The attempt is older than the retention period, so its receipts are gone.", "Resend, or ask them to start again.",
			fmt.Sprintf("The request to verify %s is too old to use. Please start again.", email),
		}
	}
	story := f.lastMail(v, email)
	if press := presses[0]; press.Reason != nil {
		story.Happened = fmt.Sprintf("The %s press %s, so no mail was due. %s", ordinal(len(presses)), f.rule(press), story.Happened)
		if press.RetryAt != nil && press.RetryAt.After(f.Now) && *press.Reason != ledger.ReasonBlocked {
			// Rounded up, so that a press in the minute named is not too early.
			due := press.RetryAt.Add(time.Minute - 1).Truncate(time.Minute)
			story.Next += fmt.Sprintf(" Another mail is due from %s.", f.clock(due))
			story.Reply += fmt.Sprintf(" You can ask for another mail after %s.", f.zoned(due))
		}
	}
	return story
}

func (f *File) verified(v queries.Verification, email string) Story {
	how := "by " + string(*v.Method)
	if *v.Method == ledger.MethodManual {
		how = "by an owner (manual), with no proof from the mailbox"
	}
	return Story{
		Good, fmt.Sprintf("The address was verified at %s, %s.", f.clock(*v.VerifiedAt), how), "There is nothing more to do here.",
		fmt.Sprintf("Your address %s was verified at %s. There is nothing more you need to do.", email, f.zoned(*v.VerifiedAt)),
	}
}

func (f *File) blocked(email string) Story {
	if f.Block.Kind == ledger.ReportKindComplaint {
		return Story{
			Bad, fmt.Sprintf("A mail was reported as spam at %s, so the address is blocked.", f.clock(f.Block.CreatedAt)),
			"If they do want our mail, unblock the address and resend.",
			fmt.Sprintf("An earlier mail to %s was reported as spam, so we stopped writing to it. Tell us if you would like us to send again.", email),
		}
	}
	return Story{
		Bad, fmt.Sprintf("A mail bounced at %s because there is no such mailbox, so the address is blocked until %s.", f.clock(f.Block.CreatedAt), f.clock(*f.Block.ExpiresAt)),
		"Check the spelling with them. If it is right and the mailbox now exists, unblock it and resend.",
		fmt.Sprintf("Our mail to %s came back because that mailbox doesn't exist. Please check the spelling and try again.", email),
	}
}

// lastMail follows the newest mail to this address, which may be another browser's.
func (f *File) lastMail(v queries.Verification, email string) Story {
	mail := first(f.Mails, func(m queries.OutboxEvent) bool { return f.verification(m.VerificationID).Address == v.Address })
	if mail == nil {
		return Story{
			Warn, "No mail has left for this person.", "Resend, or ask them to press resend.",
			fmt.Sprintf("We haven't sent a mail to %s for this request yet. Please press resend.", email),
		}
	}
	name := "the " + ordinal(f.mailsBy(queries.Receipt{VerificationID: mail.VerificationID, CreatedAt: mail.CreatedAt})) + " mail"
	switch mail.State {
	case ledger.MailQueued:
		return f.queued(mail, name, email)
	case ledger.MailBounced, ledger.MailFailed:
		return Story{
			Bad, fmt.Sprintf("Delivery of %s failed: %s.", name, troubles[*mail.FailureReason]), "Read the reply in the timeline. Resend once its cause is mended.",
			fmt.Sprintf("We couldn't deliver our mail to %s. Please check the spelling and that the mailbox has room, then ask for a new one.", email),
		}
	case ledger.MailCancelled:
		return Story{Warn, fmt.Sprintf("We withdrew %s: %s.", name, troubles[ledger.FailureTokenDead]), "Resend.", askAgain(email)}
	}
	return f.arrived(mail, name, email)
}

func askAgain(email string) string {
	return fmt.Sprintf("The link for %s no longer works. Please ask for a new mail.", email)
}

func (f *File) queued(mail *queries.OutboxEvent, name, email string) Story {
	story := Story{
		Warn, fmt.Sprintf("We queued %s at %s, and no worker has tried it yet.", name, f.clock(mail.CreatedAt)),
		"If this lasts more than a minute, tell whoever runs the service.",
		fmt.Sprintf("Your mail to %s is delayed, and we keep trying. You don't need to ask again.", email),
	}
	if mail.FailureReason != nil {
		story.Happened = fmt.Sprintf("We have been trying to send %s since %s: %s.", name, f.clock(mail.CreatedAt), troubles[*mail.FailureReason])
		story.Next = "It is retried by itself, so a resend won't help. " + story.Next
	}
	return story
}

func (f *File) arrived(mail *queries.OutboxEvent, name, email string) Story {
	story := Story{
		Plain, fmt.Sprintf("The relay took %s at %s.", name, f.clock(*mail.SettledAt)), "Ask them to look in spam, and to check the spelling.",
		fmt.Sprintf("We sent a mail to %s at %s. Please look in your spam folder, and check that the address is spelt right.", email, f.zoned(*mail.SettledAt)),
	}
	if mail.State == ledger.MailDelivered {
		story.Happened += " Their mail server accepted it."
	}
	token := f.tokenOf(mail.VerificationID)
	use := first(f.Uses, func(u queries.TokenUse) bool {
		return u.VerificationID == mail.VerificationID && u.TokenVersion == mail.TokenVersion
	})
	add := func(happened, next, reply string) Story {
		return Story{Warn, story.Happened + " " + happened, next, reply}
	}
	switch {
	case token == nil || token.ConsumedAt != nil:
	case token.RevokedAt != nil:
		return add("Its link was revoked at "+f.clock(*token.RevokedAt)+".", "Resend.", askAgain(email))
	case !token.ExpiresAt.After(f.Now):
		return add("Its link expired unused at "+f.clock(token.ExpiresAt)+".", "Resend.", askAgain(email))
	case use == nil:
	case use.Kind == ledger.UseKindCode:
		return add(fmt.Sprintf("A code was refused at %s (%s).", f.clock(use.CreatedAt), use.Outcome), "The link still works: ask them to use it.",
			fmt.Sprintf("The code didn't go through. Please use the link in our newest mail to %s instead.", email))
	case use.Kind == ledger.UseKindVisit:
		return add("Its link was opened at "+f.clock(use.CreatedAt)+", perhaps by a scanner, but nobody pressed Confirm.", "The link still works: ask them to open it and press Confirm.",
			fmt.Sprintf("Our mail reached %s. Please open its link, and press Confirm on the page that appears.", email))
	}
	return story
}
