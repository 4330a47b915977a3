package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/errgroup"

	"counterfoil/internal/dev/inbox"
	"counterfoil/web"
)

// drainTime outlasts any request but a long export.
const drainTime = 10 * time.Second

// Extras are what counterfoil dev adds to a node. The zero value is for production.
type Extras struct {
	Inbox *inbox.Inbox
	// SampleData says that the database holds made-up traffic.
	SampleData bool
	// OnStarted runs once the node takes requests.
	OnStarted func()
}

// Listen returns nil for an empty address. Its error begins with the name of the variable or the flag.
func Listen(ctx context.Context, name, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return listener, nil
}

// server is an app with its listener.
type server struct {
	name     string
	listener net.Listener
	app      *fiber.App
}

// Run serves until ctx ends or a later release migrates the database, and then finishes the requests and the mails
// in flight. The public listener may be nil.
func (n *Node) Run(ctx context.Context, public net.Listener, extras Extras) error {
	servers, err := n.servers(ctx, public, extras)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.db.WatchSchema(ctx) })
	go n.db.WatchClock(ctx)
	if n.config.Role != WorkerRole {
		go n.sites.Follow(ctx)
		if n.config.adminURL == "" {
			slog.Warn("the console is not served, since COUNTERFOIL_PUBLIC_URL has a path: set COUNTERFOIL_ADMIN_URL or COUNTERFOIL_ADMIN_LISTEN")
		}
	}
	if n.config.Role != WebRole {
		workers, err := n.startWorkers(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error {
			<-workers.Stopped()
			return nil
		})
	}
	for _, s := range servers {
		slog.Info("listening", "for", s.name, "address", s.listener.Addr().String())
		group.Go(func() error { return s.serveUntilDone(ctx) })
	}
	slog.Info("started", "role", n.config.Role)
	if extras.OnStarted != nil {
		extras.OnStarted()
	}
	defer slog.Info("stopped")
	return group.Wait()
}

// servers opens every listener before any work starts, so that a port in use stops the node at once.
func (n *Node) servers(ctx context.Context, public net.Listener, extras Extras) ([]server, error) {
	var servers []server
	if public != nil {
		servers = append(servers, server{"http", public, n.PublicApp(extras)})
	}
	if n.config.adminListen != "" && n.config.Role != WorkerRole {
		listener, err := Listen(ctx, "COUNTERFOIL_ADMIN_LISTEN", n.config.adminListen)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server{"console", listener, n.consoleApp(extras)})
	}
	if n.config.metricsListen != "" {
		listener, err := Listen(ctx, "COUNTERFOIL_METRICS_LISTEN", n.config.metricsListen)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server{"metrics", listener, n.metricsApp()})
	}
	return servers, nil
}

func (s server) serveUntilDone(ctx context.Context) error {
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(s.app, s.listener) }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("serve %s: %w", s.name, err)
		}
		return nil
	case <-ctx.Done():
	}
	if err := s.app.ShutdownWithTimeout(drainTime); err != nil {
		slog.Warn("some connections were still open", "error", err)
	}
	return nil
}
