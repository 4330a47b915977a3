package faults

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "counterfoil/test/bed"
)

func TestRolesApartBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server, address := OwnServer(t), FreeAddress(t)
	db := server.Migrated(t)
	_, port, _ := net.SplitHostPort(address)
	config := filepath.Join(Folder(t), "pgbouncer.ini")
	Check(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s user=counterfoil
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
`, server.SocketDir, port), 0o644))
	args := []string{config}
	if os.Geteuid() == 0 {
		args = append(args, "--user=postgres")
	}
	onPath, _ := exec.LookPath("pgbouncer")
	Spawn(t, cmp.Or(onPath, "/usr/sbin/pgbouncer"), nil, args...).AwaitOutput("process up")

	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL=postgres://counterfoil@"+address+"/"+db.Name+"?sslmode=disable", "COUNTERFOIL_PGBOUNCER=true")
	s.Start("--role=web")
	nodes, worker := []*Node{s.Node, s.Another("--role=web")}, s.Another("--role=worker")
	Equal(t, "creates", Tally(AtOnce(32, func(i int) Response { return nodes[i%2].Create("1", ana) })), "map[201:1 202:31]")
	s.DB.Await("accepted -", Outbox)
	Equal(t, "confirmations", Tally(AtOnce(32, func(i int) Response { return nodes[i%2].Confirm(s.Relay.Await(ana, 1).Token()) })), "map[200:1 410:31]")

	browser, owner := s.Visitor(), s.Operator("owner")
	browser.SignUp("bo@example.com")
	browser.Follow(s.Relay.Await("bo@example.com", 1)).Submit("/account/erase").Says(200, "erased")
	owner.Open("/admin/settings").Submit("/admin/settings", "cooldown", "5s", "note", "n").Says(200, "Saved")
	for _, path := range []string{"", "/receipts", "/receipts.csv", "/search?q=1"} {
		owner.Open("/admin" + path).Want(200)
	}
	s.Command("prune")
	s.Command("audit")
	Lacks(t, worker.Output()+s.Output(), `"level":"ERROR"`, `"level":"WARN"`)

	empty := "COUNTERFOIL_DATABASE_URL=postgres://counterfoil@" + address + "/" + server.Empty(t).Name + "?sslmode=disable"
	Contains(t, Run(t, Binary(t), append(s.Variables, empty), "", "migrate").Stderr, "on a direct connection")
}
