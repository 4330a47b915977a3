package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// diskMemory is how long the last news of the database's disk counts, before the disk is tried again.
const diskMemory = 3 * time.Second

// diskFault is a write that the database's disk has failed.
type diskFault struct {
	err error
	at  time.Time
}

// diskWatch remembers when the database's disk last failed a write, and when it last passed a trial.
type diskWatch struct {
	lastFault atomic.Pointer[diskFault]
	// passedAt is guarded by the lock of CheckWritable.
	passedAt time.Time
}

// observe takes note of an error from the server, if it blames the disk.
func (d *diskWatch) observe(answer *pgconn.PgError) {
	if answer.Code == diskFull || answer.Code == ioError {
		d.lastFault.Store(&diskFault{err: answer, at: time.Now()})
	}
}

// CheckWritable returns nil if the database answers, is not read-only, and has room on its disk.
func (db *DB) CheckWritable(ctx context.Context) error {
	// Anyone may call the readiness check, so run one check at a time. A flood of checks then holds only one connection.
	unlock, err := db.checks.Lock(ctx, "writable")
	if err != nil {
		return err
	}
	defer unlock()
	readOnly, err := db.ServerIsReadOnly(ctx)
	if err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	if readOnly {
		db.pools.reconnect()
		return ErrReadOnly
	}
	if err := db.checkDisk(ctx); err != nil {
		return fmt.Errorf("write to the database's disk: %w", err)
	}
	return nil
}

// checkDisk returns an error if one of this process's writes has just failed on the disk, or if a trial does. Each finds what the
// other would miss: a host's quota may stop tables and spare temporary files, and a node with no traffic writes nothing.
func (db *DB) checkDisk(ctx context.Context) error {
	disk := &db.pools.disk
	if last := disk.lastFault.Load(); last != nil && time.Since(last.at) < diskMemory {
		return last.err
	}
	if time.Since(disk.passedAt) < diskMemory {
		return nil
	}
	err := db.ServerTryDisk(ctx)
	// A role may be forbidden to write temporary files, which says nothing about the disk.
	if answer, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && answer.Code == overConfiguredLimit {
		disk.passedAt = time.Now()
		return nil
	}
	return err
}
