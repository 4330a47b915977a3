package bed

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

// DistantDatabase is a proxy that puts a database a round trip away, as a hosted one is. It also counts the round trips.
type DistantDatabase struct {
	// URL reaches the database through the proxy.
	URL string

	roundTrip  atomic.Int64 // a time.Duration
	roundTrips atomic.Int64
}

// Distant starts a proxy in front of the database, which runs until the test ends. With a round trip of 0, it only counts.
func (db *Database) Distant(t testing.TB, roundTrip time.Duration) *DistantDatabase {
	t.Helper()
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })

	address := Must(url.Parse(db.URL))(t)
	query := address.Query()
	socket := query.Get("host") + "/.s.PGSQL.5432"
	query.Del("host")
	query.Set("sslmode", "disable")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()

	d := &DistantDatabase{URL: address.String()}
	d.SetRoundTrip(roundTrip)
	go d.accept(listener, socket)
	return d
}

// SetRoundTrip moves the database, for open connections too.
func (d *DistantDatabase) SetRoundTrip(roundTrip time.Duration) { d.roundTrip.Store(int64(roundTrip)) }

// Variable returns the variable that makes a node or a command use the proxy.
func (d *DistantDatabase) Variable() string { return "COUNTERFOIL_DATABASE_URL=" + d.URL }

// RoundTrips returns how often a client waited for the database during some work. It leaves out the pool of the job queue, which
// polls whatever happens. Opening a connection and preparing a statement count too, so do the work once beforehand.
func (d *DistantDatabase) RoundTrips(work func()) int {
	before := d.roundTrips.Load()
	work()
	return int(d.roundTrips.Load() - before)
}

func (d *DistantDatabase) accept(listener net.Listener, socket string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := new(net.Dialer).DialContext(context.Background(), "unix", socket)
		if err != nil {
			_ = client.Close()
			continue
		}
		go d.connect(client, server)
	}
}

// connect carries one connection. A round trip begins whenever the client sends for the first time since the server did.
func (d *DistantDatabase) connect(client, server net.Conn) {
	var isWaiting atomic.Bool
	go copyLate(client, server, func([]byte) time.Duration {
		isWaiting.Store(false)
		return 0
	})

	isFirst, isCounted := true, true
	copyLate(server, client, func(sent []byte) time.Duration {
		if isFirst { // the start-up message names the pool
			isFirst, isCounted = false, !bytes.Contains(sent, []byte("counterfoil jobs"))
		}
		if !isWaiting.Swap(true) && isCounted {
			d.roundTrips.Add(1)
		}
		return time.Duration(d.roundTrip.Load())
	})
}

// copyLate copies from one connection to another. It shows each chunk to delayOf, and writes the chunk that much later.
// Delays overlap, as on a network.
func copyLate(to io.WriteCloser, from io.Reader, delayOf func(chunk []byte) time.Duration) {
	type chunk struct {
		data  []byte
		dueAt time.Time
	}
	inFlight := make(chan chunk, 1024)
	defer close(inFlight)
	go func() {
		defer to.Close()
		for c := range inFlight {
			time.Sleep(time.Until(c.dueAt))
			_, _ = to.Write(c.data)
		}
	}()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		inFlight <- chunk{data: bytes.Clone(buffer[:n]), dueAt: time.Now().Add(delayOf(buffer[:n]))}
	}
}
