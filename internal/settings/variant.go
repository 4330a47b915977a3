package settings

// Which version of the settings a person gets while an experiment runs.

import (
	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
)

// Participant is a person, as far as the choice of their variant needs to know them.
type Participant struct {
	App    ledger.AppID
	Origin ledger.Origin
	// Variant is the variant that is stored with the user. It decides for an API user.
	Variant ledger.Variant
	// Address is the verification's, as it is compared. It decides for a hosted signup.
	Address string
}

// ParticipantOf is the user of a verification with this address.
func ParticipantOf(user ledger.User, foldedAddress string) Participant {
	return Participant{App: user.AppID, Origin: user.Origin, Variant: user.Variant(), Address: foldedAddress}
}

// Assign chooses a variant of the running experiment by a keyed hash of a user's id. With no experiment, it is zero.
func (f InForce) Assign(keys *secret.Keyring, user uuid.UUID) ledger.Variant {
	if f.Experiment == nil {
		return ledger.Variant{}
	}
	return ledger.Variant{Experiment: f.Experiment, IsTreatment: keys.Percentile(*f.Experiment, user) < f.Share}
}

// VariantOf returns the variant that a participant gets now. Anyone can sign any address up, so a hosted signup's variant
// follows from the address alone. If it depended on the user's history, the page would show who is known.
func (f InForce) VariantOf(keys *secret.Keyring, p Participant) ledger.Variant {
	if p.Origin == ledger.OriginHosted {
		return f.Assign(keys, keys.HostedUserID(p.App, p.Address))
	}
	return p.Variant
}

// VersionFor returns the version of the settings that applies to a participant now.
func (f InForce) VersionFor(keys *secret.Keyring, p Participant) int {
	return f.For(f.VariantOf(keys, p))
}
