package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
)

type operatorCommands struct {
	Add               operatorAdd               `cmd:"" help:"Add an operator. The password comes from a prompt, or standard input."`
	List              operatorList              `cmd:"" help:"List the operators."`
	Password          operatorPassword          `cmd:"" help:"Set an operator's password, and end their sessions."`
	Role              operatorRole              `cmd:"" help:"Change an operator's role."`
	ResetSecondFactor operatorResetSecondFactor `cmd:"" help:"Turn an operator's second factor off, and end their sessions."`
	ResetSSO          operatorResetSSO          `cmd:"" name:"reset-sso" help:"Let another account at the identity provider sign in as an operator, and end their sessions."`
	Remove            operatorRemove            `cmd:"" help:"Remove an operator, and end their sessions."`
}

type operatorAdd struct {
	Email string      `arg:""`
	Role  ledger.Role `required:"" enum:"support,product,owner" help:"One of support, product and owner."`

	Repeat ifMissingFlag `embed:""`
}

func (cmd operatorAdd) Run(ctx context.Context) error {
	passwordLogin, err := server.ReadPasswordLogin(os.Getenv)
	if err != nil {
		return err
	}
	return withDatabase(ctx, func(db *postgres.DB) error {
		accounts := operator.NewAccounts(db)
		compare := func() (bool, error) { return cmd.compare(ctx, accounts) }
		return cmd.Repeat.addOrCompare("The operator "+cmd.Email, compare, func() error {
			if err := cmd.add(ctx, accounts, passwordLogin); err != nil {
				return err
			}
			cmd.Repeat.tellAdded("The operator " + cmd.Email)
			return nil
		})
	})
}

func (cmd operatorAdd) add(ctx context.Context, accounts *operator.Accounts, passwordLogin bool) error {
	if !passwordLogin {
		tell("COUNTERFOIL_PASSWORD_LOGIN is off, so this operator gets no password.")
		return accounts.AddWithoutPassword(ctx, cmd.Email, cmd.Role, auditlog.CommandLine)
	}
	password, err := readPassword()
	if err != nil {
		return err
	}
	return accounts.Add(ctx, cmd.Email, cmd.Role, password, auditlog.CommandLine)
}

// compare leaves out the password. The command gives only the first password, which the operator is free to change.
func (cmd operatorAdd) compare(ctx context.Context, accounts *operator.Accounts) (exists bool, err error) {
	existing, err := accounts.ByEmail(ctx, cmd.Email)
	switch {
	case errors.Is(err, operator.ErrNoOperator):
		return false, nil
	case err != nil:
		return false, err
	case existing.Role != cmd.Role:
		return true, problem.New(problem.Conflict,
			"The operator %s exists, but the role is %s. To change it, use operators role.", existing.Email, existing.Role)
	}
	return true, nil
}

type operatorList struct{}

func (operatorList) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		operators, err := operator.NewAccounts(db).List(ctx)
		for _, o := range operators {
			fmt.Printf("%s\t%s\n", o.Email, o.Role)
		}
		return err
	})
}

type operatorPassword struct {
	Email string `arg:""`
}

func (cmd operatorPassword) Run(ctx context.Context) error {
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		password, err := readPassword()
		if err != nil {
			return err
		}
		return operator.NewPasswords(db, keyring).Reset(ctx, cmd.Email, password, auditlog.CommandLine)
	})
}

type operatorRole struct {
	Email string      `arg:""`
	Role  ledger.Role `arg:"" enum:"support,product,owner" help:"One of support, product and owner."`
}

func (cmd operatorRole) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return operator.NewAccounts(db).SetRole(ctx, cmd.Email, cmd.Role, auditlog.CommandLine)
	})
}

type operatorResetSecondFactor struct {
	Email string `arg:""`
}

func (cmd operatorResetSecondFactor) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return operator.NewAccounts(db).ResetSecondFactor(ctx, cmd.Email, auditlog.CommandLine)
	})
}

type operatorResetSSO struct {
	Email string `arg:""`
}

func (cmd operatorResetSSO) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return operator.NewAccounts(db).ResetSSO(ctx, cmd.Email, auditlog.CommandLine)
	})
}

type operatorRemove struct {
	Email string `arg:""`
}

func (cmd operatorRemove) Run(ctx context.Context) error {
	return withDatabase(ctx, func(db *postgres.DB) error {
		return operator.NewAccounts(db).Remove(ctx, cmd.Email, auditlog.CommandLine)
	})
}

// readPassword reads a password from a terminal prompt, or from the first line of standard input. A password is never
// taken as an argument, because other users could see it in the list of processes.
func readPassword() (string, error) {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(os.Stderr, "Password: ")
		defer fmt.Fprintln(os.Stderr)
		password, err := term.ReadPassword(stdin)
		return string(password), err
	}
	lines := bufio.NewScanner(unicode.UTF8BOM.NewDecoder().Reader(os.Stdin))
	lines.Scan()
	return lines.Text(), lines.Err()
}
