package main

import (
	"context"
	"fmt"

	"counterfoil/internal/apikey"
	"counterfoil/internal/audit"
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
	Scope ledger.Scope `enum:"all,bounces" default:"all" help:"With bounces, the key can only post to /v1/bounces."`
}

func (cmd apiKeyCreate) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return printSecret(apikey.NewStore(db).Create(ctx, cmd.Name, cmd.Scope, audit.CommandLine))
	})
}

// printSecret prints it alone, for a script to capture.
func printSecret(value string, err error) error {
	if err != nil {
		return err
	}
	_, err = fmt.Println(value)
	return err
}

type apiKeyList struct{}

func (apiKeyList) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		keys, err := apikey.NewStore(db).List(ctx)
		for _, key := range keys {
			if key.RevokedAt == nil {
				fmt.Printf("%s\t%s\t%s\n", key.ID, key.Scope, key.Name)
			}
		}
		return err
	})
}

type apiKeyRevoke struct {
	Name string `arg:"" help:"The key's name or id."`
}

func (cmd apiKeyRevoke) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return apikey.NewStore(db).Revoke(ctx, cmd.Name, audit.CommandLine)
	})
}
