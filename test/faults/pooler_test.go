package faults

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	. "counterfoil/test/bed"
)

// pooler stands in for Supavisor or pgcat. While it has lost its server, it still lets clients log in, and then answers
// their first statement with a fatal error.
type pooler struct {
	code   string
	isDown atomic.Bool
}

func (p *pooler) listen(t *testing.T, server *Server) string {
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, server)
		}
	}()
	return listener.Addr().String()
}

func (p *pooler) serve(client net.Conn, server *Server) {
	defer client.Close()
	backend, err := new(net.Dialer).DialContext(context.Background(), "unix", server.SocketDir+"/.s.PGSQL.5432")
	if err != nil {
		return
	}
	defer backend.Close()
	go func() { _, _ = io.Copy(client, backend); _ = client.Close() }()
	buffer := make([]byte, 64<<10)
	for isLogin := true; ; isLogin = false {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if p.isDown.Load() && !isLogin {
			fatal, _ := (&pgproto3.ErrorResponse{Severity: "FATAL", Code: p.code, Message: "no server"}).Encode(nil)
			_, _ = client.Write(fatal)
			return
		}
		_, _ = backend.Write(buffer[:n])
	}
}

func TestPoolersFatalErrorCostsNoDuplicateAndIsAnswered503(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"XX000", "58000"} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			server, p := OwnServer(t), &pooler{code: code}
			db := server.Migrated(t)
			s := Plan(t, db, "COUNTERFOIL_DATABASE_URL=postgres://counterfoil@"+p.listen(t, server)+"/"+db.Name+"?sslmode=disable")
			s.Start()
			s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error {
				p.isDown.Store(true)
				return nil
			}})
			s.Create("1", ana)
			Eventually(t, "the worker waits to record the attempt", func() bool {
				return strings.Contains(s.Output(), "record waits for the database") || strings.Contains(s.Output(), "went unrecorded")
			})
			s.Create("2", "bo@example.com").Want(503, "code=unavailable")

			s.Relay.Behave(Behaviour{})
			p.isDown.Store(false)
			s.DB.Await("accepted -", Outbox)
			s.DB.Expect("end of data -", Attempts)
			Equal(t, "mails", len(s.Relay.Mails(ana)), 1)
		})
	}
}
