package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/bulk"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
	"counterfoil/internal/task"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
)

type blockCommands struct {
	List blockList `cmd:"" help:"List the blocked addresses, newest first: address, grounds, since, until."`
	Add  blockAdd  `cmd:"" help:"Block one address until someone lifts the block. For a domain, use the setting blocked_domains."`
	Lift blockLift `cmd:"" help:"Lift an address's block, or all that followed a bounce in a period."`
}

type blockList struct{}

func (blockList) Run(ctx context.Context) error {
	return withReports(ctx, func(reports *report.Reader) error {
		for next := &report.Newest; next != nil; {
			page, err := reports.Blocks(ctx, report.Filter{Before: *next, Size: 1000})
			if err != nil {
				return err
			}
			for _, block := range page.Rows {
				until := "no end"
				if block.ExpiresAt != nil {
					until = block.ExpiresAt.Format(time.RFC3339)
				}
				email := cmp.Or(block.Email, block.Address, new("(erased)"))
				fmt.Printf("%s\t%s\t%s\t%s\n", *email, block.Grounds(), block.CreatedAt.Format(time.RFC3339), until)
			}
			next = page.Older
		}
		return nil
	})
}

// reasonFlag is the --reason flag of blocks add and blocks lift.
type reasonFlag struct {
	Reason string `help:"Why, for the audit log." default:"No reason was given."`
}

func (b reasonFlag) act() auditlog.Act {
	act := actWithReason(b.Reason)
	act.Key = uuid.NewString()
	return act
}

type blockAdd struct {
	Address string     `arg:""`
	Why     reasonFlag `embed:""`
}

func (cmd blockAdd) Run(ctx context.Context) error {
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		if err := verification.NewAllApps(db, keyring, settings.NewStore(db), "").Block(ctx, cmd.Address, cmd.Why.act()); err != nil {
			return err
		}
		fmt.Println("The address is blocked until someone lifts the block.")
		return nil
	})
}

type blockLift struct {
	Address string     `arg:"" optional:""`
	Since   string     `placeholder:"DURATION" help:"Lift the blocks that began this long ago or later, such as 12h or 2d."`
	Resend  bool       `help:"Also send a new mail to each address that is still to be verified."`
	Why     reasonFlag `embed:""`
}

func (cmd blockLift) Run(ctx context.Context) (err error) {
	lift := bulk.Blocks{Address: text.Trim(cmd.Address), Resend: cmd.Resend}
	if lift.Address == "" && cmd.Since == "" {
		return errors.New("give an address, or --since with how far back to lift, such as --since 12h")
	}
	if cmd.Since != "" {
		if lift.Period, err = settings.ParseDuration(cmd.Since); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
	}
	// Only --resend needs the public URL, because the stored answer to each resend contains the URL of the page where the
	// person waits for the mail.
	var publicURL string
	if cmd.Resend {
		if publicURL, err = server.ReadPublicURL(os.Getenv); err != nil {
			return err
		}
	}
	return withKeyring(ctx, func(db *postgres.DB, keyring *secret.Keyring) error {
		services := verification.NewAllApps(db, keyring, settings.NewStore(db), publicURL)
		tasks, err := runLift(ctx, bulk.New(db, services, nil), lift, cmd.Why.act())
		var lifted, queued int
		for _, t := range tasks {
			lifted += t.Counts[bulk.Lifted]
			queued += t.Counts[bulk.Queued]
		}
		if err == nil || lifted > 0 {
			fmt.Printf("Blocks lifted: %d. Mails queued: %d.\n", lifted, queued)
		}
		return err
	})
}

// runLift finishes any lift that an earlier command left unfinished, and then lifts the blocks. It runs the tasks in this process, so it
// needs no node. It returns the tasks that it worked on, even with an error.
func runLift(ctx context.Context, actions *bulk.Actions, lift bulk.Blocks, act auditlog.Act) (tasks []task.Task, err error) {
	finish := func(id uuid.UUID) error {
		t, err := actions.Run(ctx, id, progressPrinter())
		tasks = append(tasks, t)
		if err != nil {
			return fmt.Errorf("the lift is not finished, and this command or a running node will go on with it: %w", err)
		}
		return nil
	}
	// Only a command with --resend has the public URL that an earlier lift's mails need. Without --resend, the blocks that an
	// earlier command did not reach are simply selected again.
	var interrupted []task.Task
	if lift.Resend {
		if interrupted, err = actions.Unfinished(ctx, bulk.Lift, act.Actor); err != nil {
			return nil, err
		}
	}
	for _, t := range interrupted {
		if err := finish(t.ID); err != nil {
			return tasks, err
		}
	}

	id, err := actions.StartLift(ctx, lift, act)
	// An address that is not blocked is no mistake if the interrupted command had already lifted its block.
	if errors.Is(err, bulk.ErrNothingToDo) || len(interrupted) > 0 && problem.CodeOf(err) == problem.NotFound {
		return tasks, nil
	}
	if err != nil {
		return tasks, err
	}
	err = finish(id)
	return tasks, err
}

// progressPrinter returns a function for Runner.Run that writes a long task's progress to standard error every few seconds.
func progressPrinter() func(task.Task) bool {
	const period = 5 * time.Second
	printedAt := time.Now()
	return func(t task.Task) bool {
		if time.Since(printedAt) >= period {
			fmt.Fprintf(os.Stderr, "So far, %d blocks are lifted and %d mails are queued.\n", t.Counts[bulk.Lifted], t.Counts[bulk.Queued])
			printedAt = time.Now()
		}
		return true
	}
}
