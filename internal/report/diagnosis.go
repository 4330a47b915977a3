package report

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

// Diagnosis is the answer to "I never got the mail".
type Diagnosis struct {
	Cause Finding
	Mood  Mood
	// Summary and NextStep are for the support agent. The step is one that works now.
	Summary  string
	NextStep string
	// Reply is for the person. It names no address but the one that was asked for.
	Reply string
}

// Finding is why someone has not verified an address, or that they have. The values are in the API.
type Finding string

// The causes. A diagnosis has the first that holds.
const (
	NotFound Finding = "not_found"
	Several  Finding = "several"
	Verified Finding = "verified"
	Typo     Finding = "typo"

	AddressChanged Finding = "address_changed"
	Declined       Finding = "declined"
	Cancelled      Finding = "cancelled"

	Blocked   Finding = "blocked"
	Complaint Finding = "complaint"
	// A mail that has not arrived gives its ledger.Cause. These are the usual ones.
	NoSuchMailbox = Finding(ledger.CauseNoSuchMailbox)
	OurRelay      = Finding(ledger.CauseOurRelay)
	Deferred      = Finding(ledger.CauseDeferred)

	// A request that met a cooldown or a budget gives its ledger.Reason. NoMail is for any other that got none.
	NoMail Finding = "no_mail"

	LinkExpired        Finding = "link_expired"
	LinkRevoked        Finding = "link_revoked"
	CodeLocked         Finding = "code_locked"
	OpenedNotConfirmed Finding = "opened_not_confirmed"
	Sent               Finding = "sent"
)

// Inquiry is a search with its diagnosis.
type Inquiry struct {
	Found
	Diagnosis Diagnosis
	// History is nil unless one person is meant.
	History *History
	// IsBlocked says that nobody is meant, and the address that was asked for is blocked.
	IsBlocked bool
	// Elsewhere has unverified people with a near spelling in other apps. It is set only if somebody matched exactly.
	Elsewhere []Match
}

// Inquire searches, and diagnoses whoever is meant. Times are spelt in the zone.
func (r *AppReader) Inquire(ctx context.Context, typed string, zone *time.Location) (Inquiry, error) {
	found, err := r.Search(ctx, typed)
	if err != nil {
		return Inquiry{}, err
	}
	return r.diagnose(ctx, found, zone)
}

func (r *Reader) diagnose(ctx context.Context, found Found, zone *time.Location) (_ Inquiry, err error) {
	inquiry := Inquiry{Found: found}
	switch meant := found.meant(); len(meant) {
	case 0:
		return r.inquireOfNobody(ctx, found, zone)
	case 1:
		if inquiry.History, err = r.History(ctx, meant[0].UserID, found.AddressFor(meant[0]), zone); err != nil {
			return Inquiry{}, err
		}
		inquiry.Diagnosis = inquiry.History.Diagnose()
	default:
		inquiry.Diagnosis = diagnoseSeveral(found, len(meant))
	}
	return inquiry, nil
}

func diagnoseNobody(asked string) Diagnosis {
	return Diagnosis{
		Cause:    NotFound,
		Mood:     Warn,
		Summary:  "Nobody matches. They may have given another address, or none reached us, or their records were erased.",
		NextStep: "Ask for the reference on the page where they wait, or look for their user id. If they have neither, have them start again.",
		Reply:    replyForUnknown(asked),
	}
}

// replyForUnknown also answers a typo, so that it doesn't tell whether somebody signed up with a near spelling.
func replyForUnknown(asked string) string {
	parsed, err := address.Parse(asked)
	if err != nil {
		return "We can't find your request. Please tell us the address that you entered, or the reference on the page where you wait for our mail."
	}
	return fmt.Sprintf("We have no request to verify %s. The usual reason is a typing mistake in the form. "+
		"Please enter your address again, and check its spelling.", address.Display(parsed.String()))
}

func diagnoseSeveral(found Found, people int) Diagnosis {
	told := Diagnosis{
		Cause:    Several,
		Mood:     Warn,
		Summary:  fmt.Sprintf("More than one person matches: %d.", people),
		NextStep: "Search for their user id, or for the reference on the page where they wait.",
		Reply:    "To find your request, we need the reference on the page where you wait for our mail. Please send it to us.",
	}
	if apps := countApps(found.People); apps > 1 && !found.Near {
		told.Summary = fmt.Sprintf("There is a match in %d apps.", apps)
		told.NextStep = "Open the one that they mean. The newest attempt is the likeliest."
		told.Reply = "Please tell us which of our products you are signing up for, or send the reference on the page where you wait for our mail."
	}
	if found.Near {
		told.Summary = fmt.Sprintf("Nobody has this address, and %d people have a near spelling of it.", people)
		told.Reply = replyForUnknown(found.Asked)
	}
	return told
}
