package postgres

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Optional wraps a query for one row. It returns a pointer to the row, or nil and no error if there was no row.
func Optional[Row any](row Row, err error) (*Row, error) {
	if NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &row, nil
}

// ErrReadOnly says that the server is a standby, or has been set to take no writes.
var ErrReadOnly = errors.New("the database's server is read-only")

// These are PostgreSQL's error codes.
const (
	readOnlyServer = "25006"
	diskFull       = "53100"
	// tooManyConnections is the code for the limit of a server, of a database and of a role alike.
	tooManyConnections  = "53300"
	overConfiguredLimit = "53400"
	ioError             = "58030"
)

// These are the codes after which a retry may work, whatever the error's severity. A class is a code's first two characters.
var (
	transientClasses = []string{
		"08", // the connection failed
		"53", // the server is out of connections, memory or disk
		"57", // the server is starting or stopping
		"58", // something outside the server failed, such as its disk
	}
	transientCodes = []string{
		readOnlyServer,
		"25P03", // the transaction was idle for longer than LimitIdleTime allows
	}
)

// Unavailable reports whether err means that the database is down or didn't answer, so that a retry may work. It is false for a
// deadline that passed during other work, or while waiting for a free connection.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		isOfClass := func(class string) bool { return strings.HasPrefix(answer.Code, class) }
		return endsConnection(answer) || slices.ContainsFunc(transientClasses, isOfClass) || slices.Contains(transientCodes, answer.Code)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	lostConnection := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
	return lostConnection || TimedOut(err) || errors.Is(err, ErrReadOnly)
}

// endsConnection reports whether an error is fatal. Whatever its code, such an error is about the connection and not about the
// statement. Poolers report the loss of their server in this way, each with codes of its own, and some fill in only Severity.
func endsConnection(answer *pgconn.PgError) bool {
	severity := cmp.Or(answer.SeverityUnlocalized, answer.Severity)
	return severity == "FATAL" || severity == "PANIC"
}

// LockTimedOut reports whether a statement gave up after its lock_timeout.
func LockTimedOut(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.Code == "55P03"
}

// deadlocked reports whether PostgreSQL ended a transaction to break a deadlock.
func deadlocked(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.Code == "40P01"
}

// TimedOut reports whether a statement got no answer in time. The database may be down, or only slow.
func TimedOut(err error) bool { return pgconn.Timeout(err) }

// RolledBack reports whether a commit that returned err is certain to have been rolled back. If the server gave no answer, or a
// fatal error, the transaction may have been committed.
func RolledBack(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.SeverityUnlocalized == "ERROR" || errors.Is(err, pgx.ErrTxCommitRollback)
}
