package verification

import (
	"context"
	"fmt"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// AddressFault is why an address would get no mail. The values are part of the public API.
type AddressFault string

// The faults, in the order in which a create request finds them.
const (
	FaultSyntax     AddressFault = "syntax"
	FaultDomain     AddressFault = "domain"
	FaultDisposable AddressFault = "disposable"
	FaultBlocked    AddressFault = "blocked"
)

// AddressCheck is the answer to whether the app takes an address, in the form that the API returns.
type AddressCheck struct {
	Valid bool `json:"valid"`
	// Email is the normalised address. It is nil if the address could not be parsed.
	Email          *string       `json:"email"`
	Reason         *AddressFault `json:"reason"`
	SuggestedEmail *string       `json:"suggested_email"`
}

// CheckAddress says what a create request with the purpose verify would make of an address. It writes nothing.
// It has no user to put in an experiment's group, so it uses the app's newest settings.
func (s *Service) CheckAddress(ctx context.Context, typed string) (AddressCheck, error) {
	parsed, defect := address.Parse(typed)
	if defect != nil {
		return AddressCheck{Reason: new(FaultSyntax)}, nil //nolint:nilerr // a malformed address is an answer, not a failure
	}
	current, err := s.settings.Current(ctx, s.app)
	if err != nil {
		return AddressCheck{}, err
	}
	rules := current.AddressRules(ledger.PurposeVerify)
	check := AddressCheck{Email: new(parsed.String()), SuggestedEmail: suggestedEmail(rules, parsed)}
	if refusal := rules.Screen(parsed); refusal != nil {
		check.Reason = new(FaultDomain)
		if refusal.Defect == address.Disposable {
			check.Reason = new(FaultDisposable)
		}
		return check, nil
	}

	// Every kind of block stops the purpose verify, and the query returns no block that has ended.
	block, err := postgres.Optional(s.db.BlockGet(ctx, s.keyring.AddressHash(parsed.Folded())))
	if err != nil {
		return AddressCheck{}, fmt.Errorf("read the address's block: %w", err)
	}
	if block != nil {
		check.Reason = new(FaultBlocked)
	}
	check.Valid = block == nil
	return check, nil
}

// suggestedEmail returns the address that was probably meant, or nil if there is none that the rules accept.
func suggestedEmail(rules address.Rules, typed address.Address) *string {
	if meant, ok := rules.Suggest(typed); ok {
		return new(meant.String())
	}
	return nil
}
