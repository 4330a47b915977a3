//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// BenchmarkBulk times each bulk action on 10,000 people, with the database on this machine and 5 ms away. Run it with -benchtime=1x.
// The relay is away, so the times are those of the actions alone.
func BenchmarkBulk(b *testing.B) {
	const people = 10_000
	for _, roundTrip := range []time.Duration{0, 5 * time.Millisecond} {
		b.Run(roundTrip.String(), func(b *testing.B) {
			server := OwnServer(b)
			db := server.Migrated(b)
			fill(b, db, 5*people) // one in five is still to verify
			db.Exec("UPDATE verifications SET tag = 'open' WHERE status = 'pending'; ANALYZE verifications")
			url := "postgres://counterfoil@" + distantAddress(b, server, roundTrip) + "/" + db.Name + "?sslmode=disable"
			s := Plan(b, db, "COUNTERFOIL_DATABASE_URL="+url, "COUNTERFOIL_SMTP_URL=smtp://"+FreeAddress(b))
			timed := func(name string, action func()) {
				began := time.Now()
				action()
				Within(b, 5*time.Minute, "the task to finish", func() bool { return db.Rows("SELECT count(*) FROM tasks WHERE finished_at IS NULL") == "0" })
				took := time.Since(began).Seconds()
				counts := db.Rows("SELECT counts::text FROM tasks ORDER BY created_at DESC LIMIT 1")
				fmt.Printf("%-4v %-7s %6.1f s %6.0f a second   %s\n", roundTrip, name, took, people/took, counts)
			}

			db.Exec(`INSERT INTO blocks (address_hash, kind, verification_id, created_at, expires_at)
				SELECT address_hash, 'hard_bounce', id, now() - random() * interval '1 hour', now() + interval '30 days' FROM verifications WHERE tag = 'open'`)
			timed("lift", func() { s.Command("blocks", "lift", "--since", "12h") })
			s.Start()
			owner := s.Operator("owner")
			for _, action := range []string{"/mails/resend", "/mails/cancel"} {
				confirmation := owner.Open("/admin" + action + "?tag=open")
				timed(action[len("/mails/"):], func() { confirmation.Submit(action, "reason", "a benchmark").Says(200) })
			}
			fmt.Printf("%-4v peak RSS %.1f MiB\n", roundTrip, s.PeakRSS())
		})
	}
}

// distantAddress returns a loopback address at which the server's answers come a round trip late.
func distantAddress(b *testing.B, server *Server, roundTrip time.Duration) string {
	listener := Must(new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0"))(b)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(context.Background(), "unix", server.SocketDir+"/.s.PGSQL.5432")
			if err != nil {
				_ = near.Close()
				continue
			}
			go copyLate(far, near, roundTrip)
			go copyLate(near, far, 0)
		}
	}()
	return listener.Addr().String()
}

// copyLate copies from one connection to another, and writes each chunk a delay after it was read. Delays overlap, as on a network.
func copyLate(to io.WriteCloser, from io.Reader, delay time.Duration) {
	type chunk struct {
		data  []byte
		dueAt time.Time
	}
	inFlight := make(chan chunk, 1024)
	go func() {
		defer to.Close()
		for c := range inFlight {
			time.Sleep(time.Until(c.dueAt))
			_, _ = to.Write(c.data)
		}
	}()
	defer close(inFlight)
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		inFlight <- chunk{data: append([]byte(nil), buffer[:n]...), dueAt: time.Now().Add(delay)}
	}
}
