package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// Diagnosis is the answer to "I never got the mail".
type Diagnosis struct {
	Cause Finding
	Mood  Mood
	// Summary and NextStep are for the support agent. NextStep suggests only an action that would work right now.
	Summary  string
	NextStep string
	// Reply is text that the agent can send to the person. It never reveals an address other than the one searched for.
	Reply string
}

// Finding is the result of a diagnosis: why a request has not been completed, or that it has. The values are part of the public API.
type Finding string

// The findings, in the order in which they are checked. A diagnosis reports the first that applies.
const (
	// AddressRefused says that the app's rules refuse the address, so that a request for it left no record.
	AddressRefused Finding = "address_refused"
	NotFound       Finding = "not_found"
	Several        Finding = "several"
	// NotRequested says that the person is known, but that their address has had no request with the purpose that was asked about.
	NotRequested Finding = "not_requested"
	// Verified is only for the purpose verify. A single-use verification that has been proven is Used.
	Verified Finding = "verified"
	Used     Finding = "used"
	// Typo says that nobody has the address but one person's is nearest within two edits, or that its provider is misspelt, or
	// that its unproven attempt has expired and a near spelling was entered afterwards.
	Typo Finding = "typo"

	AddressChanged Finding = "address_changed"
	Declined       Finding = "declined"
	Superseded     Finding = "superseded"
	Cancelled      Finding = "cancelled"

	Blocked   Finding = "blocked"
	Complaint Finding = "complaint"
	// If a mail has not arrived, the finding is the mail's ledger.Cause. These three are the most common.
	NoSuchMailbox = Finding(ledger.CauseNoSuchMailbox)
	OurRelay      = Finding(ledger.CauseOurRelay)
	Deferred      = Finding(ledger.CauseDeferred)

	// If a cooldown or a budget suppressed the request, the finding is the receipt's ledger.Reason. NoMail covers
	// every other request that got no mail.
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
	// History is nil unless the search identified exactly one person.
	History *History
	// IsBlocked is true if the search identified nobody, but the address that was searched for is blocked.
	IsBlocked bool
	// Elsewhere lists unverified people in other apps who have a similar address. It is set only if there was an exact match.
	Elsewhere []Match
}

// Inquire searches the app for a person, and explains what became of their request with a purpose. If purpose is empty, it explains
// their latest request. Times are given in zone.
func (r *AppReader) Inquire(ctx context.Context, typed string, purpose ledger.Purpose, zone *time.Location) (Inquiry, error) {
	found, err := r.Search(ctx, typed)
	if err != nil {
		return Inquiry{}, err
	}
	return r.diagnose(ctx, []ledger.App{{ID: r.app}}, found, purpose, zone)
}

// diagnose explains the result of a search in the given apps.
func (r *Reader) diagnose(ctx context.Context, apps []ledger.App, found Found, purpose ledger.Purpose, zone *time.Location) (_ Inquiry, err error) {
	found.Purpose = cmp.Or(purpose, found.Purpose)
	inquiry := Inquiry{Found: found}
	switch meant := found.likelyMatches(); len(meant) {
	case 0:
		if inquiry, err = r.inquireOfNobody(ctx, found, zone); err != nil {
			return Inquiry{}, err
		}
		return r.withRefusalOfUnknown(ctx, inquiry, apps)
	case 1:
		question := Question{Asked: found.AddressFor(meant[0]), Purpose: found.Purpose, Zone: zone}
		if inquiry.History, err = r.History(ctx, meant[0].UserID, question); err != nil {
			return Inquiry{}, err
		}
		inquiry.Diagnosis = inquiry.History.Diagnose()
	default:
		inquiry.Diagnosis = diagnoseSeveral(found, len(meant))
		if found.Near && !isSameMailbox(meant[0].address, found.Asked) {
			return r.withRefusalOfUnknown(ctx, inquiry, apps)
		}
	}
	return inquiry, nil
}

