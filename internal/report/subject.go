package report

// Which of a person's verifications a question is about.

import (
	"slices"
	"strings"
	"time"

	"counterfoil/internal/ledger"
)

// Subject is the verification that says most about the address that was asked for: its proof, else the one that
// still waits, else the one that ended last.
func (h *History) Subject() ledger.Verification {
	wanted := h.subjectAddress()
	var proofs, waiting, ended []ledger.Verification
	appWantsProof := false
	for _, v := range h.Verifications {
		if v.Address != wanted {
			continue
		}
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
		return latest(proofs, func(v ledger.Verification) time.Time { return *v.VerifiedAt })
	case len(waiting) > 0:
		return latest(waiting, h.lastActive)
	}
	return latest(ended, h.lastChanged)
}

// subjectAddress is the one that was asked for, or a near spelling. If the person has neither, it is the one that they used last.
func (h *History) subjectAddress() string {
	nearest := slices.MinFunc(h.Verifications, func(a, b ledger.Verification) int { return compareNearness(a.Address, b.Address, h.Asked) })
	if isSameMailbox(nearest.Address, h.Asked) || h.isMistyped(nearest.Address) {
		return nearest.Address
	}
	return latest(h.Verifications, h.lastActive).Address
}

// isMistyped reports whether an address is a typo of the one that was asked for. A user id may look like that by chance.
func (h *History) isMistyped(stored string) bool {
	typos := typosBetween(stored, h.Asked)
	return typos > 0 && typos <= maxSlips && !strings.EqualFold(h.Asked, h.User.ExternalID)
}

// ToActOn is the open verification that an agent's buttons are for. It is the subject, if that is open.
func (h *History) ToActOn() *ledger.Verification {
	if subject := h.Subject(); subject.Open() {
		return &subject
	}
	open := slices.DeleteFunc(slices.Clone(h.Verifications), func(v ledger.Verification) bool { return !v.Open() })
	if len(open) == 0 {
		return nil
	}
	return new(latest(open, h.lastActive))
}

// Proof is the verification that made the person's address their verified one, or nil.
func (h *History) Proof() *ledger.Verification {
	return first(h.Verifications, func(v ledger.Verification) bool {
		return v.VerifiedAt != nil && h.User.VerifiedAt != nil && v.VerifiedAt.Equal(*h.User.VerifiedAt)
	})
}

func latest(verifications []ledger.Verification, when func(ledger.Verification) time.Time) ledger.Verification {
	return slices.MaxFunc(verifications, func(a, b ledger.Verification) int { return when(a).Compare(when(b)) })
}

// lastActive is when a mail was last asked for, or the proof came.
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

func (h *History) lastChanged(v ledger.Verification) time.Time {
	if v.CancelledAt != nil {
		return *v.CancelledAt
	}
	return h.lastActive(v)
}
