package faults

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	. "counterfoil/test/bed"
)

// startPgBouncer returns its address.
func startPgBouncer(t *testing.T, server *Server, mode string) string {
	t.Helper()
	address := FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	config := filepath.Join(Folder(t), "pgbouncer.ini")
	Check(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s user=counterfoil
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = %s
default_pool_size = 3
`, server.SocketDir, port, mode), 0o644))
	args := []string{config}
	if os.Geteuid() == 0 {
		args = append(args, "--user=postgres")
	}
	onPath, _ := exec.LookPath("pgbouncer")
	Spawn(t, cmp.Or(onPath, "/usr/sbin/pgbouncer"), nil, args...).AwaitOutput("process up")
	return address
}

func TestPgBouncerIsNoticedWithoutItsVariable(t *testing.T) {
	t.Parallel()
	server := OwnServer(t)
	db := server.Empty(t)
	pooled := "postgres://counterfoil@" + startPgBouncer(t, server, "transaction") + "/" + db.Name + "?sslmode=disable"
	s := Install(t, Binary(t), db, "COUNTERFOIL_DATABASE_URL="+pooled)
	s.Start()

	creates := AtOnce(32, func(i int) Response { return s.Create(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i)) })

	Equal(t, "creates", Tally(creates), "map[201:32]")
	s.DB.Await("32", "SELECT count(*) FROM outbox_events WHERE state = 'accepted'")
	browser := s.Visitor()
	browser.Open(browser.SignUp(ana).URL.Path+"/status").Want(200, "phase=pending")
	s.Command("audit")
	s.Stop(syscall.SIGTERM)
	// Three transactions at once get all three of the server's sessions.
	const leftBehind = `SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> 'application_name')
		+ (SELECT count(*) FROM pg_prepared_statements) + (SELECT count(*) FROM pg_listening_channels())
		+ (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')`
	for range 3 {
		other := Must(pgx.Connect(t.Context(), pooled+"&default_query_exec_mode=simple_protocol"))(t)
		defer other.Close(t.Context())
		var left int
		Check(t, Must(other.Begin(t.Context()))(t).QueryRow(t.Context(), leftBehind).Scan(&left))
		Equal(t, "settings, statements, channels and locks left to another client", left, 0)
	}
}

func TestPgBouncerInStatementModeStopsTheStart(t *testing.T) {
	t.Parallel()
	server := OwnServer(t)
	pooled := "postgres://counterfoil@" + startPgBouncer(t, server, "statement") + "/" + server.Migrated(t).Name + "?sslmode=disable"
	Contains(t, runOn(t, pooled, "migrate").Stderr, "statement pooling mode")
}

func TestRolesApartBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := OwnServer(t)
	db, address := server.Migrated(t), startPgBouncer(t, server, "transaction")
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL=postgres://counterfoil@"+address+"/"+db.Name+"?sslmode=disable", "COUNTERFOIL_PGBOUNCER=true")
	s.Start("--role=web")
	nodes, worker := []*Node{s.Node, s.Another("--role=web")}, s.Another("--role=worker")
	Equal(t, "creates", Tally(AtOnce(32, func(i int) Response { return nodes[i%2].Create("1", ana) })), "map[201:1 202:31]")
	s.DB.Await("accepted -", Outbox)
	Equal(t, "confirmations", Tally(AtOnce(32, func(i int) Response { return nodes[i%2].Confirm(s.Relay.Await(ana, 1).Token()) })), "map[200:1 410:31]")

	browser, owner := s.Visitor(), s.Operator("owner")
	browser.SignUp("bo@example.com")
	browser.Follow(s.Relay.Await("bo@example.com", 1)).Submit("/account/erase", "email", "bo@example.com").Says(200, "erased")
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
