package formstate

import (
	"context"
	"fmt"
	"slices"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
)

// EraseNaming empties every outcome that names one of the addresses, so that Back cannot show it after an erasure.
// The rows stay, because a form that was done must not be done again if it is sent again.
func EraseNaming(ctx context.Context, tx *postgres.Tx, keys secret.ServerKeys, addresses auditlog.ErasedAddresses) error {
	rows, err := tx.OutcomesStored(ctx)
	if err != nil {
		return fmt.Errorf("read the forms' outcomes: %w", err)
	}
	for _, row := range rows {
		if !slices.ContainsFunc(Open(keys, row.Sealed).texts(), addresses.AppearIn) {
			continue
		}
		if err := tx.OutcomeEmpty(ctx, row.ID); err != nil {
			return fmt.Errorf("empty an outcome that names an erased address: %w", err)
		}
	}
	return nil
}

// texts lists every part of the outcome that could name a person.
func (o Outcome) texts() []string {
	texts := []string{o.Page, o.Done, o.Warning}
	if o.Refusal != nil {
		texts = append(texts, o.Refusal.Detail)
	}
	for _, message := range o.FieldErrors {
		texts = append(texts, message)
	}
	for _, values := range o.Typed {
		texts = append(texts, values...)
	}
	return texts
}
