package operator

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// Failed sign-ins are counted in the database, so the limits hold across nodes.
const (
	ThrottlePeriod     = 15 * time.Minute
	failuresPerAccount = 10
	failuresPerClient  = 50
)

var errWrongPassword = problem.New(problem.Unauthorized, "The address or the password is wrong.")

// SignIn returns the operator whose address and password these are.
func (a Accounts) SignIn(ctx context.Context, email, password string, client netip.Prefix) (queries.Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return queries.Operator{}, errWrongPassword
	}
	account, network := a.Keys.SignInAccountHash(parsed.Folded()), a.Keys.SignInClientHash(client)
	if err := a.strike(ctx, account, network); err != nil {
		return queries.Operator{}, err
	}
	operator, err := a.DB.OperatorByEmail(ctx, parsed.Folded())
	if err != nil && !postgres.NoRows(err) {
		return queries.Operator{}, err
	}
	right, err := checkPassword(ctx, password, operator.PasswordHash)
	if err != nil {
		return queries.Operator{}, err
	}
	if !right {
		return queries.Operator{}, errWrongPassword
	}
	return operator, errors.Join(a.DB.StrikesClear(ctx, account), a.DB.StrikeRefund(ctx, network))
}

// strike counts the try before the password is checked, so that parallel guesses can't outrun the limit.
func (a Accounts) strike(ctx context.Context, account, network []byte) error {
	return a.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockNamed(ctx, "sign-in"); err != nil {
			return err
		}
		byAccount, accountErr := tx.StrikesCount(ctx, account, ThrottlePeriod)
		byClient, clientErr := tx.StrikesCount(ctx, network, ThrottlePeriod)
		if err := errors.Join(accountErr, clientErr); err != nil {
			return err
		}
		if byAccount >= failuresPerAccount || byClient >= failuresPerClient {
			return problem.New(problem.RateLimited, "Too many failed sign-ins. Try again in %.0f minutes.", ThrottlePeriod.Minutes())
		}
		return errors.Join(tx.StrikeInsert(ctx, account), tx.StrikeInsert(ctx, network))
	})
}
