package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// sendSubject is what a request's locks and main read go by.
type sendSubject struct {
	app        ledger.AppID
	requestKey string
	clientHash []byte

	// A resend names its verification.
	verificationID uuid.UUID

	// A start names these.
	origin                   ledger.Origin
	userID                   uuid.UUID
	apiUserID                string
	addressHash, mailboxHash []byte
}

func (s *Service) subjectOf(r sendRequest) sendSubject {
	subject := sendSubject{app: s.app, requestKey: r.Key, clientHash: s.clientHash(r.Client), verificationID: r.resendID, origin: ledger.OriginAPI}
	if r.start == nil {
		return subject
	}
	subject.origin = r.start.origin
	subject.userID = r.start.userID
	subject.addressHash = s.keyring.AddressHash(r.start.address.Folded())
	subject.mailboxHash = s.keyring.MailboxHash(r.start.address.Mailbox())
	if r.start.origin == ledger.OriginAPI {
		subject.apiUserID = r.start.externalID
	}
	return subject
}

// columnsOf turns rows into the arrays that a statement takes.
func columnsOf(subjects ...sendSubject) queries.SendStatesReadParams {
	columns := queries.SendStatesReadParams{GuessPeriod: settings.GuessPeriod}
	for _, subject := range subjects {
		columns.Apps = append(columns.Apps, int(subject.app))
		columns.RequestKeys = append(columns.RequestKeys, subject.requestKey)
		columns.ClientHashes = append(columns.ClientHashes, subject.clientHash)
		columns.VerificationIds = append(columns.VerificationIds, subject.verificationID)
		columns.Origins = append(columns.Origins, string(subject.origin))
		columns.UserIds = append(columns.UserIds, subject.userID)
		columns.APIUserIds = append(columns.APIUserIds, subject.apiUserID)
		columns.AddressHashes = append(columns.AddressHashes, subject.addressHash)
		columns.MailboxHashes = append(columns.MailboxHashes, subject.mailboxHash)
	}
	return columns
}

// readSendState is the main read for one request.
func readSendState(ctx context.Context, q *queries.Queries, subject sendSubject) (queries.SendStatesReadRow, error) {
	states, err := q.SendStatesRead(ctx, columnsOf(subject))
	if err != nil {
		return queries.SendStatesReadRow{}, fmt.Errorf("read the facts for a send: %w", err)
	}
	isResend := subject.userID == uuid.Nil
	if len(states) == 0 || isResend && states[0].VerificationID == nil {
		return queries.SendStatesReadRow{}, ErrNotFound
	}
	return states[0], nil
}

// lockForSend begins the transaction. The locks and the main read share its first round trip.
func (s *Service) lockForSend(ctx context.Context, r sendRequest) (*postgres.BatchedTx, queries.SendStatesReadRow, error) {
	subject := s.subjectOf(r)
	var locks queries.Batch
	if r.start != nil {
		locks.LockUserAndMailbox(subject.userID, subject.mailboxHash)
	} else {
		locks.LockByVerification(r.resendID)
	}
	var state queries.SendStatesReadRow
	tx, err := s.db.BeginBatched(ctx, &locks, func(q *queries.Queries) (err error) {
		state, err = readSendState(ctx, q, subject)
		return err
	})
	return tx, state, err
}
