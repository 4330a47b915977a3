package analytics

// What counts for what. These are pure functions of rows from the ledger.

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/queries"
)

// addEvent adds a logged change to the daily counts if it is a request for a mail, a mail that was accepted, delivered or bounced,
// or a proof.
func (d deltas) addEvent(c queries.ChangesTakeRow) {
	add := func(at time.Time, metric Metric, label string) {
		d.add(ledger.AppID(c.App), ledger.Purpose(c.Purpose), at, metric, label, 1)
	}
	switch {
	case c.MailQueuedAt != nil && (c.Kind == Delivered || c.Kind == Bounced):
		add(*c.MailQueuedAt, Deliveries, c.Kind)
	case c.MailSettledAt != nil:
		add(*c.MailSettledAt, Mails, Accepted)
	case c.IsOwnProof:
		add(*c.VerifiedAt, Methods, string(*c.Method))
		if *c.Method != ledger.MethodManual {
			add(*c.VerifiedAt, TimeToVerify, bucketOf(c.VerifiedAt.Sub(*c.StartedAt)))
		}
	case c.RequestedAt == nil:
		// Any other change is not counted as an event. It only causes the person to be counted again, by recount.
	case *c.EntryPoint == ledger.EntryPointReminder:
		add(*c.RequestedAt, Reminders, string(*c.Decision))
	default:
		label := string(ledger.DecisionSent)
		if c.Reason != nil {
			label = string(*c.Reason)
		}
		add(*c.RequestedAt, Decisions, label)

		wasWaiting := c.VerifiedAt == nil || c.VerifiedAt.After(*c.RequestedAt)
		if c.IsSecondRequest && wasWaiting && *c.EntryPoint != ledger.EntryPointConsole {
			add(*c.RequestedAt, TimeToResend, bucketOf(c.RequestedAt.Sub(*c.StartedAt)))
		}
	}
}

// addPerson adds amount to every daily count that includes this person: 1 counts the person, and -1 undoes that. counted
// holds the facts that select those counts, and is nil for a person who is not counted.
func (d deltas) addPerson(user ledger.User, counted *queries.CountedPerson, amount int) {
	if counted == nil {
		return
	}
	add := func(metric Metric, label string) {
		d.add(user.AppID, ledger.PurposeVerify, counted.StartedAt, metric, label, amount)
	}
	version := strconv.Itoa(counted.SettingsVersion)

	add(Funnel, Started)
	add(StartedByVersion, version)
	add(StartedByProvider, counted.Provider)
	add(StartedByLanguage, counted.Language)
	add(StartedByTag, counted.Tag)
	add(DropOffs, counted.DropOff)
	if user.Experiment != nil {
		add(StartedByVariant, VariantLabel(*user.Experiment, user.IsTreatment))
	}
	if counted.WasMailed {
		add(Funnel, Accepted)
	}
	if counted.WasReminded {
		add(Reminders, Reminded)
	}
	if counted.FirstProofAt == nil {
		return
	}
	add(Funnel, Verified)
	add(VerifiedByVersion, version)
	add(VerifiedByProvider, counted.Provider)
	add(VerifiedByLanguage, counted.Language)
	add(VerifiedByTag, counted.Tag)
	if counted.WasReminded {
		add(Reminders, WonBack)
	}
}

// history is a person's recent verifications with the purpose verify, oldest first.
type history []queries.VerificationsToCountReadRow

// recount returns the facts under which a person should now appear in the daily counts. It starts from the earlier facts,
// in before, because the records they came from may have been deleted as too old. It returns nil if the user is only a
// mistyped address: the person is counted under the address that they meant. It also returns nil if they have never been
// asked to verify an address.
func recount(before *queries.CountedPerson, user ledger.User, h history, now time.Time) *queries.CountedPerson {
	isTypo := func(v queries.VerificationsToCountReadRow) bool {
		return wasCancelledBy(v, ledger.CancelCauseCorrection)
	}
	startedWithTypo := before == nil || slices.ContainsFunc(h, func(v queries.VerificationsToCountReadRow) bool {
		return isTypo(v) && v.CreatedAt.Equal(before.StartedAt)
	})
	if h = slices.DeleteFunc(h, isTypo); len(h) == 0 {
		if startedWithTypo {
			return nil
		}
		// The person's own verifications are gone or too old to be read, and only other people's typos are left.
		kept := *before
		kept.RecountAt = nil
		return &kept
	}

	counted := queries.CountedPerson{
		StartedAt:       h[0].CreatedAt,
		SettingsVersion: h[0].SettingsVersion,
		Language:        cmp.Or(h[0].Locale, locale.Default),
		Tag:             h[0].Tag,
	}
	if before != nil {
		counted = *before
	}
	// A person is counted under the mail provider of the first address that they verified, or until then of their newest address.
	if counted.FirstProofAt == nil {
		var email string
		counted.FirstProofAt, email = h.firstProof(user)
		counted.Provider = address.Stored(cmp.Or(email, h[len(h)-1].Address)).Provider()
	}
	for _, v := range h {
		counted.WasMailed = counted.WasMailed || v.AnyMailLeft
	}
	if slices.ContainsFunc(h, func(v queries.VerificationsToCountReadRow) bool { return v.HasReminder }) {
		counted.WasReminded = h.wasRemindedBefore(cmp.Or(counted.FirstProofAt, &now))
	}

	hadBounced := DropOff(counted.DropOff) == DropOffBounced
	counted.DropOff, counted.RecountAt = "", nil
	// People who were first recorded by release 0.1.0 have no language, and are given no drop-off stage.
	if counted.FirstProofAt == nil && counted.Language != "" {
		counted.RecountAt = h.linkWorksUntil(now)
		counted.DropOff = string(h.dropOff(counted.RecountAt != nil, hadBounced))
	}
	return &counted
}

