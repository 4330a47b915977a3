package main

import (
	"context"
	"errors"
	"fmt"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

type apiKeyCommands struct {
	Create apiKeyCreate `cmd:"" help:"Create a key and print it. It is not shown again."`
	List   apiKeyList   `cmd:"" help:"List the active keys: id, scope and name."`
	Revoke apiKeyRevoke `cmd:"" help:"Revoke a key."`
}

type apiKeyCreate struct {
	Name  string       `arg:""`
	Scope ledger.Scope `enum:"all,read,bounces" default:"all" help:"With read, the key can only call the GET routes. With bounces, it can only post to /v1/bounces."`
	In    appFlag      `embed:""`

	Secret secretFileFlag `embed:""`
	Repeat ifMissingFlag  `embed:""`
}

func (cmd apiKeyCreate) Run(ctx context.Context) error {
	supplied, err := cmd.Secret.read()
	if err != nil {
		return err
	}
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		spec := apikey.Spec{App: app.ID, Name: cmd.Name, Scope: cmd.Scope, Secret: supplied, IfMissing: cmd.Repeat.IfMissing}
		key, err := apikey.NewStore(db).Add(ctx, spec, auditlog.CommandLine)
		if errors.Is(err, apikey.ErrExists) {
			tellExists("The key " + cmd.Name)
			return nil
		}
		if err != nil {
			return err
		}
		cmd.Repeat.tellAdded("The key " + cmd.Name)
		return cmd.Secret.printUnlessSupplied(key)
	})
}

type apiKeyList struct {
	In appFlag `embed:""`
}

func (cmd apiKeyList) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		keys, err := apikey.NewStore(db).List(ctx, app.ID)
		for _, key := range keys {
			if key.RevokedAt == nil {
				fmt.Printf("%s\t%s\t%s\n", key.ID, key.Scope, key.Name)
			}
		}
		return err
	})
}

type apiKeyRevoke struct {
	Name string  `arg:"" help:"The key's name or id."`
	In   appFlag `embed:""`
}

func (cmd apiKeyRevoke) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		return apikey.NewStore(db).Revoke(ctx, app.ID, cmd.Name, auditlog.CommandLine)
	})
}
