package main

import (
	"context"
	"errors"
	"fmt"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/experiment"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
)

type experimentCommands struct {
	Start experimentStart `cmd:"" help:"Try these values on a share of new people."`
	Show  experimentShow  `cmd:"" help:"Print the newest experiment and its result."`
	Stop  experimentStop  `cmd:"" help:"End the running experiment."`
}

func experimentsIn(db *postgres.DB) *experiment.Store {
	return experiment.NewStore(db, settings.NewStore(db))
}

type experimentStart struct {
	Values       []string `arg:"" name:"NAME=VALUE" sep:"none"`
	Share        string   `placeholder:"PERCENT" help:"Who gets the proposed values, from 1 to 99 (default: 50)."`
	Difference   string   `placeholder:"POINTS" help:"The difference in conversion to plan for (default: 5)."`
	TimeToVerify string   `placeholder:"DURATION" help:"How long each person has (default: until their last link ends)."`
	Note         string   `help:"Why, for the history."`
	In           appFlag  `embed:""`
}

func (cmd experimentStart) Run(ctx context.Context) error {
	values, err := parsePairs(cmd.Values)
	if err != nil {
		return err
	}
	proposal := experiment.Proposal{Values: values, Share: cmd.Share, Difference: cmd.Difference, TimeToVerify: cmd.TimeToVerify}
	act := actWithReason(cmd.Note)
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		id, plan, err := experimentsIn(db).Start(ctx, app.ID, proposal, act)
		if err != nil {
			return err
		}
		fmt.Printf("Experiment %d has started, on %d%% of new people.\n%s\n", id, plan.Share, plan.Words())
		for _, warning := range plan.Warnings() {
			fmt.Println(warning)
		}
		return nil
	})
}

type experimentShow struct {
	In appFlag `embed:""`
}

func (cmd experimentShow) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		latest, err := experimentsIn(db).Latest(ctx, app.ID, 1)
		if err != nil {
			return err
		}
		if len(latest) == 0 {
			fmt.Println("There has been no experiment.")
			return nil
		}
		printExperiment(latest[0])
		return nil
	})
}

func printExperiment(e experiment.Experiment) {
	fmt.Printf("Experiment %d, %s, on %d%% of new people, ", e.ID, e.State(), e.Share)
	fmt.Printf("who each have %s to verify.\n", settings.FormatDuration(e.TimeToVerify))
	printChanges(e.Changes)
	fmt.Println("side\tstarted\tcounted\tverified\tmails each\tbounced\tcomplained")
	printVariant("current", e.Control)
	printVariant("proposed", e.Treatment)
	for _, line := range []string{e.ConclusionWords(), e.DifferenceWords(), e.OutlookWords(), e.SplitWarning()} {
		if line != "" {
			fmt.Println(line)
		}
	}
}

func printVariant(name string, s experiment.Variant) {
	fmt.Printf("%s\t%d\t%d\t%d\t%.2f\t%d\t%d\n", name, s.Started, s.People, s.Verified, s.MailsEach(), s.Bounced, s.Complained)
}

type experimentStop struct {
	Keep bool    `help:"Save the proposed values for everyone. Without it, they are discarded."`
	In   appFlag `embed:""`
}

func (cmd experimentStop) Run(ctx context.Context) error {
	return cmd.In.withApp(ctx, func(db *postgres.DB, app ledger.App) error {
		treatment, err := settings.NewStore(db).Treatment(ctx, app.ID)
		if err != nil {
			return err
		}
		if treatment == nil {
			return errors.New("no experiment is running")
		}
		if err := experimentsIn(db).Stop(ctx, app.ID, treatment.Experiment, cmd.Keep, auditlog.CommandLine); err != nil {
			return err
		}
		fmt.Println(experiment.StopWords(treatment.Experiment, cmd.Keep))
		return nil
	})
}
