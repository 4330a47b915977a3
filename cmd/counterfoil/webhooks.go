package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/webhook"
)

type webhookCommands struct {
	Add    webhookAdd    `cmd:"" help:"Add an endpoint and print its signing secret. It is not shown again."`
	List   webhookList   `cmd:"" help:"List the endpoints, whether each is on, and its events if it has chosen them."`
	Events webhookEvents `cmd:"" help:"Choose the events that an endpoint gets."`
	Rotate webhookRotate `cmd:"" help:"Print a new signing secret for an endpoint. Events carry the old secret's signature too for 24 hours."`
	Move   webhookMove   `cmd:"" help:"Give an endpoint a new URL. It keeps its secret, and its undelivered events go there."`
	Remove webhookRemove `cmd:"" help:"Remove an endpoint with its messages. It refuses while any is undelivered."`
}

type webhookAdd struct {
	URL    string  `arg:""`
	Events *string `placeholder:"LIST" help:"The types to send, with commas between. The default leaves out verification.declined and verification.expired."`
	In     appFlag `embed:""`
}

func (cmd webhookAdd) Run(ctx context.Context) (err error) {
	types := webhook.UsualTypes
	if cmd.Events != nil {
		if types, err = webhook.ParseTypes(*cmd.Events); err != nil {
			return err
		}
	}
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		app, err := cmd.In.find(ctx, db)
		if err != nil {
			return err
		}
		if err := printSecret(webhook.NewEndpoints(db, keyring.ServerKeys).Add(ctx, app.ID, cmd.URL, types, auditlog.CommandLine)); err != nil {
			return err
		}
		warnIfUnreachable(ctx, cmd.URL)
		return nil
	})
}

func warnIfUnreachable(ctx context.Context, url string) {
	networks, err := server.ReadWebhookNetworks(os.Getenv)
	if err != nil {
		warn(err.Error())
	} else if warning := webhook.WhyUnreachable(ctx, url, networks); warning != "" {
		warn(warning)
	}
}

type webhookList struct {
	In appFlag `embed:""`
}

func (cmd webhookList) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		endpoints, err := webhook.NewEndpoints(db, nil).List(ctx, app.ID)
		for _, endpoint := range endpoints {
			state := "on"
			if endpoint.Off {
				state = "off"
			}
			line := endpoint.URL + "\t" + state
			if !slices.Equal(endpoint.Types, webhook.UsualTypes) {
				line += "\t" + webhook.SpellTypes(endpoint.Types)
			}
			fmt.Println(line)
		}
		return err
	})
}

type webhookEvents struct {
	URL    string  `arg:""`
	Events string  `arg:"" name:"list" help:"The types, with commas between."`
	In     appFlag `embed:""`
}

func (cmd webhookEvents) Run(ctx context.Context) error {
	types, err := webhook.ParseTypes(cmd.Events)
	if err != nil {
		return err
	}
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		return webhook.NewEndpoints(db, nil).SetTypes(ctx, app.ID, cmd.URL, "", types, auditlog.CommandLine)
	})
}

type webhookRotate struct {
	URL string  `arg:""`
	In  appFlag `embed:""`
}

func (cmd webhookRotate) Run(ctx context.Context) error {
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		app, err := cmd.In.find(ctx, db)
		if err != nil {
			return err
		}
		return printSecret(webhook.NewEndpoints(db, keyring.ServerKeys).Rotate(ctx, app.ID, cmd.URL, auditlog.CommandLine))
	})
}

type webhookMove struct {
	URL    string  `arg:""`
	NewURL string  `arg:"" name:"new-url"`
	In     appFlag `embed:""`
}

func (cmd webhookMove) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		if err := webhook.NewEndpoints(db, nil).Move(ctx, app.ID, cmd.URL, cmd.NewURL, auditlog.CommandLine); err != nil {
			return err
		}
		warnIfUnreachable(ctx, cmd.NewURL)
		return nil
	})
}

type webhookRemove struct {
	URL     string  `arg:""`
	Discard bool    `help:"Remove it even if it has undelivered events, which are then lost."`
	In      appFlag `embed:""`
}

func (cmd webhookRemove) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		return webhook.NewEndpoints(db, nil).Remove(ctx, app.ID, cmd.URL, cmd.Discard, auditlog.CommandLine)
	})
}
