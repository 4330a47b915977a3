package verification

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/analytics"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// Erase deletes the records and idempotency keys of the person with a user_id. Blocks and the last day's send counts remain,
// under keyed hashes. Erasing again changes nothing. act is for the audit log, and is nil if the person erases themselves.
func (s *Service) Erase(ctx context.Context, userID string, act *auditlog.Act) error {
	return s.erasePerson(ctx, userID, func(ctx context.Context) error {
		return s.db.Transact(ctx, func(tx *postgres.Tx) error { return s.erase(ctx, tx, userID, act) })
	})
}

// EraseAsOperator erases a person in any app. row is the id of either of the person's user rows: the hosted signup's or the API's.
func (all *AllApps) EraseAsOperator(ctx context.Context, row uuid.UUID, act auditlog.Act) error {
	// Check the reason and the idempotency key first. erasePerson deletes part of a long history before its final
	// transaction, and that must not happen for a form that is refused or was already submitted.
	var user *queries.User
	err := all.actOnce(ctx, act, auditlog.Erase, func(tx *postgres.Tx) (err error) {
		if user, err = postgres.Optional(tx.UserGet(ctx, row)); err != nil {
			return fmt.Errorf("read the user: %w", err)
		}
		return nil
	})
	if err != nil || user == nil {
		return err
	}
	s := all.For(user.AppID)
	return s.erasePerson(ctx, user.ExternalID, func(ctx context.Context) error {
		return s.actOnce(ctx, act, auditlog.Erase, func(tx *postgres.Tx) error { return s.erase(ctx, tx, user.ExternalID, &act) })
	})
}

// erasePerson first deletes most of the person's history in small steps, if that history is long. It then calls
// eraseRest, the transaction that deletes what remains.
func (s *Service) erasePerson(ctx context.Context, userID string, eraseRest func(context.Context) error) error {
	unlock, err := s.mutex.Lock(ctx, userMutexKey(s.keyring.APIUserID(s.app, userID)))
	if err != nil {
		return err
	}
	defer unlock()
	person, err := s.readPerson(ctx, s.db.Queries, userID)
	if err != nil {
		return err
	}
	if err := s.shortenIfLong(ctx, person.UserIDs(), wholePerson); err != nil {
		return err
	}
	ctx, cancel := withStepTime(ctx)
	defer cancel()
	return eraseRest(ctx)
}

func (s *Service) erase(ctx context.Context, tx *postgres.Tx, userID string, act *auditlog.Act) error {
	person, err := s.readPerson(ctx, tx.Queries, userID)
	if err != nil {
		return err
	}
	// Lock the person's API user even if that row doesn't exist, since a create request may be about to add it.
	rows := append(person.UserIDs(), s.keyring.APIUserID(s.app, userID))
	typos, err := lockWithTypos(ctx, tx, rows)
	if err != nil {
		return err
	}
	own, err := tx.VerificationsOfUsers(ctx, rows)
	if err != nil {
		return fmt.Errorf("read the person's verifications: %w", err)
	}
	if len(own) == 0 {
		return nil // nobody has this id, or another request erased them first
	}
	if act != nil {
		if err := act.Without(userID).RecordIn(ctx, tx, s.app, auditlog.Erase, "a person"); err != nil {
			return err
		}
	}
	if err := s.deleteAttempts(ctx, tx, typos); err != nil {
		return err
	}
	if err := tx.CommandsDeleteOfVerifications(ctx, idsOf(own)); err != nil {
		return fmt.Errorf("delete the person's commands: %w", err)
	}
	for _, row := range rows {
		if err := tx.AuditScrubUser(ctx, row); err != nil {
			return fmt.Errorf("scrub the audit log: %w", err)
		}
		if err := tx.UserDelete(ctx, row); err != nil {
			return fmt.Errorf("delete the user: %w", err)
		}
	}
	if err := s.forgetAddresses(ctx, tx, own); err != nil {
		return err
	}
	if err := s.publishErased(ctx, tx, userID); err != nil {
		return err
	}
	return s.forgetAddressInUserID(ctx, tx, userID)
}

// lockWithTypos locks a person's user rows, and returns the signups in which the person mistyped their address and then corrected
// it. It locks the users of those signups too, but they are not the person's: a mistyped address may belong to somebody else.
func lockWithTypos(ctx context.Context, tx *postgres.Tx, rows []uuid.UUID) ([]queries.Verification, error) {
	typos, err := tx.VerificationsCorrectedToUsers(ctx, rows)
	if err != nil {
		return nil, fmt.Errorf("read the person's corrected attempts: %w", err)
	}
	return typos, lockForErasure(ctx, tx, slices.Concat(rows, usersOf(typos)))
}

// lockForErasure locks the users whose records a transaction is about to delete, and then updates the daily statistics for them.
func lockForErasure(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	if err := tx.LockUsers(ctx, users); err != nil {
		return fmt.Errorf("lock the users whose records are to be erased: %w", err)
	}
	return analytics.BeforeDeleting(ctx, tx, users)
}