func diagnoseNobody(found Found) Diagnosis {
	diagnosis := Diagnosis{
		Cause:    NotFound,
		Mood:     Warn,
		Summary:  "Nobody matches. They may have given another address, or none reached us, or their records were erased.",
		NextStep: "Ask for the reference on the page where they wait, or look for their user id. If they have neither, have them start again.",
		Reply:    replyForUnknown(found.Asked, found.Purpose),
	}
	if len(found.People) > 0 {
		diagnosis.Summary = "There is no exact match. The console's search lists addresses that begin alike, but they may be other people's."
		diagnosis.NextStep = "Ask for their whole address or the reference on the page where they wait, and don't quote a listed address. " +
			"If neither finds them, have them start again."
	}
	return diagnosis
}

// replyForUnknown returns the reply that support can send about an address that matches no user. A probable typo gets the same reply, so
// that the reply doesn't reveal whether somebody signed up with a similar address.
func replyForUnknown(asked string, purpose ledger.Purpose) string {
	parsed, err := address.Parse(asked)
	if err != nil {
		return "We can't find your request. Please tell us the address that you entered, or the reference on the page where you wait for our mail."
	}
	return fmt.Sprintf("We have no %s. The usual reason is a typing mistake in the form. "+
		"Please enter your address again, and check its spelling.", requestWords(cmp.Or(purpose, ledger.PurposeVerify), address.Display(parsed.String())))
}

func diagnoseSeveral(found Found, people int) Diagnosis {
	diagnosis := Diagnosis{
		Cause:    Several,
		Mood:     Warn,
		Summary:  fmt.Sprintf("More than one person matches: %d.", people),
		NextStep: "Search for their user id, or for the reference on the page where they wait.",
		Reply:    "To find your request, we need the reference on the page where you wait for our mail. Please send it to us.",
	}
	if apps := countApps(found.People); apps > 1 && !found.Near {
		diagnosis.Summary = fmt.Sprintf("There is a match in %d apps.", apps)
		diagnosis.NextStep = "Open the one that they mean. The newest attempt is the likeliest."
		diagnosis.Reply = "Please tell us which of our products you mean, or send the reference on the page where you wait for our mail."
	}
	if found.Near {
		diagnosis.Summary = fmt.Sprintf("Nobody has this address, and %d people have a near spelling of it.", people)
		diagnosis.Reply = replyForUnknown(found.Asked, found.Purpose)
	}
	return diagnosis
}

// examination holds the inputs of one diagnosis: a person's history, and the verification that is being diagnosed.
type examination struct {
	*History
	// v is the verification that is being diagnosed, as History.Subject chose it.
	v ledger.Verification
	// name is how the reply refers to v's address. It is "your address" if the search was for a different address.
	name string
	// methods are those of the mail that is being diagnosed. That mail may belong to an earlier verification than v.
	methods ledger.MethodSet
}

// Diagnose explains whether the request that Subject chooses has been completed and, if it has not, why not and what to do next.
func (h *History) Diagnose() Diagnosis {
	e := examination{History: h, v: h.Subject(), name: "your address"}
	isChange := h.IsAboutChange()
	switch {
	case isChange:
		e.name = "your new address"
	case h.Asked == "" || h.Asked == e.v.Address:
		e.name = address.Display(e.v.Email)
	}
	e.methods = e.v.Methods
	if mail := e.newestOpenMail(); mail != nil && e.v.Open() {
		e.methods = e.verification(mail.VerificationID).Methods
	}
	diagnosis := e.withLaterTypo(e.withRefusal(e.diagnose()))
	hasSingleUse := slices.ContainsFunc(h.Verifications, func(v ledger.Verification) bool { return v.Purpose.IsSingleUse() })
	if hasSingleUse && diagnosis.Cause != NotRequested && diagnosis.Cause != AddressRefused {
		diagnosis.Summary = e.v.Purpose.Rules().Label + ": " + diagnosis.Summary
	}
	if isChange {
		diagnosis = e.asChangeOfAddress(diagnosis)
	} else if h.Asked != e.v.Address && isSameMailbox(e.v.Address, h.Asked) {
		diagnosis.Summary = fmt.Sprintf("They entered %s, another spelling of the same mailbox. %s", address.Display(e.v.Email), diagnosis.Summary)
	}
	if h.AppClosed && diagnosis.Cause != Verified && diagnosis.Cause != Used {
		diagnosis = e.inClosedApp(diagnosis)
	}
	diagnosis.Reply = e.withPurposeNamed(diagnosis.Reply)
	diagnosis.Summary += fmt.Sprintf(" All times are %s.", zoneName(h.Now.In(h.Zone)))
	return diagnosis
}

