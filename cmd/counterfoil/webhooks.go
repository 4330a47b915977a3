package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/text"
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

	Secret secretFileFlag `embed:""`
	Repeat ifMissingFlag  `embed:""`
}

// signingKey returns the key of the supplied secret, or a random key if the flag was not given.
func (flag secretFileFlag) signingKey() (webhook.SigningKey, error) {
	if flag.SecretFile == nil {
		return webhook.NewSigningKey(), nil
	}
	supplied, err := flag.read()
	if err != nil {
		return nil, err
	}
	return webhook.ParseSecret(supplied)
}

func (cmd webhookAdd) Run(ctx context.Context) (err error) {
	types := webhook.UsualTypes
	if cmd.Events != nil {
		if types, err = webhook.ParseTypes(*cmd.Events); err != nil {
			return err
		}
	}
	signingKey, err := cmd.Secret.signingKey()
	if err != nil {
		return err
	}
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		app, err := cmd.In.find(ctx, db)
		if err != nil {
			return err
		}
		endpoints := webhook.NewEndpoints(db, keyring.ServerKeys)
		compare := func() (bool, error) { return cmd.compare(ctx, endpoints, app.ID, types, signingKey) }
		// The messages leave out the URL, since its path or query may hold a secret.
		return cmd.Repeat.addOrCompare("The endpoint", compare, func() error {
			shown, err := endpoints.AddWithKey(ctx, app.ID, cmd.URL, types, signingKey, auditlog.CommandLine)
			if err != nil {
				return err
			}
			cmd.Repeat.tellAdded("The endpoint")
			if err := cmd.Secret.printUnlessSupplied(shown); err != nil {
				return err
			}
			warnIfUnreachable(ctx, cmd.URL)
			return nil
		})
	})
}

func (cmd webhookAdd) compare(
	ctx context.Context, endpoints *webhook.Endpoints, app ledger.AppID, types []webhook.Type, signingKey webhook.SigningKey,
) (exists bool, err error) {
	all, err := endpoints.List(ctx, app)
	i := slices.IndexFunc(all, func(endpoint webhook.Endpoint) bool { return endpoint.URL == text.Trim(cmd.URL) })
	if err != nil || i < 0 {
		return false, err
	}
	if !slices.Equal(all[i].Types, types) {
		return true, problem.New(problem.Conflict,
			"The endpoint exists, but its events are %s. To change them, use webhooks events.", webhook.SpellTypes(all[i].Types))
	}
	if cmd.Secret.SecretFile != nil {
		isSame, err := endpoints.SignsWith(ctx, app, cmd.URL, signingKey)
		if err != nil {
			return true, err
		}
		if !isSame {
			return true, problem.New(problem.Conflict,
				"The endpoint exists, but with another secret. To change it, use webhooks rotate --secret-file.")
		}
	}
	// This is no error, since the receiver's own answer turned the endpoint off, and a deployment may be the fix.
	if all[i].Off {
		warn("The endpoint is off, because it answered 410 Gone. Turn it on in the console.")
	}
	return true, nil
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

	Secret secretFileFlag `embed:""`
}

func (cmd webhookRotate) Run(ctx context.Context) error {
	signingKey, err := cmd.Secret.signingKey()
	if err != nil {
		return err
	}
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		app, err := cmd.In.find(ctx, db)
		if err != nil {
			return err
		}
		endpoints := webhook.NewEndpoints(db, keyring.ServerKeys)
		isSame, err := endpoints.SignsWith(ctx, app.ID, cmd.URL, signingKey)
		if err != nil {
			return err
		}
		if isSame {
			tell("The endpoint already has that secret. Nothing was changed.")
			return nil
		}
		shown, err := endpoints.RotateTo(ctx, app.ID, cmd.URL, signingKey, auditlog.CommandLine)
		if err != nil {
			return err
		}
		return cmd.Secret.printUnlessSupplied(shown)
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
