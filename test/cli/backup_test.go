package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"counterfoil/internal/dev/localpg"
	. "counterfoil/test/bed"
)

// runDocumented runs, in dir, the shell block of docs/guides/operations.md that names the program.
func runDocumented(t *testing.T, dir, program string, variables ...string) Ran {
	t.Helper()
	page := string(Must(os.ReadFile(Root() + "/docs/guides/operations.md"))(t))
	block := regexp.MustCompile("```sh\n([^`]*" + program + "[^`]*)```").FindStringSubmatch(page)[1]
	path := "PATH=" + Must(localpg.BinDir(""))(t) + ":" + os.Getenv("PATH")
	return Run(t, "sh", append(variables, path), "", "-uc", `cd "$0"`+"\n"+block, dir)
}

func TestTheDocumentedBackupIsRestoredWhenTheURLHasPoolOptions(t *testing.T) {
	t.Parallel()
	db := EmptyDatabase(t)
	s := Install(t, Binary(t), db)
	s.Start()
	_, mail := s.Begin("1", ana)
	s.Stop(syscall.SIGTERM)

	for _, url := range []string{
		db.URL + "&pool_max_conns=4",
		strings.Replace(db.URL, "?", "?pool_max_conns=4&pool_min_conns=1&", 1),
		db.URL,
	} {
		dir, restored := Folder(t), EmptyDatabase(t)
		variables := []string{"COUNTERFOIL_DATABASE_URL=" + url, "EMPTY_DATABASE_URL=" + restored.URL}
		Equal(t, "the backup of "+url, runDocumented(t, dir, "pg_dump", variables...), Ran{})
		Equal(t, "the restore", runDocumented(t, dir, "pg_restore", variables...), Ran{})

		s.Start("COUNTERFOIL_DATABASE_URL=" + restored.URL)
		s.Confirm(mail.Token()).Want(200)
		s.Stop(syscall.SIGTERM)
	}
}

func TestADocumentedBackupThatFailsKeepsThePreviousOne(t *testing.T) {
	t.Parallel()
	previous := WriteFile(t, "counterfoil.dump", "the previous backup")
	unreachable := "postgres://" + FreeAddress(t) + "/db"

	ran := runDocumented(t, filepath.Dir(previous), "pg_dump", "COUNTERFOIL_DATABASE_URL="+unreachable, "EMPTY_DATABASE_URL="+unreachable)

	Equal(t, "the file", string(Must(os.ReadFile(previous))(t)), "the previous backup")
	Equal(t, "the status", ran.Status, 1)
}
