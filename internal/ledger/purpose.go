package ledger

import (
	"slices"
	"time"
)

// Purpose says what a verification's proof is for. It is stored as text, so a new purpose needs no migration.
type Purpose string

// The purposes.
const (
	PurposeVerify  Purpose = "verify"
	PurposeSignIn  Purpose = "sign_in"
	PurposeReset   Purpose = "reset"
	PurposeApprove Purpose = "approve"
	PurposeInvite  Purpose = "invite"
)

// PurposeRules is one row of the table of purposes. Code asks for a rule, and never compares a purpose with a particular value.
type PurposeRules struct {
	Purpose Purpose
	// Label is what operators see, as in "Password reset".
	Label string
	// LifetimeSetting names the setting that says how long a mail works. Stored settings that lack it use DefaultLifetime,
	// so a released default must never change.
	LifetimeSetting string
	DefaultLifetime time.Duration
	DefaultMethods  MethodSet
	CodeDigits      int

	// NeedsContext is true if a proof is useless unless the app says what it is for, both when it asks and when it confirms.
	NeedsContext bool
	// HasCooldownPerContext is true if requests with different contexts don't hold each other back.
	HasCooldownPerContext bool
	// IsAwaited is true if someone is always waiting for the mail, so that it goes ahead of other creates.
	IsAwaited bool
	// IsSentByOthers is true if someone other than the mail's reader asks for it, so that the reader can't start again.
	IsSentByOthers bool
	// HasTypedAddress is true if the person asks for a single-use mail by typing their address, which they may have mistyped.
	HasTypedAddress bool
	// IgnoresComplaints is true if an earlier spam report does not block the mail, because the person needs it to use their account.
	IgnoresComplaints bool
	// HasLastResortMail is true if a mailbox whose budget is spent may still get one mail when it has no working link.
	HasLastResortMail bool
	// ScreensAddresses is true if the mail brings a new address into the app, so that the app's rules for addresses apply.
	ScreensAddresses bool

	// A proof always cancels the user's other open verifications with the same purpose and context. It also cancels the ones with
	// a purpose in Cancels, and the ones at any other address with a purpose in CancelsElsewhere, or with any if CancelsAllElsewhere.
	Cancels, CancelsElsewhere []Purpose
	CancelsAllElsewhere       bool
}

// purposeTable describes every difference between the purposes, apart from IsSingleUse. To add a purpose, add a row here and
// its messages in internal/locale. Then list its name for clients in web/api/openapi.yaml.
var purposeTable = []PurposeRules{
	{
		Purpose:             PurposeVerify,
		Label:               "Verification",
		LifetimeSetting:     "link_lifetime",
		DefaultLifetime:     24 * time.Hour,
		DefaultMethods:      LinkAndCode,
		CodeDigits:          6,
		ScreensAddresses:    true,
		CancelsAllElsewhere: true,
	}, {
		Purpose:           PurposeSignIn,
		Label:             "Sign-in",
		LifetimeSetting:   "sign_in_lifetime",
		DefaultLifetime:   20 * time.Minute,
		DefaultMethods:    LinkAndCode,
		CodeDigits:        8,
		IsAwaited:         true,
		IgnoresComplaints: true,
		HasLastResortMail: true,
		HasTypedAddress:   true,
	}, {
		Purpose:           PurposeReset,
		Label:             "Password reset",
		LifetimeSetting:   "reset_lifetime",
		DefaultLifetime:   30 * time.Minute,
		DefaultMethods:    LinkAndCode,
		CodeDigits:        8,
		IsAwaited:         true,
		IgnoresComplaints: true,
		HasLastResortMail: true,
		HasTypedAddress:   true,
		// Whoever knew the old password may have begun any of these.
		Cancels:          []Purpose{PurposeSignIn, PurposeReset, PurposeApprove},
		CancelsElsewhere: []Purpose{PurposeVerify},
	}, {
		Purpose:           PurposeApprove,
		Label:             "Approval",
		LifetimeSetting:   "approve_lifetime",
		DefaultLifetime:   10 * time.Minute,
		DefaultMethods:    CodeOnly,
		CodeDigits:        8,
		NeedsContext:      true,
		IsAwaited:         true,
		IgnoresComplaints: true,
	}, {
		Purpose:               PurposeInvite,
		Label:                 "Invitation",
		LifetimeSetting:       "invite_lifetime",
		DefaultLifetime:       7 * 24 * time.Hour,
		DefaultMethods:        LinkOnly,
		CodeDigits:            8,
		HasCooldownPerContext: true,
		IsSentByOthers:        true,
		ScreensAddresses:      true,
	},
}

// PurposeNames returns the names of the purposes that match, as an array parameter of SQL takes them. It never returns nil.
func PurposeNames(matches func(Purpose) bool) []string {
	names := []string{}
	for _, purpose := range Purposes {
		if matches(purpose) {
			names = append(names, string(purpose))
		}
	}
	return names
}

// Purposes lists them all, in the table's order.
var Purposes = func() (all []Purpose) {
	for _, rules := range purposeTable {
		all = append(all, rules.Purpose)
	}
	return all
}()

// Rules returns the purpose's row of the table, or an empty row if there is no such purpose.
func (p Purpose) Rules() PurposeRules {
	if i := slices.Index(Purposes, p); i >= 0 {
		return purposeTable[i]
	}
	return PurposeRules{}
}

// IsSingleUse reports whether a proof allows one action, such as a sign-in, and says nothing lasting about the account's address.
// That holds for every purpose except verify. Each such request is a verification of its own. It never changes the user's verified
// address, is never reminded or part of an experiment, and sends no verification webhook. SQL writes this as purpose <> 'verify',
// or for a proven verification as is_spent.
func (p Purpose) IsSingleUse() bool { return p != PurposeVerify }

// MethodSet says which of a token's link and code are mailed. A method that is left out cannot confirm.
type MethodSet string

// The sets.
const (
	LinkAndCode MethodSet = "both"
	LinkOnly    MethodSet = "link"
	CodeOnly    MethodSet = "code"
)

// HasLink reports whether the mail has a link.
func (m MethodSet) HasLink() bool { return m != CodeOnly }

// HasCode reports whether the mail has a code.
func (m MethodSet) HasCode() bool { return m != LinkOnly }

// List returns the methods as the API shows them.
func (m MethodSet) List() []Method {
	if m == LinkAndCode {
		return []Method{MethodLink, MethodCode}
	}
	return []Method{Method(m)}
}