// deleteAttempts deletes the given verifications, none of which may be the proof of an address, with their webhooks and commands.
// It scrubs them from the audit log, and also deletes any of their users who have no verification left.
func (s *Service) deleteAttempts(ctx context.Context, tx *postgres.Tx, attempts []queries.Verification) error {
	if len(attempts) == 0 {
		return nil
	}
	if err := tx.WebhookMessagesDeleteOfVerifications(ctx, usersOf(attempts), idsOf(attempts)); err != nil {
		return fmt.Errorf("delete the attempts' webhooks: %w", err)
	}
	var subjects []string
	for _, v := range attempts {
		subjects = append(subjects, auditSubject(v.ID))
	}
	if err := tx.AuditScrubSubjects(ctx, usersOf(attempts), subjects); err != nil {
		return fmt.Errorf("scrub the audit log: %w", err)
	}
	if err := tx.CommandsDeleteOfVerifications(ctx, idsOf(attempts)); err != nil {
		return fmt.Errorf("delete the attempts' commands: %w", err)
	}
	if err := tx.HistoryDeleteVerifications(ctx, idsOf(attempts)); err != nil {
		return fmt.Errorf("delete the attempts: %w", err)
	}
	if err := tx.PruneEmptyUsers(ctx, usersOf(attempts)); err != nil {
		return fmt.Errorf("delete users who have nothing left: %w", err)
	}
	return s.forgetAddresses(ctx, tx, attempts)
}

func idsOf(verifications []queries.Verification) (ids []uuid.UUID) {
	for _, v := range verifications {
		ids = append(ids, v.ID)
	}
	return ids
}

func usersOf(verifications []queries.Verification) (users []uuid.UUID) {
	for _, v := range verifications {
		users = append(users, v.UserID)
	}
	return users
}

// EraseUnverified deletes every unverified hosted signup for an address, at the request of someone who got a signup mail
// there. pasted is the link from that mail. Unless the link belongs to a cancelled signup, nothing changes.
func (s *Service) EraseUnverified(ctx context.Context, pasted string) error {
	link, err := s.Peek(ctx, pasted)
	if err != nil {
		return err
	}
	if !link.Hosted() || link.Status != ledger.StatusCancelled {
		return nil
	}
	unlock, err := s.mutex.Lock(ctx, userMutexKey(link.UserID))
	if err != nil {
		return err
	}
	defer unlock()
	users, err := s.db.UsersHostedOfAddress(ctx, queries.UsersHostedOfAddressParams{
		AppID:       s.app,
		FirstID:     s.keyring.HostedUserID(s.app, link.Address),
		AddressHash: link.AddressHash,
	})
	if err != nil {
		return fmt.Errorf("find the address's hosted users: %w", err)
	}
	if err := s.shortenIfLong(ctx, users, unverifiedOnly); err != nil {
		return err
	}
	ctx, cancel := withStepTime(ctx)
	defer cancel()
	return s.db.Transact(ctx, func(tx *postgres.Tx) error { return s.eraseUnverifiedOfAll(ctx, tx, users) })
}

func (s *Service) eraseUnverifiedOfAll(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	if err := lockForErasure(ctx, tx, users); err != nil {
		return err
	}
	for _, user := range users {
		if err := s.eraseUnverifiedOf(ctx, tx, user); err != nil {
			return err
		}
	}
	return nil
}

// eraseUnverifiedOf deletes one user's unverified verifications. It queues the webhook user.erased only if no row of the person is left.
func (s *Service) eraseUnverifiedOf(ctx context.Context, tx *postgres.Tx, row uuid.UUID) error {
	user, err := tx.UserGet(ctx, row)
	if postgres.NoRows(err) {
		return nil // already erased
	}
	if err != nil {
		return fmt.Errorf("read the user: %w", err)
	}
	attempts, err := tx.VerificationsOfUsers(ctx, []uuid.UUID{row})
	if err != nil {
		return fmt.Errorf("read the user's verifications: %w", err)
	}
	attempts = slices.DeleteFunc(attempts, func(v queries.Verification) bool { return v.Status == ledger.StatusVerified })
	if err := s.deleteAttempts(ctx, tx, attempts); err != nil {
		return err
	}
	left, err := s.readPerson(ctx, tx.Queries, user.ExternalID)
	if err != nil {
		return err
	}
	if len(left.UserIDs()) > 0 {
		return nil
	}
	return s.publishErased(ctx, tx, user.ExternalID)
}

// Deleting a person's rows removes most copies of their address. The functions below remove the copies that no
// foreign key leads to: in blocks, in text that operators have written, and in the stored outcomes of console forms.

// forgetAddresses removes the addresses of deleted verifications from blocks and from free text. The blocks still apply, by their hashes.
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

// forgetMentions removes folded addresses from the outcomes of console forms and from operators' notes. It keeps
// an address in the notes if somebody else has verified that address. Otherwise anyone could censor those notes,
// by signing up with that address as a typo and then erasing themselves.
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

// spellingsOf returns the forms in which each address may appear in text: as stored, as the console shows it, and both URL-escaped.
func spellingsOf(addresses []string) auditlog.ErasedAddresses {
	var spellings auditlog.ErasedAddresses
	for _, stored := range addresses {
		for _, spelling := range slices.Compact([]string{stored, address.Display(stored)}) {
			spellings = append(spellings, spelling, url.QueryEscape(spelling))
		}
	}
	return spellings
}

// forgetAddressInUserID removes an erased person's address if the app uses it as the user_id. It must run after
// the webhook user.erased is queued, because that event contains the user_id, and is encrypted here.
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
