package localpg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// folderMode lets the server's user pass through the folder to the data, though root may own it.
const folderMode = 0o711

// dataDir is PostgreSQL's data directory. The lock and the log are beside it.
func (s *Server) dataDir() string { return filepath.Join(s.dir, "postgres") }

// prepare locks the folder, finds PostgreSQL's programs, and creates the data directory on first use.
func (s *Server) prepare(ctx context.Context) error {
	var err error
	s.account, err = serverAccount()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, folderMode); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	if err := s.lockFolder(); err != nil {
		return err
	}

	s.SocketDir, err = os.MkdirTemp("/tmp", "counterfoil-")
	if err != nil {
		return fmt.Errorf("create the socket's folder: %w", err)
	}
	if err := s.chownToServer(s.SocketDir); err != nil {
		return err
	}

	// Existing data needs the major version that made it.
	version, err := os.ReadFile(filepath.Join(s.dataDir(), "PG_VERSION"))
	hasData := err == nil
	s.binDir, err = BinDir(strings.TrimSpace(string(version)))
	if err != nil {
		return err
	}
	if hasData {
		return nil
	}
	return s.initdb(ctx)
}

// initdb creates the data directory. It does so under another name and then renames it, so that an
// interrupted run leaves nothing that looks complete.
func (s *Server) initdb(ctx context.Context) error {
	if err := os.Chmod(s.dir, folderMode); err != nil {
		return fmt.Errorf("let PostgreSQL into the data folder: %w", err)
	}
	newDir := s.dataDir() + ".new"
	if err := os.RemoveAll(newDir); err != nil {
		return fmt.Errorf("remove an unfinished data directory: %w", err)
	}
	if err := os.Mkdir(newDir, 0o700); err != nil {
		return fmt.Errorf("create the data directory: %w", err)
	}
	if err := s.chownToServer(newDir); err != nil {
		return err
	}

	initdb := s.command(ctx, "initdb", "-D", newDir, "-U", "counterfoil", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
	output, err := initdb.CombinedOutput()
	if err != nil {
		if s.account != nil && strings.Contains(string(output), "Permission denied") {
			return fmt.Errorf("PostgreSQL runs as an unprivileged user, who can't reach %s: "+
				"choose a folder outside root's private ones", s.dir)
		}
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if err := os.Rename(newDir, s.dataDir()); err != nil {
		return fmt.Errorf("move the data directory into place: %w", err)
	}
	return nil
}

// lockFolder tries for 3 s, because the server of a killed process takes a moment to stop.
func (s *Server) lockFolder() error {
	lock, err := os.Create(filepath.Join(s.dir, "lock"))
	if err != nil {
		return fmt.Errorf("create the lock file: %w", err)
	}
	s.lock = lock
	for range 60 {
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return fmt.Errorf("another process is using %s", s.dir)
}

// chownToServer gives a folder to the user that PostgreSQL runs as.
func (s *Server) chownToServer(path string) error {
	if s.account == nil {
		return nil
	}
	if err := os.Chown(path, int(s.account.Uid), int(s.account.Gid)); err != nil {
		return fmt.Errorf("give a folder to PostgreSQL's user: %w", err)
	}
	return nil
}
