package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"counterfoil/internal/metrics"
	"counterfoil/web"
	"counterfoil/web/admin"
	"counterfoil/web/api"
	"counterfoil/web/devinbox"
	"counterfoil/web/pages"
)

// drainTime outlasts any request but a long export.
const drainTime = 10 * time.Second

type role string

const (
	allRoles   role = "all"
	webRole    role = "web"
	workerRole role = "worker"
)

type serveCommand struct {
	Role role `enum:"all,web,worker" default:"all" help:"Serve HTTP (web), send mail and webhooks (worker), or both (all)."`
}

func (cmd serveCommand) Run(ctx context.Context) error {
	c, err := readConfig(newEnvironment(), cmd.Role)
	if err != nil {
		return err
	}
	n, err := openNode(ctx, c)
	if err != nil {
		return err
	}
	defer n.close()
	public, err := listen(ctx, "COUNTERFOIL_LISTEN", c.listen)
	if err != nil {
		return err
	}
	return n.run(ctx, cmd.Role, public, func() {})
}

// listen returns nil for a listener that is off.
func listen(ctx context.Context, name, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return listener, nil
}

// run serves until ctx ends, and then finishes the requests and the mails in flight.
func (n *node) run(ctx context.Context, role role, public net.Listener, ready func()) error {
	logLevel.Set(n.logLevel)
	if role == workerRole {
		n.adminListen = ""
	}
	console, consoleErr := listen(ctx, "COUNTERFOIL_ADMIN_LISTEN", n.adminListen)
	scrapes, scrapesErr := listen(ctx, "COUNTERFOIL_METRICS_LISTEN", n.metricsListen)
	if err := errors.Join(consoleErr, scrapesErr); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if role != webRole {
		workers, err := n.startWorkers(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error { <-workers.Stopped(); return nil })
	}
	serve := func(name string, listener net.Listener, register func(*fiber.App)) {
		if listener == nil {
			return
		}
		app := web.New(n.db, n.trustedProxies)
		register(app)
		slog.Info("listening", "for", name, "address", listener.Addr().String())
		group.Go(func() error { return serveUntil(ctx, app, listener) })
	}
	serve("http", public, func(app *fiber.App) {
		if role != workerRole {
			n.registerPublic(app)
		}
	})
	serve("console", console, n.registerConsole)
	serve("metrics", scrapes, n.registerMetrics)
	slog.Info("started", "role", role)
	ready()
	defer slog.Info("stopped")
	return group.Wait()
}

func serveUntil(ctx context.Context, app *fiber.App, listener net.Listener) error {
	ended := make(chan error, 1)
	go func() { ended <- app.Listener(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	if err := app.ShutdownWithTimeout(drainTime); err != nil {
		slog.Warn("some connections were still open", "error", err)
	}
	return nil
}

func (n *node) registerPublic(app *fiber.App) {
	(&api.API{Service: n.service, Keys: n.apiKeys, Ledger: n.ledger, Providers: n.providers.webhooks}).Register(app)
	if n.adminListen == "" {
		n.registerConsole(app)
	}
	site := &pages.Pages{Service: n.service, Sender: n.sender.Address, Rate: n.rate}
	if n.inbox != nil {
		site.Inbox = devinbox.Path
		devinbox.Register(app, n.publicURL, n.inbox)
	}
	site.Register(app)
}

func (n *node) registerConsole(app *fiber.App) {
	(&admin.Console{
		Service: n.service, Ledger: n.ledger, Accounts: n.accounts, Keys: n.apiKeys, Endpoints: n.endpoints, Composer: n.composer, Mailer: n.mailer,
		SSO: n.sso, Origin: n.adminURL, Rate: n.rate, Sample: n.sample,
	}).Register(app)
}

func (n *node) registerMetrics(app *fiber.App) {
	metrics.WatchQueue(func() (time.Duration, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return n.db.Reports.QueueAge(ctx)
	})
	app.Get("/metrics", adaptor.HTTPHandler(promhttp.Handler()))
}
