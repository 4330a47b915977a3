package main

import (
	"context"
	"log/slog"
	"os"

	"counterfoil/internal/dev"
	"counterfoil/internal/server"
)

type serveCommand struct {
	Role server.Role `enum:"all,web,worker" default:"all" help:"Serve HTTP (web), send mail and webhooks (worker), or both (all)."`
}

func (cmd serveCommand) Run(ctx context.Context) error {
	config, err := server.ReadConfig(os.Getenv, cmd.Role)
	if err != nil {
		return err
	}
	logLevel.Set(config.LogLevel)
	n, err := server.Open(ctx, config)
	if err != nil {
		return err
	}
	defer n.Close()
	public, err := server.Listen(ctx, "COUNTERFOIL_LISTEN", config.Listen)
	if err != nil {
		return err
	}
	return n.Run(ctx, public, server.Extras{})
}

type devCommand struct {
	DataDir string `type:"path" placeholder:"DIR" help:"The data folder (default: ~/.local/share/counterfoil, or for root /var/lib/counterfoil-dev)."`
	Listen  string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"A loopback address to serve on (default: 127.0.0.1:8080)."`
	Demo    bool   `help:"Fill an empty database with two weeks of sample traffic."`
}

func (cmd devCommand) Run(ctx context.Context) error {
	// For a person to read, not for a log collector.
	slog.SetDefault(server.NewLogger(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &logLevel})))
	return dev.Run(ctx, dev.Options(cmd))
}