// firstProof returns when the person first verified an address, and that address, or nil and "" if they never have. It also
// checks the user's row, because h holds only recent verifications.
func (h history) firstProof(user ledger.User) (at *time.Time, email string) {
	if user.VerifiedAt != nil {
		at, email = user.VerifiedAt, *user.VerifiedEmail
	}
	for _, v := range h {
		if v.VerifiedAt != nil && (at == nil || v.VerifiedAt.Before(*at)) {
			at, email = v.VerifiedAt, v.Address
		}
	}
	return at, email
}

// wasRemindedBefore reports whether the person was sent a reminder before limit. A reminder that bounced does not count.
func (h history) wasRemindedBefore(limit *time.Time) bool {
	return slices.ContainsFunc(h, func(v queries.VerificationsToCountReadRow) bool {
		return !v.RemindedAt.IsZero() && v.RemindedAt.Before(*limit)
	})
}

// linkWorksUntil returns when the last of the person's live links expires, or nil if they have none.
func (h history) linkWorksUntil(now time.Time) (until *time.Time) {
	for _, v := range h {
		if v.LinkExpiresAt != nil && v.LinkRevokedAt == nil && v.LinkExpiresAt.After(*cmp.Or(until, &now)) {
			until = v.LinkExpiresAt
		}
	}
	return until
}

// dropOff returns the stage at which an unverified person stopped, such as never opening the link. It returns "" while they
// have a link that still works, unless their last mail has failed. If retention has deleted that mail, hadBounced says whether it failed.
func (h history) dropOff(hasLiveLink, hadBounced bool) DropOff {
	var lastMailed, lastUsed queries.VerificationsToCountReadRow
	var declinedAt time.Time
	for _, v := range h {
		if mailedAt(v).After(mailedAt(lastMailed)) {
			lastMailed = v
		}
		if v.LastUseAt.After(lastUsed.LastUseAt) {
			lastUsed = v
		}
		if wasCancelledBy(v, ledger.CancelCauseDeclined) && v.CancelledAt.After(declinedAt) {
			declinedAt = *v.CancelledAt
		}
	}
	// A link counts as withdrawn only if it was revoked before it expired. Otherwise the revocation is not what stopped the person.
	wasWithdrawn := lastMailed.LinkRevokedAt != nil && lastMailed.LinkRevokedAt.Before(*lastMailed.LinkExpiresAt)

	switch {
	case declinedAt.After(mailedAt(lastMailed)):
		return DropOffDeclined
	// If a change of address ended the last mail's verification, then the new address has had no mail.
	case mailedAt(lastMailed).IsZero(), wasCancelledBy(lastMailed, ledger.CancelCauseAddressChange):
		return DropOffNoMail
	case lastMailed.LastMailFailed, lastMailed.LastMailAt.IsZero() && hadBounced:
		return DropOffBounced
	case hasLiveLink:
		return ""
	case wasWithdrawn && lastMailed.CancelledAt != nil:
		return DropOffCancelled
	case wasWithdrawn:
		return DropOffRevoked
	case lastUsed.LastUseWasCode:
		return DropOffCodeTried
	case !lastUsed.LastUseAt.IsZero():
		return DropOffOpened
	}
	return DropOffUnopened
}

// mailedAt returns the time of a verification's last mail, or the zero time if it has had none. Old mails are deleted
// before their tokens, so if the mail is gone, it returns the time when the token was issued.
func mailedAt(v queries.VerificationsToCountReadRow) time.Time {
	if v.LastMailAt.IsZero() && v.LinkIssuedAt != nil {
		return *v.LinkIssuedAt
	}
	return v.LastMailAt
}

func wasCancelledBy(v queries.VerificationsToCountReadRow, cause ledger.CancelCause) bool {
	return v.CancelCause != nil && *v.CancelCause == cause
}
