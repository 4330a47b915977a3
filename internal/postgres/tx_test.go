package postgres_test

import (
	"context"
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
	failedAttempts = "SELECT count(*) FROM strikes"
)

func TestStatementHasRunWhenItsCallReturns(t *testing.T) {
	db := NewDatabase(t)
	err := db.Transact(t.Context(), func(tx *postgres.Tx) error {
		Check(t, tx.LockNamed(t.Context(), "test"))
		db.Expect("1", heldLocks)
		Check(t, tx.FailedAttemptInsert(t.Context(), []byte("a")))
		failed := tx.FailedAttemptInsert(t.Context(), nil)
		Contains(t, fmt.Sprint(failed), "not-null")
		return nil
	})
	Contains(t, fmt.Sprint(err), "commit")
	db.Expect("0", failedAttempts)
	db.Expect("0", heldLocks)
}

// begin returns a pipeline that holds two locks, and has written one row.
func begin(t *testing.T, db *Database) *postgres.Pipeline {
	t.Helper()
	tx := Must(db.BeginPipeline(t.Context()))(t)
	Check(t, tx.Later.LockUserAndMailbox(t.Context(), [16]byte{1}, []byte("mailbox")))
	db.Expect("0", heldLocks)
	Must(tx.Now(t.Context()))(t)
	db.Expect("2", heldLocks)
	Check(t, tx.FailedAttemptInsert(t.Context(), []byte("a")))
	return tx
}

func TestPipelineCommitsAllOrNothing(t *testing.T) {
	db := NewDatabase(t)
	begin(t, db).Close(t.Context())
	db.Expect("0", failedAttempts)

	tx := begin(t, db)
	Check(t, tx.Later.FailedAttemptInsert(t.Context(), nil))
	Contains(t, fmt.Sprint(tx.Commit(t.Context())), "not-null")
	tx.Close(t.Context())
	db.Expect("0", failedAttempts)

	tx = begin(t, db)
	Contains(t, fmt.Sprint(tx.FailedAttemptInsert(t.Context(), nil)), "not-null")
	Equal(t, "a commit after a failed statement fails", tx.Commit(t.Context()) != nil, true)
	tx.Close(t.Context())
	db.Expect("0", failedAttempts)

	tx = begin(t, db)
	Check(t, tx.Commit(t.Context()))
	tx.Close(t.Context())
	db.Expect("1", failedAttempts)
	db.Expect("0", heldLocks)
}

func TestPipelineThatIsGivenUpHoldsNothing(t *testing.T) {
	db := NewDatabase(t)

	// More often than the pool has connections.
	for range 10 {
		begin(t, db).Close(t.Context())

		unsent := Must(db.BeginPipeline(t.Context()))(t)
		Check(t, unsent.Later.FailedAttemptInsert(t.Context(), []byte("a")))
		unsent.Close(t.Context())
	}
	db.Expect("0", heldLocks)
	db.Expect("0", failedAttempts)
}

func TestAFailedTransactionInOneRoundTripRollsBackAndKeepsItsConnection(t *testing.T) {
	db := NewDatabase(t)
	insert := func(mailbox []byte) postgres.Statement {
		return func(q *queries.Queries) error { return q.FailedAttemptInsert(t.Context(), mailbox) }
	}
	const failures = 30
	for range failures {
		Contains(t, fmt.Sprint(db.TransactTogether(t.Context(), insert([]byte("a")), insert(nil))), "not-null")
	}
	db.Expect("0", failedAttempts)
	// A connection that is given back in the middle of a transaction is closed, so each failure would have opened another.
	db.Expect("t", fmt.Sprintf("SELECT sessions < %d FROM pg_stat_database WHERE datname = current_database()", failures/2))

	Check(t, db.TransactTogether(t.Context(), insert([]byte("a")), insert([]byte("b"))))
	db.Expect("2", failedAttempts)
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
