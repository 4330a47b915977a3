package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"counterfoil/internal/bounce"
	"counterfoil/internal/dev/demo"
	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/dev/localpg"
	"counterfoil/queries"
)

type devCommand struct {
	DataDir string `type:"path" placeholder:"DIR" help:"Where the database and the keys are kept (default: ~/.local/share/counterfoil, or for root /var/lib/counterfoil-dev)."`
	Listen  string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"A loopback address to serve on (default: 127.0.0.1:8080)."`
	Demo    bool   `help:"Fill an empty database with two weeks of sample traffic."`
}

func (cmd devCommand) Run(ctx context.Context) error {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &logLevel})))
	public, err := listenOnLoopback(ctx, cmd.Listen)
	if err != nil {
		return err
	}
	relay, err := listenOnLoopback(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	dir, err := devFolder(cmd.DataDir)
	if err != nil {
		return err
	}
	server, err := localpg.Start(ctx, dir)
	if err != nil {
		return err
	}
	defer server.Close()
	state, err := loadDevState(dir)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(cmd.Listen)
	variables := map[string]string{
		"COUNTERFOIL_DATABASE_URL":     server.URL("postgres"),
		"COUNTERFOIL_PUBLIC_URL":       "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), strconv.Itoa(public.Addr().(*net.TCPAddr).Port)),
		"COUNTERFOIL_SECRET_KEYS":      state.SecretKey,
		"COUNTERFOIL_SMTP_URL":         "smtp://" + relay.Addr().String(),
		"COUNTERFOIL_MAIL_FROM":        "verify@counterfoil.test",
		"COUNTERFOIL_WEBHOOK_NETWORKS": "127.0.0.0/8,::1/128",
	}
	// Only these, so that a shell set up for production can't make dev send real mail.
	c, err := readConfig(&environment{lookup: func(name string) string { return variables[name] }}, allRoles)
	if err != nil {
		return err
	}
	n, err := openNode(ctx, c)
	if err != nil {
		return err
	}
	defer n.close()
	if err := errors.Join(state.provide(ctx, n), cmd.fill(ctx, n, state), state.save(), state.writeVariables(variables)); err != nil {
		return err
	}
	n.sample = state.Sample
	defer n.openInbox(ctx, filepath.Join(dir, "inbox-cursor"), relay)()
	return n.run(ctx, allRoles, public, func() { state.greet(c.publicURL) })
}

// listenOnLoopback takes a bare port as loopback's. The inbox shows every link, so no other host may reach it.
func listenOnLoopback(ctx context.Context, typed string) (net.Listener, error) {
	address, err := parseListen(typed)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	host, port, _ := net.SplitHostPort(address)
	if host = cmp.Or(host, "127.0.0.1"); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("--listen: counterfoil dev serves on loopback only, such as 127.0.0.1:8080; use counterfoil serve for more")
	}
	return listen(ctx, "--listen", net.JoinHostPort(host, port))
}

func (cmd devCommand) fill(ctx context.Context, n *node, state *devState) error {
	if !cmd.Demo || state.Sample {
		return nil
	}
	rows, err := n.db.ReceiptsPage(ctx, queries.ReceiptsPageParams{BeforeTime: time.Now().Add(time.Hour), Most: 1})
	if err != nil || len(rows) > 0 {
		fmt.Println("The database is not empty, so no sample traffic was added. Give --demo a --data-dir of its own.")
		return err
	}
	fmt.Println("Writing two weeks of sample traffic…")
	state.Sample = true
	return demo.Fill(ctx, n.database.url, *n.service)
}

// openInbox receives mail, and hands its simulated bounces to the code that takes real ones.
func (n *node) openInbox(ctx context.Context, cursorFile string, relay net.Listener) (stop func()) {
	// Mail is kept in memory, but a cursor from before a restart must not hide new mail.
	stored, _ := os.ReadFile(cursorFile)
	cursor, _ := strconv.Atoi(string(stored))
	n.inbox = inbox.New(cursor, func(cursor int) { _ = os.WriteFile(cursorFile, []byte(strconv.Itoa(cursor)), 0o600) })
	server := n.inbox.Server(func(report []byte) {
		events, err := bounce.ParseReport(report)
		for _, event := range events {
			_, err = n.ledger.RecordReport(ctx, "report", event)
		}
		if err != nil {
			slog.Warn("a simulated bounce was lost", "error", err)
		}
	})
	go func() { _ = server.Serve(relay) }()
	return func() { _ = server.Close() }
}
