package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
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

// lockFolder takes the lock that keeps other processes out of the data folder. It retries for 3 s, because the PostgreSQL
// of a killed process holds the lock until it has stopped.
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

// ErrNotInstalled says that no PostgreSQL server programs were found.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: install it with apt-get install postgresql, " +
	"dnf install postgresql-server or brew install postgresql@17")

// installDirs are where Debian, Red Hat and Homebrew put PostgreSQL. %s is the major version.
var installDirs = []string{
	"/usr/lib/postgresql/%s",
	"/usr/pgsql-%s",
	"/opt/homebrew/opt/postgresql@%s",
	"/usr/local/opt/postgresql@%s",
}

// BinDir returns the folder of PostgreSQL's programs: that of the given major version if it is
// installed, else the one on PATH, else the newest in the usual places.
func BinDir(version string) (string, error) {
	// candidates are paths of initdb, the best first.
	var candidates []string
	if onPath, err := exec.LookPath("initdb"); err == nil {
		// initdb on PATH may be a symbolic link. PostgreSQL's other programs are in the folder of the link's target.
		if target, err := filepath.EvalSymlinks(onPath); err == nil {
			candidates = append(candidates, target)
		}
	}
	for _, dir := range installDirs {
		sameVersion, _ := filepath.Glob(fmt.Sprintf(dir, version) + "/bin/initdb")
		anyVersion, _ := filepath.Glob(fmt.Sprintf(dir, "[1-9][0-9]") + "/bin/initdb")
		slices.Reverse(anyVersion) // the newest first
		candidates = slices.Concat(sameVersion, candidates, anyVersion)
	}
	if len(candidates) == 0 {
		return "", ErrNotInstalled
	}
	return filepath.Dir(candidates[0]), nil
}

// serverAccount returns the user that PostgreSQL must run as, or nil for the current user. PostgreSQL
// won't run as root, so root needs another.
func serverAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL can't run as root, and there is no user postgres or nobody: %w", err)
	}
	uid, err := strconv.ParseInt(account.Uid, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("read the user id of %s: %w", account.Username, err)
	}
	gid, err := strconv.ParseInt(account.Gid, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("read the group id of %s: %w", account.Username, err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}