// inClosedApp amends a diagnosis for a closed app. It replaces any advice to start again, since a
// closed app starts no verification.
func (e examination) inClosedApp(diagnosis Diagnosis) Diagnosis {
	diagnosis.Summary += " Their app is closed, and starts no new verification."
	if !e.v.Open() || diagnosis.Cause == Typo || diagnosis.Cause == NotRequested || diagnosis.Cause == AddressRefused || e.mustStartAgain() {
		diagnosis.NextStep = "Nothing, unless an owner reopens the app."
		diagnosis.Reply = "We no longer verify addresses for this product, so we can't send you a new mail."
		if e.DiagnosedPurpose().IsSingleUse() {
			diagnosis.Reply = "We no longer send mail for this product."
		}
	}
	return diagnosis
}

func (e examination) diagnose() Diagnosis {
	meant, isMisspelt := e.InForce.AddressRules(e.v.Purpose).Suggest(address.Stored(e.v.Email))
	switch {
	case e.isMistyped(e.v.Address):
		return e.nearSpelling()
	case e.v.Purpose != e.DiagnosedPurpose():
		return e.notRequested()
	case e.v.Status == ledger.StatusVerified && e.v.Purpose.IsSingleUse():
		return e.used()
	case e.v.Status == ledger.StatusVerified:
		return e.verified()
	case isMisspelt && e.proofOfAddress() == nil:
		return e.misspeltProvider(meant)
	case e.v.Status == ledger.StatusCancelled:
		return e.cancelled()
	case e.isBlocked():
		return e.blocked()
	}
	diagnosis := e.open()
	if e.Block != nil {
		diagnosis.Summary += " An earlier spam report blocks some mail to this address, but not this mail."
	}
	return diagnosis
}

func (e examination) isBlocked() bool { return e.Block != nil && e.Block.Stops(e.v.Purpose, e.Now) }

// proofOfAddress returns a verification of any purpose that has proven the diagnosed address, or nil. Such an address is no typo.
func (e examination) proofOfAddress() *ledger.Verification {
	if e.v.VerifiedAt != nil {
		return &e.v
	}
	return first(e.Verifications, func(v ledger.Verification) bool { return v.Address == e.v.Address && v.VerifiedAt != nil })
}

func (e examination) blocked() Diagnosis {
	diagnosis := diagnoseBlock(*e.Block, e.v.Purpose, e.name, e.resend(), e.timeForAgent)
	if diagnosis.Cause != NoSuchMailbox {
		return diagnosis // a block by an operator or after a complaint outlasts a streak of refusals
	}
	return e.unlessInStreak(diagnosis)
}

func (e examination) nearSpelling() Diagnosis {
	diagnosis := Diagnosis{
		Cause: Typo,
		Mood:  Warn,
		Summary: fmt.Sprintf("Nobody has the address that you asked for, but %s was entered at %s. They probably mistyped it.",
			address.Display(e.v.Email), e.timeForAgent(e.v.CreatedAt)),
		NextStep: "Don't quote that address to them, as it may be somebody else's. " + e.howToCorrect(),
		Reply:    replyForUnknown(e.Asked, e.Purpose),
	}
	if proof := e.proofOfAddress(); proof != nil {
		proven := "was verified"
		if proof.Purpose.IsSingleUse() {
			proven = "used a mail of ours"
		}
		diagnosis.Summary = fmt.Sprintf("Nobody has the address that you asked for. "+
			"%s %s at %s, so it is either somebody else's, or the typo is in your search.",
			address.Display(e.v.Email), proven, e.timeForAgent(*proof.VerifiedAt))
		diagnosis.NextStep = "Check the spelling with them, and don't quote that address. If you had it right, have them start again."
	}
	return diagnosis
}

