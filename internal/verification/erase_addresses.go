package verification

// Deleting a person's rows takes most copies of their address along. This file deals with the copies
// that no foreign key leads to: in blocks, in what operators have written, and in the outcomes of console forms.

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/formstate"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// forgetAddresses follows the deletion of these verifications. Their addresses' blocks stay, as hashes.
func (s *Service) forgetAddresses(ctx context.Context, tx *postgres.Tx, deleted []queries.Verification) error {
	var hashes [][]byte
	var addresses []string
	for _, v := range deleted {
		hashes = append(hashes, v.AddressHash)
		addresses = append(addresses, v.Address)
	}
	if err := tx.BlocksForgetAddresses(ctx, hashes); err != nil {
		return fmt.Errorf("take the addresses out of their blocks: %w", err)
	}
	return s.forgetMentions(ctx, tx, addresses)
}

// forgetMentions takes folded addresses out of free text. It leaves the notes about an address that somebody
// else has verified. Otherwise anyone could censor those notes, by mistyping that address and erasing themselves.
func (s *Service) forgetMentions(ctx context.Context, tx *postgres.Tx, addresses []string) error {
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	if err := formstate.EraseNaming(ctx, tx, s.keyring.ServerKeys, spellingsOf(addresses)); err != nil {
		return err
	}
	verified, err := tx.AddressesStillVerified(ctx, addresses)
	if err != nil {
		return fmt.Errorf("see which of the addresses other people have verified: %w", err)
	}
	unclaimed := slices.DeleteFunc(addresses, func(folded string) bool { return slices.Contains(verified, folded) })
	return spellingsOf(unclaimed).RemoveFromNotes(ctx, tx)
}

// spellingsOf gives each address as it is stored, as the console shows it, and as both appear in a URL.
func spellingsOf(addresses []string) auditlog.ErasedAddresses {
	var spellings auditlog.ErasedAddresses
	for _, stored := range addresses {
		for _, spelling := range slices.Compact([]string{stored, address.Display(stored)}) {
			spellings = append(spellings, spelling, url.QueryEscape(spelling))
		}
	}
	return spellings
}

// forgetAddressInUserID is for an app that uses addresses as its user ids. It follows the event user.erased, which has the id.
func (s *Service) forgetAddressInUserID(ctx context.Context, tx *postgres.Tx, userID string) error {
	if !strings.Contains(userID, "@") {
		return nil
	}
	if err := webhook.SealErasedAddresses(ctx, tx.Queries, s.keyring.ServerKeys); err != nil {
		return err
	}
	var addresses []string
	for _, found := range address.FindAll(userID) {
		addresses = append(addresses, found.Folded())
	}
	return s.forgetMentions(ctx, tx, addresses)
}
