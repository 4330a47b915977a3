package main

import (
	"context"
	"fmt"

	"counterfoil/internal/audit"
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
	return withKeys(ctx, func(db *postgres.DB, keys *secret.Keyring) error {
		return printSecret(webhook.Endpoints{DB: db, Keys: keys.ServerKeys}.Add(ctx, cmd.URL, audit.CommandLine))
	})
}

type webhookList struct{}

func (webhookList) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		endpoints, err := db.EndpointsList(ctx)
		for _, endpoint := range endpoints {
			state := "on"
			if endpoint.DisabledAt != nil {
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
	return withDatabase(ctx, func(db *postgres.DB) error { return webhook.Endpoints{DB: db}.Remove(ctx, cmd.URL, audit.CommandLine) })
}