// withLaterTypo amends the diagnosis of an attempt that has run out, if a near spelling of its address was entered afterwards.
// The reply stays as it is, because the later attempt may be somebody else's.
func (e examination) withLaterTypo(diagnosis Diagnosis) Diagnosis {
	typo := e.LaterTypo
	isRefused := refusalUnder(e.InForce, e.v.Email, e.v.Purpose) != nil
	if typo == nil || isRefused || !slices.Contains([]Finding{LinkExpired, LinkRevoked, Cancelled, Declined, AddressChanged}, diagnosis.Cause) {
		return diagnosis
	}
	if diagnosis.Cause == AddressChanged && typo.UserID != e.v.UserID {
		return diagnosis // the person moved to a different address, so the near spelling is somebody else's
	}
	diagnosis.Cause, diagnosis.Mood = Typo, Warn
	diagnosis.Summary = fmt.Sprintf("%s was entered at %s, so they may have tried again and mistyped it. Their attempt with this address is older. %s",
		address.Display(typo.Email), e.timeForAgent(typo.StartedAt), diagnosis.Summary)
	diagnosis.NextStep = fmt.Sprintf("Don't quote that address to them, as it may be somebody else's. %s They should check the spelling.",
		sentence(e.startAgainUnderLimits()))
	return diagnosis
}

func (e examination) misspeltProvider(meant address.Address) Diagnosis {
	question := fmt.Sprintf("Should it end in %s?", meant.Domain)
	if meant.Local != address.Stored(e.v.Email).Local {
		question = fmt.Sprintf("Should it be at %s, in ordinary letters?", meant.Domain)
	}
	diagnosis := Diagnosis{
		Cause: Typo,
		Mood:  Warn,
		Summary: fmt.Sprintf("%s was entered at %s, which looks like a typo for %s.",
			address.Display(e.v.Email), e.timeForAgent(e.v.CreatedAt), meant),
		NextStep: e.howToCorrect(),
		Reply:    fmt.Sprintf("That address looks misspelt. %s Please enter your address again, and check its spelling.", question),
	}
	if e.v.Status == ledger.StatusCancelled && cancelledAs[*e.v.CancelCause] == AddressChanged {
		ended := e.cancelled()
		diagnosis.Summary += " " + ended.Summary
		diagnosis.NextStep = ended.NextStep
		diagnosis.Reply = ended.Reply
	}
	return diagnosis
}

func (e examination) howToCorrect() string {
	switch {
	case e.v.Purpose.Rules().IsSentByOthers:
		return "Have the sender correct the address in the app, which then asks for a new mail."
	case !e.IsHosted(e.v):
		return "Have them correct the address in the app, which then asks for a new mail."
	case e.v.Open() && e.InForce.PublicSignup:
		return "Have them press “Wrong address? Correct it” on the page where they wait, or sign up again."
	}
	return sentence(e.startAgain())
}

// startAgain returns a clause for Diagnosis.NextStep that tells the support agent how the person can start a new verification.
func (e examination) startAgain() string {
	switch {
	case e.v.Purpose.Rules().IsSentByOthers:
		return "have the sender make a new request in the app"
	case !e.IsHosted(e.v):
		return "have them start again in the app"
	case e.InForce.PublicSignup:
		return "have them sign up again"
	}
	return "have the app start a verification, as the signup form is closed"
}

var cancelledAs = map[ledger.CancelCause]Finding{
	ledger.CancelCauseAPI:           Cancelled,
	ledger.CancelCauseOperator:      Cancelled,
	ledger.CancelCauseSuperseded:    Superseded,
	ledger.CancelCauseAddressChange: AddressChanged,
	ledger.CancelCauseCorrection:    AddressChanged,
	ledger.CancelCauseDeclined:      Declined,
}

