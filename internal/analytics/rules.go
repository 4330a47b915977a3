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

// addEvent counts a change that is an event by itself: a request for a mail, a mail that left, or a proof.
func (d deltas) addEvent(c queries.ChangesTakeRow) {
	app := ledger.AppID(c.App)
	switch {
	case c.MailLeftAt != nil:
		d.add(app, *c.MailLeftAt, Mails, Accepted, 1)
	case c.IsOwnProof:
		d.add(app, *c.VerifiedAt, Methods, string(*c.Method), 1)
		d.add(app, *c.VerifiedAt, TimeToVerify, bucketOf(c.VerifiedAt.Sub(*c.StartedAt)), 1)
	case c.RequestedAt == nil:
		// Any other change only affects what its person counts for.
	case *c.EntryPoint == ledger.EntryPointReminder:
		d.add(app, *c.RequestedAt, Reminders, string(*c.Decision), 1)
	default:
		label := string(ledger.DecisionSent)
		if c.Reason != nil {
			label = string(*c.Reason)
		}
		d.add(app, *c.RequestedAt, Decisions, label, 1)

		wasWaiting := c.VerifiedAt == nil || c.VerifiedAt.After(*c.RequestedAt)
		if c.IsSecondRequest && wasWaiting && *c.EntryPoint != ledger.EntryPointConsole {
			d.add(app, *c.RequestedAt, TimeToResend, bucketOf(c.RequestedAt.Sub(*c.StartedAt)), 1)
		}
	}
}

// addPerson adds all that a person counts for, or with an amount of -1 takes it back. counted is nil for a person who counts for nothing.
func (d deltas) addPerson(user ledger.User, counted *queries.CountedPerson, amount int) {
	if counted == nil {
		return
	}
	add := func(metric Metric, label string) { d.add(user.AppID, counted.StartedAt, metric, label, amount) }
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

// history is a person's recent verifications, oldest first, without the signups that they corrected to another address.
type history []queries.VerificationsToCountReadRow

// recount returns what a person should count for now. It builds on what they counted for before, because retention may
// have deleted the records behind that. It returns nil if the user is only a mistyped address: the person counts under
// the address that they meant.
func recount(before *queries.CountedPerson, user ledger.User, h history, now time.Time) *queries.CountedPerson {
	switch {
	case len(h) == 0 && user.VerifiedAt != nil:
		return before // other people's typos have pushed the proof out of the history
	case len(h) == 0:
		return nil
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
	// A person counts under the provider of the first address that they proved, and until then under their newest.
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

	counted.DropOff, counted.RecountAt = "", nil
	// People from release 0.1.0 have no language, and are in no drop-off stage.
	if counted.FirstProofAt == nil && counted.Language != "" {
		counted.RecountAt = h.linkWorksUntil(now)
		counted.DropOff = string(h.dropOff(counted.RecountAt != nil))
	}
	return &counted
}

// firstProof returns nil and "" if the person has proved no address. The user's row stands in for a proof that is not recent.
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

// wasRemindedBefore counts only reminders that left and did not bounce.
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

// dropOff returns the stage of an unverified person. It is empty while they have a live link, unless their last mail has failed.
func (h history) dropOff(hasLiveLink bool) DropOff {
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
	// Withdrawing a link that has already expired is not what stopped the person.
	wasWithdrawn := lastMailed.LinkRevokedAt != nil && lastMailed.LinkRevokedAt.Before(*lastMailed.LinkExpiresAt)

	switch {
	case declinedAt.After(mailedAt(lastMailed)):
		return DropOffDeclined
	// If a change of address ended the last mail's verification, then the new address has had no mail.
	case mailedAt(lastMailed).IsZero(), wasCancelledBy(lastMailed, ledger.CancelCauseAddressChange):
		return DropOffNoMail
	case lastMailed.LastMailFailed:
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

// mailedAt is zero if the verification has had no mail. Retention deletes a mail before its token, which then stands in for it.
func mailedAt(v queries.VerificationsToCountReadRow) time.Time {
	if v.LastMailAt.IsZero() && v.LinkIssuedAt != nil {
		return *v.LinkIssuedAt
	}
	return v.LastMailAt
}

func wasCancelledBy(v queries.VerificationsToCountReadRow, cause ledger.CancelCause) bool {
	return v.CancelCause != nil && *v.CancelCause == cause
}
