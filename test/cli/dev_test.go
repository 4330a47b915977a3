package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/ledger"
	. "counterfoil/test/bed"
)

// dev is a running counterfoil dev, with what it printed.
type dev struct {
	*Process
	API
	t               *testing.T
	owner, password string
}

func startDev(t *testing.T, dir, address string, flags ...string) dev {
	t.Helper()
	process := Spawn(t, Binary(t), nil, append([]string{"dev", "--data-dir", dir, "--listen", address}, flags...)...)
	// The demo plays two weeks of traffic first, which takes over a minute under the race detector on a busy machine.
	process.AwaitOutputWithin(10*time.Minute, "another shell")
	printed := regexp.MustCompile(`Owner +(\S+)\s+Password +(\S+)\s+API key +(\S+)`).FindStringSubmatch(process.Output())
	return dev{process, NewAPI(t, "http://"+address, printed[3]), t, printed[1], printed[2]}
}

func (d dev) messages(query string) []inbox.Message {
	var messages []inbox.Message
	Check(d.t, json.Unmarshal([]byte(d.Read("/dev/inbox/messages?"+query).Want(200).Get("messages")), &messages))
	return messages
}

func (d dev) await(query string) inbox.Message {
	Eventually(d.t, "mail for "+query, func() bool { return len(d.messages(query)) > 0 })
	return d.messages(query)[0]
}

func TestDevVerifiesAnAddressAndItsDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	dir, address := filepath.Join(Folder(t), "a folder"), FreeAddress(t)
	d := startDev(t, dir, address)
	d.Create("1", "Ana+x@example.com").Want(201)
	first := d.await("to=ana+x@example.com")
	Equal(t, "after the cursor", len(d.messages(fmt.Sprint("after=", first.Cursor))), 0)
	Equal(t, "the page's link", d.Visitor().Open("/dev/inbox").Link("/verify/"), first.Link)
	d.Call("DELETE", "/dev/inbox/messages?to=other@example.com", "").Want(204)
	Equal(t, "after emptying another mailbox", len(d.messages("")), 1)
	d.Call("DELETE", "/dev/inbox/messages?to=ana%2Bx@example.com", "").Want(204)
	Equal(t, "after emptying", len(d.messages("")), 0)
	Contains(t, Run(t, Binary(t), nil, "", "dev", "--data-dir", dir, "--listen", FreeAddress(t)).Stderr, "another process is using")

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		d.Stop(signal)
		again := startDev(t, dir, address)
		Equal(t, "the login and the key", again.password+again.Key, d.password+d.Key)
		d = again
	}
	d.Confirm(first.Link).Want(200)
	d.Visitor().SignIn(d.owner, d.password).Says(200, "People started 1")
	d.Visitor().SignUp("bo@example.com").Submit("/code", "code", d.await(fmt.Sprint("after=", first.Cursor)).Code).Says(200, "verified")
	Equal(t, "the exit status", d.Stop(syscall.SIGTERM), 0)
	Contains(t, Run(t, Binary(t), nil, "", "dev", "--listen", "0.0.0.0:8080").Stderr, "loopback only")
}

func TestDevInboxSimulatesTrouble(t *testing.T) {
	t.Parallel()
	d := startDev(t, Folder(t), FreeAddress(t))
	slow := d.Visitor().SignUp("slow@example.com")
	Eventually(t, "a delay", func() bool { return strings.Contains(slow.Reload().Text(), "delayed") })
	for name, state := range map[string]string{"bounce+1": "bounced", "full": "failed"} {
		receipt := d.Create(name, name+"@example.com")
		Eventually(t, state, func() bool { return d.Read(receipt.Path()).Get("delivery") == state })
		d.Resend(receipt).Want(202, "reason="+map[string]string{"bounced": "blocked", "failed": "cooldown"}[state])
	}
	Equal(t, "the only mail", d.await("").To, "slow@example.com")
}

func TestDemoTrafficIsLabelledAndKeepsThePromises(t *testing.T) {
	t.Parallel()
	dir := Folder(t)
	d := startDev(t, dir, FreeAddress(t), "--demo")
	owner := d.Visitor()
	overview := owner.SignIn(d.owner, d.password).Says(200, "sample traffic", "Version 3", "gmail.com", "Won back", "Experiment 1, kept.")
	Lacks(t, overview.Text(), "too early to say", "Nobody", "People started 0")
	for _, purpose := range ledger.Purposes {
		counts := owner.Open("/admin/counts.csv?purpose=" + string(purpose))
		Contains(t, counts.Body, ",decisions,sent,", ",mails,accepted,", ",methods,")
	}
	ran := Run(t, "sh", nil, "", "-c", `. "$0/env" && "$1" audit`, dir, Binary(t))
	Equal(t, "the audit: "+ran.Stdout+ran.Stderr, ran.Status, 0)
	Equal(t, "mails", len(d.messages("")), 0)
}
