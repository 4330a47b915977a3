// Package faults breaks things around the built binary. All of it stays on loopback, and is bounded.
package faults

import (
	"context"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }

// fragile is a site whose PostgreSQL may be crashed, and whose link to it may be cut.
type fragile struct {
	*Site
	t      *testing.T
	server *Server
	link   *toxiproxy.Proxy
}

func planFragile(t *testing.T, options ...string) fragile {
	t.Helper()
	t.Parallel()
	server, address := OwnServer(t, options...), FreeAddress(t)
	link := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "postgres", address, bridge(t, server))
	Check(t, link.Start())
	t.Cleanup(link.Stop)
	db := server.Migrated(t)
	return fragile{Plan(t, db, "COUNTERFOIL_DATABASE_URL=postgres://counterfoil@"+address+"/"+db.Name+"?sslmode=disable"), t, server, link}
}

// bridge gives the server's socket a TCP address, which toxiproxy needs.
func bridge(t *testing.T, server *Server) string {
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	pour := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := new(net.Dialer).DialContext(context.Background(), "unix", server.SocketDir+"/.s.PGSQL.5432"); err != nil {
				_ = near.Close()
			} else {
				go pour(near, far)
				go pour(far, near)
			}
		}
	}()
	return listener.Addr().String()
}

// poison adds a toxic, and returns its cure.
func (f fragile) poison(toxic string) (cure func()) {
	Must(f.link.Toxics.AddToxicJson(strings.NewReader(`{"name": "fault", ` + toxic + `}`)))(f.t)
	return func() { Check(f.t, f.link.Toxics.RemoveToxic(f.t.Context(), "fault")) }
}

// crash stops PostgreSQL in immediate mode, and returns what starts it again.
func (f fragile) crash() (cure func()) {
	f.server.Stop(syscall.SIGQUIT)
	return func() {
		Check(f.t, f.server.Run(f.t.Context()))
		f.DB.Pool.Reset()
	}
}
