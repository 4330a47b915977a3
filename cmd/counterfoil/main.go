// Counterfoil is self-hosted email verification in which every request gets a receipt.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"counterfoil/internal/dev"
	"counterfoil/internal/server"
)

// version is set by make dist.
var version string

type commands struct {
	VersionFlag kong.VersionFlag `name:"version" help:"Print the version."`

	Dev         devCommand         `cmd:"" help:"Run everything on this machine, with no configuration."`
	Serve       serveCommand       `cmd:"" help:"Run in production. Migrates first."`
	Migrate     migrateCommand     `cmd:"" help:"Migrate the database and exit."`
	Doctor      doctorCommand      `cmd:"" help:"Check the set-up, and say how to mend what is wrong."`
	Audit       auditCommand       `cmd:"" help:"Check the database against the promises, read-only."`
	Prune       pruneCommand       `cmd:"" help:"Delete what has passed the retention setting."`
	Settings    settingsCommands   `cmd:"" help:"Show and change settings."`
	Wording     wordingCommands    `cmd:"" help:"Change what pages and mail say, or add a language."`
	Theme       themeCommands      `cmd:"" help:"Bring your own style sheet or mail layout."`
	Experiments experimentCommands `cmd:"" help:"Try settings on a share of new people."`
	Blocks      blockCommands      `cmd:"" help:"List, add and lift blocks on addresses."`
	Operators   operatorCommands   `cmd:"" help:"Manage who may use the console."`
	APIKeys     apiKeyCommands     `cmd:"" name:"api-keys" help:"Manage the API's keys."`
	Webhooks    webhookCommands    `cmd:"" help:"Manage webhook endpoints."`
	Apps        appCommands        `cmd:"" help:"Run several products on one installation."`
	Version     versionCommand     `cmd:"" help:"Print the version."`
}

func newParser() *kong.Kong {
	// Each help page lists only one level of commands, so that the top-level help fits on a screen.
	help := kong.HelpOptions{Compact: true, NoExpandSubcommands: true}
	return kong.Must(&commands{}, kong.Name("counterfoil"), kong.ShortUsageOnError(), kong.ConfigureHelp(help),
		kong.Vars{"version": describeVersion()},
		kong.Description("Email verification in which every request gets a receipt. Start with: counterfoil dev"))
}

// tuneCollector sets the garbage collector's target and memory limit, unless GOGC or GOMEMLIMIT already sets them.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		// The heap is so small that Go's default collects all the time. This trades a few MiB for speed.
		debug.SetGCPercent(150)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// With a GC target of 150%, the heap may grow to 2.5 times the live data, which is too much in a flood of
		// connections. Near this limit, Go collects sooner.
		debug.SetMemoryLimit(224 << 20)
	}
}

func main() {
	tuneCollector()
	slog.SetDefault(server.NewLogger(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: &logLevel})))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	parser := newParser()
	command, err := parser.Parse(withHelpFlag(os.Args[1:]))
	parser.FatalIfErrorf(err)
	warnOfMisspellings(command.Command())
	command.BindTo(ctx, (*context.Context)(nil))
	parser.FatalIfErrorf(command.Run())
}

// warnOfMisspellings runs before the command reads its variables, since a misspelling may be why one of them is missing.
func warnOfMisspellings(command string) {
	for _, warning := range server.Misspellings(os.Environ()) {
		if command == "serve" {
			slog.Warn("a variable seems to be misspelt", "detail", warning)
		} else {
			warn(warning)
		}
	}
}

// withHelpFlag rewrites an empty command line and "help COMMAND" to use --help, which the parser understands.
func withHelpFlag(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	}
	return args
}

var logLevel slog.LevelVar

// warn writes to standard error, since scripts read a command's result from standard output.
func warn(warning string) { fmt.Fprintln(os.Stderr, "Warning:", warning) }

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(describeVersion())
	return err
}

func describeVersion() string {
	build, _ := debug.ReadBuildInfo()
	facts := []string{build.GoVersion, runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			facts = append(facts, fmt.Sprintf("commit %.12s", setting.Value))
		}
	}
	return fmt.Sprintf("counterfoil %s (%s)", cmp.Or(version, build.Main.Version), strings.Join(facts, ", "))
}

type serveCommand struct {
	Role server.Role `enum:"all,web,worker" default:"all" help:"Serve HTTP (web), send mail and webhooks (worker), or both (all)."`
}

func (cmd serveCommand) Run(ctx context.Context) error {
	config, err := server.ReadConfig(os.Getenv, cmd.Role)
	if err != nil {
		return err
	}
	logLevel.Set(config.LogLevel)
	context.AfterFunc(ctx, exitIfStoppingHangs)
	n, err := server.Open(ctx, config)
	if err != nil {
		return err
	}
	defer n.Close()
	public, err := server.Listen(ctx, "COUNTERFOIL_LISTEN", config.Listen)
	if err != nil {
		return err
	}
	return n.Run(ctx, public, server.Extras{})
}

// stopLimit is the longest that a node takes to stop. It is shorter than the 35 s that the manual asks a supervisor to allow.
const stopLimit = 32 * time.Second

// exitIfStoppingHangs ends the process once stopLimit has passed. While the database hangs, the job queue and the pools would wait
// much longer. Nothing is lost by that, since a node may crash at any time.
func exitIfStoppingHangs() {
	time.Sleep(stopLimit)
	slog.Error("gave up on stopping in good order, so a mail that was in flight may be sent again", "after", stopLimit.String())
	os.Exit(1)
}

type devCommand struct {
	DataDir  string `type:"path" placeholder:"DIR" help:"The data folder (default: ~/.local/share/counterfoil, or for root /var/lib/counterfoil-dev)."`
	Listen   string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"A loopback address to serve on (default: 127.0.0.1:8080)."`
	Demo     bool   `help:"Fill an empty database with two weeks of sample traffic."`
	NoLimits bool   `help:"Turn off the cooldown, the budgets and the limits on requests, for an app's own tests."`
}

func (cmd devCommand) Run(ctx context.Context) error {
	// Log as text instead of JSON, since a person reads the output of the "dev" command.
	slog.SetDefault(server.NewLogger(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &logLevel})))
	return dev.Run(ctx, dev.Options(cmd))
}
