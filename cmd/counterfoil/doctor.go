package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/doctor"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
)

// probeLimit is the timeout for probing a relay. It is long because some relays delay their greeting.
const probeLimit = 30 * time.Second

type doctorCommand struct {
	SendTo   string  `placeholder:"ADDRESS" help:"Also send a test mail there."`
	Resolver string  `placeholder:"HOST:PORT" help:"The DNS server to ask for SPF and DMARC, in place of the system's."`
	In       appFlag `embed:""`
}

func (cmd doctorCommand) Run(ctx context.Context) error {
	config, err := server.ReadConfig(os.Getenv, server.AllRoles)
	if err != nil {
		return err
	}
	var relays []doctor.Relay
	for i, relay := range config.Mailers() {
		relays = append(relays, doctor.Relay{Mailer: relay, IsFallback: i > 0})
	}

	// Print each check as soon as it ends, since a single check may take half a minute.
	var out checkPrinter
	branding, err := checkDatabase(ctx, config, cmd.In, &out)
	if err != nil {
		return err
	}
	out.print(doctor.PublicURL(ctx, cmp.Or(branding.PublicURL, config.PublicURL)))
	for _, relay := range relays {
		defer relay.Close()
		protocol, success := describeRelay(relay.Relay)
		out.print(relay.Check(protocol, success, relay.Probe(ctx, probeLimit)))
	}
	out.print(doctor.SenderDomain(ctx, cmd.resolver(), address.Stored(cmp.Or(branding.MailFrom, config.Sender).Address).Domain)...)
	if cmd.SendTo != "" {
		for _, relay := range relays {
			out.print(cmd.sendTest(ctx, config.Composer(), branding, relay))
		}
	}
	if out.anyFailed {
		return errors.New("a check failed")
	}
	return nil
}

// checkDatabase prints the database checks, and returns the app's settings. If the database is unreachable or a check fails, it
// returns the default settings, so that the mail relay can still be tested.
func checkDatabase(ctx context.Context, config server.Config, in appFlag, out *checkPrinter) (*settings.Settings, error) {
	db, err := postgres.Open(ctx, config.Database)
	if err != nil {
		out.print(doctor.Unreachable(err))
		return settings.Defaults(), nil
	}
	defer db.Close()
	out.print(doctor.Database(ctx, db, config.ServerKeys)...)
	if out.anyFailed {
		return settings.Defaults(), nil
	}
	app, err := in.find(ctx, db)
	if err != nil {
		return nil, err
	}
	return settings.NewStore(db).Current(ctx, app.ID)
}

type checkPrinter struct{ anyFailed bool }

func (p *checkPrinter) print(checks ...doctor.Check) {
	for _, check := range checks {
		fmt.Printf("%-5s %s: %s\n", check.Status, check.Name, text.Line(check.Found))
		if check.Fix != "" {
			fmt.Println("     ", check.Fix)
		}
		if check.Status == doctor.Fail {
			p.anyFailed = true
		}
	}
}

// describeRelay returns the name of a relay's check, and what to say if the check passes.
func describeRelay(relay mailer.Relay) (protocol, success string) {
	if relay.IsAPI() {
		return "mail API", fmt.Sprintf("connected to %s at %s, %s, credentials accepted", relay.Provider, relay.Address, relay.Security)
	}
	login := "no login"
	if relay.User != "" {
		login = "logged in"
	}
	return "SMTP", fmt.Sprintf("connected to %s, %s, %s", relay.Address, relay.Security, login)
}

func (cmd doctorCommand) resolver() *net.Resolver {
	if cmd.Resolver == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, cmd.Resolver)
	}}
}

func (cmd doctorCommand) sendTest(ctx context.Context, composer *compose.Composer, branding *settings.Settings, relay doctor.Relay) doctor.Check {
	const name = "test mail"
	to, err := address.Parse(cmd.SendTo)
	if err != nil {
		return doctor.Check{Status: doctor.Fail, Name: relay.CheckName(name), Found: err.Error(), Fix: "Give --send-to one address."}
	}
	result, err := composer.SendTest(ctx, relay.Mailer, compose.Sample{Settings: branding, AppSlug: cmd.In.App}, to.String())
	if err != nil {
		return doctor.Check{Status: doctor.Fail, Name: relay.CheckName(name), Found: err.Error()}
	}
	return relay.Check(name, "the relay took it: "+result.Reply, result)
}
