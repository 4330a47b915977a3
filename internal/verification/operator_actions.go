package verification

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// Revoke revokes every link and code of the person that a verification belongs to, whatever its purpose. It also stops
// the person's open verifications, so that only the API or the console can send another mail: see ledger.Renewal.
func (s *Service) Revoke(ctx context.Context, id uuid.UUID, act auditlog.Act) error {
	return s.actOnce(ctx, act, auditlog.Revoke, func(tx *postgres.Tx) error {
		record, users, err := s.lockPersonOf(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := checkSeen(ctx, tx, id, record.UserID, act); err != nil {
			return err
		}
		out, err := tx.TokensOpenOfPerson(ctx, s.keyring.APIUserID(s.app, record.User.ExternalID), users)
		if err != nil {
			return fmt.Errorf("find the person's open tokens: %w", err)
		}
		if len(out) == 0 && !record.Open() {
			return whyNotOpen(record)
		}
		for _, verification := range out {
			if err := revokeToken(ctx, tx.Queries, verification); err != nil {
				return err
			}
		}
		if err := tx.UsersMarkRevoked(ctx, users); err != nil {
			return fmt.Errorf("stop the person's verifications: %w", err)
		}
		return act.Record(ctx, tx, auditlog.Revoke, auditSubject(id), &record.UserID)
	})
}

// lockPersonOf locks the user rows of the person that a verification belongs to. A person has up to two: one from the
// hosted signup form and one from the API. It returns the verification and the ids of those rows.
func (s *Service) lockPersonOf(ctx context.Context, tx *postgres.Tx, id uuid.UUID) (Record, []uuid.UUID, error) {
	record, err := s.readRecord(ctx, tx.Queries, id)
	if err != nil {
		return Record{}, nil, err
	}
	person, err := s.readPerson(ctx, tx.Queries, record.User.ExternalID)
	if err != nil {
		return Record{}, nil, err
	}
	users := append(person.UserIDs(), s.keyring.APIUserID(s.app, record.User.ExternalID))
	if err := tx.LockUsers(ctx, users); err != nil {
		return Record{}, nil, fmt.Errorf("lock the person: %w", err)
	}
	// Read the verification again, because it may have been verified or erased while we waited for the locks.
	record, err = s.readRecord(ctx, tx.Queries, id)
	return record, users, err
}

// lockUsersBriefly locks many users. It fails with a lock timeout if one of them stays busy, because the requests of all the
// users that it has already locked would wait as well.
func lockUsersBriefly(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	if err := tx.LimitLockWait(ctx); err != nil {
		return fmt.Errorf("limit the wait for locks: %w", err)
	}
	if err := tx.LockUsers(ctx, users); err != nil {
		return fmt.Errorf("lock the users: %w", err)
	}
	return nil
}

func whyNotOpen(record Record) error {
	if record.Status == ledger.StatusVerified {
		return errVerified
	}
	return errCancelled
}

// VerifyManually marks a verification as verified on an operator's word, with no link or code. Its method is recorded as "manual".
// It refuses a single-use verification, because that would let an operator sign in as the person, or reset their password.
func (s *Service) VerifyManually(ctx context.Context, id uuid.UUID, act auditlog.Act) error {
	record, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if record.Purpose.IsSingleUse() {
		return problem.New(problem.Conflict, "Only an address can be verified by hand. This request needs the link or the code from its mail.")
	}
	// This may be a signup by a person who has since verified another address. Cancel such signups first, so that the action is refused.
	if err := s.cancelOutdatedSignups(ctx, record.User.ExternalID); err != nil {
		return err
	}
	err = s.actOnce(ctx, act, auditlog.VerifyManually, func(tx *postgres.Tx) error { return s.markManual(ctx, tx, id, act) })
	if err != nil {
		return err
	}
	// If the verified address is a new one for the person, their open signups for the old address must now be cancelled.
	s.tryCancelOutdatedSignups(ctx, record.User.ExternalID)
	return nil
}

func (s *Service) markManual(ctx context.Context, tx *postgres.Tx, id uuid.UUID, act auditlog.Act) error {
	record, err := s.lockRecord(ctx, tx, id)
	if err != nil {
		return err
	}
	if err := checkSeen(ctx, tx, id, record.UserID, act); err != nil {
		return err
	}
	if !record.Open() {
		return whyNotOpen(record)
	}
	if err := act.Record(ctx, tx, auditlog.VerifyManually, auditSubject(id), &record.UserID); err != nil {
		return err
	}
	person, err := s.readPerson(ctx, tx.Queries, record.User.ExternalID)
	if err != nil {
		return err
	}
	earlier, _ := person.Merged() // the person has at least the record's user
	if err := tx.VerificationMarkManual(ctx, id); err != nil {
		return fmt.Errorf("mark the verification verified: %w", err)
	}
	if err := revokeToken(ctx, tx.Queries, id); err != nil {
		return err
	}
	proven, err := s.readRecord(ctx, tx.Queries, id)
	if err != nil {
		return err
	}
	if err := supersede(ctx, tx, proven); err != nil {
		return err
	}
	return publishVerified(ctx, tx, proven, orZero(earlier.VerifiedEmail))
}

var whatColleagueDid = map[auditlog.Action]string{
	auditlog.Resend:         "asked for a resend",
	auditlog.ResendOverride: "asked for a resend",
	auditlog.Revoke:         "revoked this person's links and codes",
	auditlog.VerifyManually: "verified the address by hand",
	auditlog.Cancel:         "cancelled the request",
}

// checkSeen refuses an act on a verification if another operator has acted on it since act.SeenUntil. A revoke counts for all of
// the person's verifications. Call it with the user locked, so that the second of two simultaneous acts sees the first.
func checkSeen(ctx context.Context, tx *postgres.Tx, id, user uuid.UUID, act auditlog.Act) error {
	if act.SeenUntil.IsZero() {
		return nil
	}
	unseen, err := tx.AuditByColleagueSince(ctx, queries.AuditByColleagueSinceParams{
		UserID:  user,
		Since:   act.SeenUntil,
		Actor:   act.Actor,
		Subject: auditSubject(id),
		Action:  string(auditlog.Revoke),
	})
	if postgres.NoRows(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look for a colleague's later act: %w", err)
	}
	return problem.New(problem.Conflict, "After you opened the page, %s %s, so nothing was done. Read their reason in the timeline before you go on.",
		unseen.Actor, cmp.Or(whatColleagueDid[auditlog.Action(unseen.Action)], "acted on this request"))
}

// actOnce runs an operator's action in a transaction, at most once for each idempotency key. It refuses an action with no reason or key.
func (s shared) actOnce(ctx context.Context, act auditlog.Act, action auditlog.Action, work func(*postgres.Tx) error) error {
	if err := act.RequireReason(); err != nil {
		return err
	}
	if err := RequireKey(act.Key); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, action, func() error { return work(tx) })
	})
}

// auditSubject names a verification in the audit log.
func auditSubject(id uuid.UUID) string { return "verification " + ledger.Reference(id) }
