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
var ErrNotInstalled = errors.New("PostgreSQL is not installed: install it with apt-get install postgresql, dnf install postgresql-server or brew install postgresql@17")

// BinDir returns the folder of PostgreSQL's programs: that of the given major version if it is
// installed, else the one on PATH, else the newest in the usual places.
func BinDir(version string) (string, error) {
	var found []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if initdb, err = filepath.EvalSymlinks(initdb); err == nil {
			found = append(found, initdb)
		}
	}
	for _, place := range []string{"/usr/lib/postgresql/%s", "/usr/pgsql-%s", "/opt/homebrew/opt/postgresql@%s", "/usr/local/opt/postgresql@%s"} {
		exact, _ := filepath.Glob(fmt.Sprintf(place, version) + "/bin/initdb")
		others, _ := filepath.Glob(fmt.Sprintf(place, "[1-9][0-9]") + "/bin/initdb")
		slices.Reverse(others)
		found = slices.Concat(exact, found, others)
	}
	if len(found) == 0 {
		return "", ErrNotInstalled
	}
	return filepath.Dir(found[0]), nil
}

// account returns whom PostgreSQL runs as: nil for the current user. It refuses to run as root.
func account() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	owner, err := user.Lookup("postgres")
	if err != nil {
		if owner, err = user.Lookup("nobody"); err != nil {
			return nil, fmt.Errorf("PostgreSQL can't run as root, and there is no user postgres or nobody: %w", err)
		}
	}
	uid, uidErr := strconv.ParseInt(owner.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(owner.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
