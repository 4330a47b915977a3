package main

import (
	"context"
	"fmt"
	"os"

	"counterfoil/internal/audit"
	"counterfoil/internal/node"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/webhook"
)

type webhookCommands struct {
	Add    webhookAdd    `cmd:"" help:"Add an endpoint and print its signing secret. It is not shown again."`
	List   webhookList   `cmd:"" help:"List the endpoints, and whether each is on."`
	Remove webhookRemove `cmd:"" help:"Remove an endpoint with its messages."`
}

type webhookAdd struct {
	URL string `arg:""`
}

func (cmd webhookAdd) Run(ctx context.Context) error {
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		if err := printSecret(webhook.NewEndpoints(db, keyring.ServerKeys).Add(ctx, cmd.URL, audit.CommandLine)); err != nil {
			return err
		}
		networks, err := node.ReadWebhookNetworks(os.Getenv)
		if err != nil {
			warn(err.Error())
		} else if warning := webhook.WhyUnreachable(ctx, cmd.URL, networks); warning != "" {
			warn(warning)
		}
		return nil
	})
}

type webhookList struct{}

func (webhookList) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		endpoints, err := webhook.NewEndpoints(db, nil).List(ctx)
		for _, endpoint := range endpoints {
			state := "on"
			if endpoint.Off {
				state = "off"
			}
			fmt.Printf("%s\t%s\n", endpoint.URL, state)
		}
		return err
	})
}

type webhookRemove struct {
	URL string `arg:""`
}

func (cmd webhookRemove) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return webhook.NewEndpoints(db, nil).Remove(ctx, cmd.URL, audit.CommandLine)
	})
}
