package faults

import (
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// A setting of the database holds for new connections only. So a connection made while it is on stays
// read-only after it is off, like one to a server that has since lost its name to the new primary.
func TestANodeIsUnreadyOnAReadOnlyServerAndThenRecovers(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"all", "web"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			s := Plan(t, NewDatabase(t))
			s.Start("--role="+role, "PGAPPNAME=node")
			s.Read("/readyz").Want(200)
			setReadOnly := func(value string) {
				s.DB.Exec(fmt.Sprintf("ALTER DATABASE %s SET default_transaction_read_only = %s", s.DB.Name, value))
			}

			setReadOnly("on")
			s.DB.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'node'")
			AtOnce(16, func(i int) Response { return s.Create(fmt.Sprint(i), ana).Want(503) })
			for range 10 {
				s.Read("/readyz").Want(503)
			}
			s.Read("/healthz").Want(200)
			Contains(t, s.Try("", "doctor", "--resolver", Resolver(t, nil)).Stdout, "FAIL  database", "read-only")
			s.Command("audit")
			s.Command("settings", "show")

			setReadOnly("off")
			Within(t, 20*time.Second, "readiness", func() bool { return s.Read("/readyz").Status == 200 })
			creates := AtOnce(16, func(i int) Response { return s.Create(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i)) })
			Equal(t, "creates", Tally(creates), "map[201:16]")
			if role == "all" {
				s.Relay.Await("", 16)
			}
		})
	}
}

func TestANodeLeavesAServerThatTurnsReadOnlyUnderIt(t *testing.T) {
	t.Parallel()
	for name, meetIt := range map[string]func(*Site) Response{
		"at a health check": func(s *Site) Response { return s.Read("/readyz") },
		"at a write":        func(s *Site) Response { return s.Create("1", ana) },
	} {
		t.Run(name, func(t *testing.T) {
			s := Plan(t, OwnServer(t, "fsync=off").Migrated(t))
			s.Start("--role=web", "PGAPPNAME=node")
			receipt := s.Create("1", ana).Want(201)
			s.Visitor().Open("/verifications/" + receipt.Get("verification_id") + "/status").Want(200)
			s.Operator("support").Open("/admin/receipts").Want(200)

			s.DB.Exec("ALTER SYSTEM SET default_transaction_read_only = on")
			s.DB.Exec("SELECT pg_reload_conf()")

			Eventually(t, "a 503", func() bool { return meetIt(s).Status == 503 })
			// Those that only read go too, or they would show old data after the failover.
			s.DB.Await("0", "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'node'")

			s.DB.Exec("ALTER SYSTEM RESET default_transaction_read_only")
			s.DB.Exec("SELECT pg_reload_conf()")
			Eventually(t, "recovery", func() bool { return meetIt(s).Status < 300 })
		})
	}
}

func TestNodesAndCommandsFindThePrimaryAmongSeveralHosts(t *testing.T) {
	t.Parallel()
	standby, primary := OwnServer(t, "fsync=off"), OwnServer(t, "fsync=off")
	readOnly, db := standby.Migrated(t), primary.Migrated(t)
	readOnly.Exec("ALTER DATABASE " + readOnly.Name + " SET default_transaction_read_only = on")
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL="+readOnly.URL+","+primary.SocketDir)
	s.Start()

	s.Begin("1", ana)
	s.Command("blocks", "add", ana)

	db.Expect("1", "SELECT count(*) FROM blocks")
	Contains(t, s.Try("", "doctor", "--resolver", Resolver(t, nil)).Stdout, "ok    database")
}
