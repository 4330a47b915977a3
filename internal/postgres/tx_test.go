package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

const (
	heldLocks = `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	strikes = "SELECT count(*) FROM strikes"
)

func TestStatementHasRunWhenItsCallReturns(t *testing.T) {
	db := NewDatabase(t)
	err := db.Transact(t.Context(), func(tx *postgres.Tx) error {
		Check(t, tx.LockNamed(t.Context(), "test"))
		db.Expect("1", heldLocks)
		Check(t, tx.StrikeInsert(t.Context(), []byte("a")))
		failed := tx.StrikeInsert(t.Context(), nil)
		Contains(t, fmt.Sprint(failed), "not-null")
		return nil
	})
	Contains(t, fmt.Sprint(err), "commit")
	db.Expect("0", strikes)
	db.Expect("0", heldLocks)
}

func begin(t *testing.T, db *Database) *postgres.BatchedTx {
	t.Helper()
	var locks queries.Batch
	locks.LockUserAndMailbox([16]byte{1}, []byte("mailbox"))
	tx := Must(db.BeginBatched(t.Context(), &locks, func(q *queries.Queries) error {
		_, err := q.Now(t.Context())
		return err
	}))(t)
	db.Expect("2", heldLocks)
	Check(t, tx.StrikeInsert(t.Context(), []byte("a")))
	return tx
}

func TestBatchedTransactionCommitsAllOrNothing(t *testing.T) {
	db := NewDatabase(t)
	begin(t, db).Close(t.Context())
	db.Expect("0", strikes)

	tx := begin(t, db)
	var invalid queries.Batch
	invalid.UserInsert(queries.UserInsertParams{})
	Contains(t, fmt.Sprint(tx.Commit(t.Context(), &invalid)), "origin")
	tx.Close(t.Context())
	db.Expect("0", strikes)

	tx = begin(t, db)
	Contains(t, fmt.Sprint(tx.StrikeInsert(t.Context(), nil)), "not-null")
	Equal(t, "a commit after a failed statement fails", tx.Commit(t.Context(), &queries.Batch{}) != nil, true)
	tx.Close(t.Context())
	db.Expect("0", strikes)

	tx = begin(t, db)
	Check(t, tx.Commit(t.Context(), &queries.Batch{}))
	tx.Close(t.Context())
	db.Expect("1", strikes)
	db.Expect("0", heldLocks)
}

func TestBatchedTransactionThatCannotBeginHoldsNothing(t *testing.T) {
	db := NewDatabase(t)
	errGaveUp := errors.New("gave up")
	var locks queries.Batch
	locks.LockUserAndMailbox([16]byte{1}, []byte("mailbox"))
	// More often than the pool has connections.
	for range 10 {
		_, err := db.BeginBatched(t.Context(), &locks, func(q *queries.Queries) error {
			Must(q.Now(t.Context()))(t)
			return errGaveUp
		})
		Equal(t, "the error", err, errGaveUp)
		_, err = db.BeginBatched(t.Context(), &locks, func(*queries.Queries) error { return nil })
		Contains(t, fmt.Sprint(err), "first query was not run")
	}
	db.Expect("0", heldLocks)
}

func TestOnlyTheDatabasesSilenceCountsAsUnavailable(t *testing.T) {
	db := NewDatabase(t)
	tx := begin(t, db)
	defer tx.Close(t.Context())
	soon, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	err := db.LockUser(soon, [16]byte{1})
	Equal(t, "a statement that got no answer: "+fmt.Sprint(err), postgres.Unavailable(err), true)
	Equal(t, "the same deadline, passed in other work", postgres.Unavailable(soon.Err()), false)
}
