package verification

// A CAPTCHA's token can be verified only once. The functions here tell whether a signup needs that call, and change nothing.

import (
	"context"
	"fmt"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
)

// CheckSignup returns the error with which Signup would refuse this form, given the app and its settings.
func CheckSignup(app ledger.App, current *settings.Settings, form Form) error {
	st, err := newStart(form, owner{origin: ledger.OriginHosted})
	if err != nil {
		return err
	}
	return st.check(snapshot{settings: current, appClosed: app.IsClosed()})
}

// HasSignup reports whether a signup of this address with this idempotency key is stored. If so, Signup sends no mail for them,
// and gives the stored answer or a conflict. Like Signup, it refuses a malformed address or key.
func (s *Service) HasSignup(ctx context.Context, key, email string) (bool, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return false, err
	}
	if err := RequireKey(key); err != nil {
		return false, err
	}
	userID, _, err := s.hostedUserFor(ctx, parsed)
	if err != nil {
		return false, err
	}
	_, err = s.db.CommandByKey(ctx, s.keyring.SignupKey(key), userID)
	if err != nil && !postgres.NoRows(err) {
		return false, fmt.Errorf("look for an earlier signup with the key: %w", err)
	}
	return err == nil, nil
}
