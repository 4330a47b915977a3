package report

// This file chooses which of a person's verifications a diagnosis is about, and which the console's actions apply to.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"counterfoil/internal/ledger"
)

// Subject chooses which of the person's verifications to diagnose. It is for the address that was searched for, unless the
// person is done with that address and is trying to change it.
func (h *History) Subject() ledger.Verification {
	subject := h.subjectAtAddress()
	return *cmp.Or(h.unfinishedChange(subject), &subject)
}

// IsAboutChange reports whether Subject is a change away from the address that was searched for.
func (h *History) IsAboutChange() bool { return h.unfinishedChange(h.subjectAtAddress()) != nil }

// unfinishedChange returns the person's latest change of address, if it says more than `old`, the verification at the address that was searched
// for, and they may still be waiting for it. Otherwise it returns nil.
// A change that a stranger declined counts, because the person isn't told of that.
func (h *History) unfinishedChange(old ledger.Verification) *ledger.Verification {
	asksAboutVerify := h.Purpose == "" || h.Purpose == ledger.PurposeVerify
	if !asksAboutVerify || h.isMistyped(old.Address) {
		return nil
	}
	change := first(h.Verifications, func(v ledger.Verification) bool {
		return !v.Purpose.IsSingleUse() && !h.IsHosted(v) && v.Address != old.Address
	})
	if change == nil || !h.isLater(*change, old) {
		return nil
	}
	// Someone who left an unverified address is told to go on with the new one, unless they have no mail there to go on with.
	if isStranded := h.wasLeft(old.Address) && h.lacksMail(*change); !isStranded && !isAddress(h.User.VerifiedEmail, old.Address) {
		return nil
	}
	isDeclined := change.CancelCause != nil && *change.CancelCause == ledger.CancelCauseDeclined
	isRecent := h.Now.Sub(h.lastChanged(*change)) < ledger.RenewalPeriod
	if h.Status(*change) == ledger.StatusPending && h.newestTokenOf(change.ID) != nil || isRecent && (change.Open() || isDeclined) {
		return change
	}
	return nil
}

// isLater reports whether a change of address was active after old was proven or, if old is unproven, was requested after old.
func (h *History) isLater(change, old ledger.Verification) bool {
	if old.VerifiedAt != nil {
		return h.lastActive(change).After(*old.VerifiedAt)
	}
	return h.lastRequested(change).After(h.lastRequested(old))
}

// wasLeft reports whether a change of address has cancelled a verification of the given address.
func (h *History) wasLeft(folded string) bool {
	return slices.ContainsFunc(h.Verifications, func(v ledger.Verification) bool {
		return v.Address == folded && v.CancelCause != nil && *v.CancelCause == ledger.CancelCauseAddressChange
	})
}

// lacksMail reports whether a verification has had no mail, or its newest mail has failed.
func (h *History) lacksMail(v ledger.Verification) bool {
	newest := first(h.Mails, func(m ledger.Mail) bool { return m.VerificationID == v.ID })
	return newest == nil || hasFailed(*newest)
}

// subjectAtAddress chooses among the verifications of the address that was searched for. Its choice has the purpose that was
// asked about or, if none was or the address has had no such request, the purpose of the address's latest request.
func (h *History) subjectAtAddress() ledger.Verification {
	wanted := h.subjectAddress()
	atAddress := matching(h.Verifications, func(v ledger.Verification) bool { return v.Address == wanted })
	candidates := withPurpose(atAddress, h.Purpose)
	if len(candidates) == 0 {
		candidates = withPurpose(atAddress, latest(atAddress, h.lastRequested).Purpose)
	}
	if candidates[0].Purpose.IsSingleUse() {
		return h.singleUseSubject(candidates)
	}
	return h.verifySubject(candidates)
}

// DiagnosedPurpose returns the purpose that the diagnosis is about.
func (h *History) DiagnosedPurpose() ledger.Purpose { return cmp.Or(h.Purpose, h.Subject().Purpose) }

// singleUseSubject chooses the latest request, because an earlier sign-in says nothing about it. If the person asked twice for the
// same thing and then used the first mail, it chooses the request that they completed.
func (h *History) singleUseSubject(candidates []ledger.Verification) ledger.Verification {
	newest := latest(candidates, h.lastRequested)
	if proof := h.supersederOf(newest); proof != nil && isSameRequest(*proof, newest) {
		return *proof
	}
	return newest
}

// isSameRequest reports whether two verifications ask the same address for the same thing, so that the person can't tell their mails apart.
func isSameRequest(a, b ledger.Verification) bool {
	return a.Address == b.Address && a.Purpose == b.Purpose && a.Context == b.Context
}

// supersederOf returns the verification whose proof cancelled v. It returns nil if no proof did, or if the history lacks that verification.
func (h *History) supersederOf(v ledger.Verification) *ledger.Verification {
	if v.CancelCause == nil || *v.CancelCause != ledger.CancelCauseSuperseded {
		return nil
	}
	// A proof and its cancellations are written in one transaction, so their times are close together.
	proofs := matching(h.Verifications, func(proof ledger.Verification) bool {
		return proof.VerifiedAt != nil && !proof.VerifiedAt.After(*v.CancelledAt) && v.CancelledAt.Sub(*proof.VerifiedAt) < time.Minute
	})
	if len(proofs) == 0 {
		return nil
	}
	return new(latest(proofs, verifiedAt))
}