func (e examination) cancelled() Diagnosis {
	diagnosis := Diagnosis{
		Cause: cancelledAs[*e.v.CancelCause],
		Mood:  Plain,
		Summary: fmt.Sprintf("At %s %s, so the %s for this address is dead for good.",
			e.timeForAgent(*e.v.CancelledAt), e.whyCancelled(e.v), e.means()),
	}
	at := e.timeForPerson(*e.v.CancelledAt)
	switch diagnosis.Cause {
	case AddressChanged:
		diagnosis.NextStep = "They go on with the new address. If they want this one after all, " + e.startAgainUnderLimits() + "."
		diagnosis.Reply = fmt.Sprintf("The address was changed at %s, so a %s that we sent to %s no longer works. "+
			"Please go on with the new address, or enter this one again.", at, e.means(), e.name)
	case Superseded:
		diagnosis.NextStep = "That protects the account. If they still need this mail, " + e.startAgainUnderLimits() + "."
		diagnosis.Reply = fmt.Sprintf("The %s ended at %s, when another request for the account was completed. If you still need it, please %s.",
			requestWords(e.v.Purpose, e.name), at, startAgainWords(e.v.Purpose))
	case Declined:
		diagnosis.NextStep = "If that was a mistake, " + e.startAgainUnderLimits() + "."
		diagnosis.Reply = fmt.Sprintf("“This wasn't me” was pressed in our mail to %s at %s, which cancelled the request. "+
			"If that was a mistake, please start again.", e.name, at)
	default:
		diagnosis.NextStep = sentence(e.startAgainUnderLimits())
		diagnosis.Reply = fmt.Sprintf("The %s was cancelled at %s, so its %s no longer works. Please %s.",
			requestWords(e.v.Purpose, e.name), at, e.means(), startAgainWords(e.v.Purpose))
	}
	return diagnosis
}

// inquireOfNobody diagnoses a search that identified nobody. It still checks whether the address is blocked, because
// a block survives an erasure, and an operator can block an address that never made a request.
func (r *Reader) inquireOfNobody(ctx context.Context, found Found, zone *time.Location) (Inquiry, error) {
	inquiry := Inquiry{Found: found, Diagnosis: diagnoseNobody(found)}
	block, err := postgres.Optional(r.db.PersonBlock(ctx, r.keyring.AddressHash(found.Asked)))
	if err != nil {
		return Inquiry{}, fmt.Errorf("read the address's block: %w", err)
	}
	if block == nil {
		return inquiry, nil
	}
	now, err := r.Now(ctx)
	if err != nil {
		return Inquiry{}, err
	}
	purpose := cmp.Or(found.Purpose, ledger.PurposeVerify)
	if !ledger.Block(*block).Stops(purpose, now) {
		return inquiry, nil
	}
	spell := func(at time.Time) string {
		return at.In(zone).Format("15:04 on 2 January 2006, ") + zoneName(at.In(zone))
	}
	diagnosis := diagnoseBlock(ledger.Block(*block), purpose, address.Display(found.Asked), "have them start again", spell)
	diagnosis.Cause = NotFound
	diagnosis.Summary = "Nobody has this address, but it would get no mail. " + diagnosis.Summary
	return Inquiry{Found: found, Diagnosis: diagnosis, IsBlocked: true}, nil
}

// diagnoseBlock explains a block that stops a purpose. `name` is the wording for the address in the suggested reply to
// the person. `then` is what the support agent should do after unblocking, such as "resend". `spell` formats a time.
func diagnoseBlock(block ledger.Block, purpose ledger.Purpose, name, then string, spell func(time.Time) string) Diagnosis {
	since := spell(block.CreatedAt)
	unblock := "unblock the address, then " + then + "."
	// A block does not record whether the mail bounced or the relay refused it, so these words must fit both.
	undelivered := "A mail could not be delivered at " + since
	switch {
	case block.ByOperator:
		return Diagnosis{
			Cause:    Blocked,
			Mood:     Bad,
			Summary:  fmt.Sprintf("An operator blocked the address at %s.", since),
			NextStep: "If no timeline gives the reason, ask an owner, who can read it in the audit log. If it no longer holds, " + unblock,
			Reply:    fmt.Sprintf("We have stopped sending mail to %s. Tell us if you would like us to send again.", name),
		}
	case block.Kind == ledger.ReportKindComplaint && purpose.Rules().IgnoresComplaints:
		undelivered = "A mail could not be delivered" // the address also had a bounce, but the block's time may be the complaint's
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
	until, _ := block.EndFor(purpose)
	return Diagnosis{
		Cause:    NoSuchMailbox,
		Mood:     Bad,
		Summary:  fmt.Sprintf("%s because there is no such mailbox, so the address is blocked until %s.", undelivered, spell(until)),
		NextStep: "Check the spelling with them. If it is right and the mailbox now exists, " + unblock,
		Reply: fmt.Sprintf("Our mail to %s came back because that mailbox doesn't exist. Please check the spelling, "+
			"and enter the right address. If it is right, tell us, and we will send again.", name),
	}
}
