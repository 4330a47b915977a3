package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"counterfoil/internal/address"
	"counterfoil/internal/doctor"
	"counterfoil/internal/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

type doctorCommand struct {
	SendTo   string `placeholder:"ADDRESS" help:"Also send a test mail there."`
	Resolver string `placeholder:"HOST:PORT" help:"The DNS server to ask for SPF and DMARC, in place of the system's."`
}

func (cmd doctorCommand) Run(ctx context.Context) error {
	c, err := readConfig(newEnvironment(), allRoles)
	if err != nil {
		return err
	}
	db, err := postgres.Open(ctx, c.database.url, c.database.pooled)
	if err != nil {
		return err
	}
	defer db.Close()
	through := mailer.New(*c.relay, c.sender)
	defer through.Close()

	report := func(checks ...doctor.Check) {
		for _, check := range checks {
			fmt.Printf("%-5s %s: %s\n", check.Verdict, check.Name, text.Line(check.Found))
			if check.Mend != "" {
				fmt.Println("     ", check.Mend)
			}
			if check.Verdict == doctor.Fail {
				err = errors.New("a check failed")
			}
		}
	}
	report(doctor.Database(ctx, db, c.keys)...)
	report(doctor.PublicURL(ctx, c.publicURL))
	login := "no login"
	if c.relay.User != "" {
		login = "logged in"
	}
	report(doctor.SMTP("SMTP", fmt.Sprintf("connected to %s, %s, %s", c.relay.Address, c.relay.Security, login), through.Probe(ctx)))
	report(doctor.SenderDomain(ctx, cmd.resolver(), through.Domain())...)
	if cmd.SendTo != "" {
		report(cmd.sendTest(ctx, c, db, through))
	}
	return err
}

func (cmd doctorCommand) resolver() *net.Resolver {
	if cmd.Resolver == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, cmd.Resolver)
	}}
}

// sendTest uses the default branding if the database is away, so that the relay can be tried all the same.
func (cmd doctorCommand) sendTest(ctx context.Context, c config, db *postgres.DB, through *mailer.Mailer) doctor.Check {
	branding, _ := settings.NewStore(db).Current(ctx, db.Queries)
	to, err := address.Parse(cmd.SendTo)
	var result mailer.Result
	if err == nil {
		result, err = composerOf(c).SendTest(ctx, through, cmp.Or(branding, settings.Defaults()), "", to.String())
	}
	if err != nil {
		return doctor.Check{Verdict: doctor.Fail, Name: "test mail", Found: err.Error(), Mend: "Give --send-to one address."}
	}
	return doctor.SMTP("test mail", "the relay took it: "+result.Reply, result)
}
