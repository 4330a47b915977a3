package localpg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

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
		// A link may be alone in its folder. The other programs are beside its target.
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