func verifiedAt(v ledger.Verification) time.Time { return *v.VerifiedAt }

// verifySubject prefers the latest verified, then the latest pending, and then the verification that ended last. Verified ones are
// skipped while a verification that was started through the API is still open.
func (h *History) verifySubject(candidates []ledger.Verification) ledger.Verification {
	var proofs, waiting, ended []ledger.Verification
	appWantsProof := false
	for _, v := range candidates {
		appWantsProof = appWantsProof || v.Open() && !h.IsHosted(v)
		switch h.Status(v) {
		case ledger.StatusVerified:
			proofs = append(proofs, v)
		case ledger.StatusPending:
			waiting = append(waiting, v)
		default:
			ended = append(ended, v)
		}
	}
	switch {
	case len(proofs) > 0 && !appWantsProof:
		return latest(proofs, verifiedAt)
	case len(waiting) > 0:
		return latest(waiting, h.lastActive)
	}
	return latest(ended, h.lastChanged)
}

// subjectAddress returns the person's address that equals or resembles the address that was searched for. If they
// have no such address, it returns the address that they used last, preferably for the purpose that was asked about.
func (h *History) subjectAddress() string {
	nearest := slices.MinFunc(h.Verifications, func(a, b ledger.Verification) int { return compareNearness(a.Address, b.Address, h.Asked) })
	if isSameMailbox(nearest.Address, h.Asked) || h.isMistyped(nearest.Address) {
		return nearest.Address
	}
	if asked := withPurpose(h.Verifications, h.Purpose); len(asked) > 0 {
		return latest(asked, h.lastActive).Address
	}
	return latest(h.Verifications, h.lastActive).Address
}

// isMistyped reports whether a stored address is probably a typo of the address that was searched for. It is false if
// the person has that address too, or if the search was for their user_id, which may resemble an address by chance.
func (h *History) isMistyped(stored string) bool {
	hasAsked := slices.ContainsFunc(h.Verifications, func(v ledger.Verification) bool { return isSameMailbox(v.Address, h.Asked) })
	return isTypoOf(stored, h.Asked) && !hasAsked && !strings.EqualFold(h.Asked, h.User.ExternalID)
}

// ToActOn returns the verification that the console's Resend and Verify by hand apply to, or nil. That is the one being diagnosed
// (see Subject) if it is open. For verify, it is otherwise the most recently active open verification with that purpose.
// An older single-use request is never offered, because nobody is waiting for its mail any more.
func (h *History) ToActOn() *ledger.Verification {
	subject, purpose := h.Subject(), h.DiagnosedPurpose()
	if subject.Open() && subject.Purpose == purpose {
		return &subject
	}
	open := matching(withPurpose(h.Verifications, purpose), ledger.Verification.Open)
	if len(open) == 0 || purpose.IsSingleUse() {
		return nil
	}
	return new(latest(open, h.lastActive))
}

// ToRevoke returns an open verification of any purpose, through which all of the person's links and codes can be revoked, or nil.
func (h *History) ToRevoke() *ledger.Verification {
	return cmp.Or(h.ToActOn(), first(h.Verifications, ledger.Verification.Open))
}

// Proof returns the verification that set the person's current verified address, or nil.
func (h *History) Proof() *ledger.Verification {
	return first(h.Verifications, func(v ledger.Verification) bool {
		return v.VerifiedAt != nil && h.User.VerifiedAt != nil && v.VerifiedAt.Equal(*h.User.VerifiedAt)
	})
}

func latest(verifications []ledger.Verification, when func(ledger.Verification) time.Time) ledger.Verification {
	return slices.MaxFunc(verifications, func(a, b ledger.Verification) int { return when(a).Compare(when(b)) })
}

// lastActive returns the time of a verification's latest request for a mail, or the time it was verified if that is later.
func (h *History) lastActive(v ledger.Verification) time.Time {
	active := v.CreatedAt
	if receipts := h.receiptsOf(v.ID); len(receipts) > 0 {
		active = receipts[0].CreatedAt
	}
	if v.VerifiedAt != nil && v.VerifiedAt.After(active) {
		active = *v.VerifiedAt
	}
	return active
}

// lastRequested returns when the person or the app last asked for a verification's mail. Reminders and operators' resends don't count.
func (h *History) lastRequested(v ledger.Verification) time.Time {
	if own := first(h.receiptsOf(v.ID), func(r ledger.Receipt) bool { return r.EntryPoint.IsPersonsRequest() }); own != nil {
		return own.CreatedAt
	}
	return v.CreatedAt
}

func (h *History) lastChanged(v ledger.Verification) time.Time {
	if v.CancelledAt != nil {
		return *v.CancelledAt
	}
	return h.lastActive(v)
}
