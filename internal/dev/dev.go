// Package dev is counterfoil dev: a node with a PostgreSQL and an inbox of its own, on loopback only.
package dev

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/dev/demo"
	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/dev/localpg"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
)

// Options are the command's flags.
type Options struct {
	// DataDir is where the database and the keys are kept. Empty means the usual place.
	DataDir string
	Listen  string
	// Demo fills an empty database with sample traffic.
	Demo bool
	// NoLimits turns off the cooldown, the budgets and the limits on requests, for as long as this process runs.
	NoLimits bool
}

// Run serves until ctx ends.
func Run(ctx context.Context, options Options) error {
	public, publicURL, err := listenOnLoopback(ctx, options.Listen)
	if err != nil {
		return err
	}
	relay, _, err := listenOnLoopback(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	dir, err := dataFolder(options.DataDir)
	if err != nil {
		return err
	}
	database, err := localpg.Start(ctx, dir)
	if err != nil {
		return err
	}
	defer database.Close()
	saved, err := loadState(dir)
	if err != nil {
		return err
	}

	// Use only these variables and ignore the real environment, so that a shell set up for production can't make dev send
	// real mail.
	variables := map[string]string{
		"COUNTERFOIL_DATABASE_URL":     database.URL("postgres"),
		"COUNTERFOIL_PUBLIC_URL":       publicURL,
		"COUNTERFOIL_SECRET_KEYS":      saved.SecretKey,
		"COUNTERFOIL_SMTP_URL":         "smtp://" + relay.Addr().String(),
		"COUNTERFOIL_MAIL_FROM":        "verify@counterfoil.test",
		"COUNTERFOIL_WEBHOOK_NETWORKS": "127.0.0.0/8,::1/128",
	}
	config, err := server.ReadConfig(func(name string) string { return variables[name] }, server.AllRoles)
	if err != nil {
		return err
	}
	if options.NoLimits {
		config = config.WithoutLimits()
	}
	db, err := server.MigrateDatabase(ctx, config.Database, settings.Defaults().WithOpenSignup())
	if err != nil {
		return err
	}
	defer db.Close()
	if err := prepare(ctx, db, config, saved, options.Demo); err != nil {
		return err
	}
	if err := saved.writeVariables(variables); err != nil {
		return err
	}

	n, err := server.Open(ctx, config)
	if err != nil {
		return err
	}
	defer n.Close()
	mails, stopInbox := startInbox(ctx, db, filepath.Join(dir, "inbox-cursor"), relay)
	defer stopInbox()
	return n.Run(ctx, public, server.Extras{Inbox: mails, SampleData: saved.Sample, OnStarted: func() { saved.greet(config.PublicURL, options) }})
}

// listenOnLoopback listens on a loopback address, and returns the listener and its URL. A bare port means 127.0.0.1.
// Other addresses are refused, because the inbox shows every verification link to whoever can reach it.
func listenOnLoopback(ctx context.Context, typed string) (listener net.Listener, url string, err error) {
	address, err := server.ParseListen(typed)
	if err != nil {
		return nil, "", fmt.Errorf("--listen: %w", err)
	}
	host, port, _ := net.SplitHostPort(address) // ParseListen has checked it
	host = cmp.Or(host, "127.0.0.1")
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, "", errors.New("--listen: counterfoil dev serves on loopback only, such as 127.0.0.1:8080; use counterfoil serve for more")
	}
	if listener, err = server.Listen(ctx, "--listen", net.JoinHostPort(host, port)); err != nil {
		return nil, "", err
	}
	// Read the port back from the listener, in case port 0 was given and the system chose the port.
	port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return listener, "http://" + net.JoinHostPort(host, port), nil
}

// prepare gives the database an owner, an API key and, if asked for, sample traffic.
func prepare(ctx context.Context, db *postgres.DB, config server.Config, saved *state, withDemo bool) error {
	if err := saved.provideAccess(ctx, db); err != nil {
		return err
	}
	if !withDemo || saved.Sample {
		return nil
	}
	used, err := db.ReceiptsExist(ctx)
	if err != nil {
		return fmt.Errorf("see whether the database is empty: %w", err)
	}
	if used {
		fmt.Println("The database is not empty, so no sample traffic was added. Give --demo a --data-dir of its own.")
		return nil
	}
	fmt.Println("Writing two weeks of sample traffic…")
	// Save the flag first, so that the console labels the data as a sample even if the filling is interrupted.
	saved.Sample = true
	if err := saved.save(); err != nil {
		return err
	}
	return demo.Fill(ctx, config.Database.URL, config.ServerKeys, config.PublicURL)
}

// startInbox starts the inbox's SMTP server on relay. Simulated bounces are recorded by the same code as real bounces.
func startInbox(ctx context.Context, db *postgres.DB, cursorFile string, relay net.Listener) (mails *inbox.Inbox, stop func()) {
	// Mail is kept only in memory, but the cursor (the newest message's number) is saved in a file. Otherwise numbering would restart at 0,
	// and a client that kept its cursor across a restart would miss new mail.
	stored, _ := os.ReadFile(cursorFile)
	cursor, _ := strconv.Atoi(string(stored))
	mails = inbox.New(cursor, func(cursor int) { _ = os.WriteFile(cursorFile, []byte(strconv.Itoa(cursor)), 0o600) })

	recorder := delivery.NewRecorder(db, settings.NewStore(db))
	smtpServer := mails.Server(func(report []byte) {
		if err := recordBounce(ctx, recorder, report); err != nil {
			slog.Warn("a simulated bounce was lost", "error", err)
		}
	})
	go func() { _ = smtpServer.Serve(relay) }()
	return mails, func() { _ = smtpServer.Close() }
}

func recordBounce(ctx context.Context, recorder *delivery.Recorder, report []byte) error {
	events, err := bounce.ParseReport(report)
	if err != nil {
		return err
	}
	_, err = recorder.RecordReports(ctx, "report", events...)
	return err
}

const ownerEmail = "owner@counterfoil.test"

// state is what counterfoil dev keeps beside its database, so that each start prints the same login and key.
type state struct {
	SecretKey string `json:"secret_key"`
	Password  string `json:"password"`
	APIKey    string `json:"api_key"`
	Sample    bool   `json:"sample"`

	dir string
}

// dataFolder returns the given folder, or else the default data folder. Root's default is outside its home, because
// PostgreSQL runs as another user, who can't enter root's home.
func dataFolder(given string) (string, error) {
	switch {
	case given != "":
		return given, nil
	case os.Geteuid() == 0:
		return "/var/lib/counterfoil-dev", nil
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "counterfoil"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the data: %w", err)
	}
	return filepath.Join(home, ".local", "share", "counterfoil"), nil
}

// loadState reads the saved state in dir. On the first run it generates a server key and a password, and saves them at
// once, before anything is encrypted with the key.
func loadState(dir string) (*state, error) {
	s := &state{dir: dir}
	content, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		s.SecretKey = secret.NewServerKey()
		s.Password = strings.ToLower(rand.Text()[:16])
		return s, s.save()
	}
	if err != nil {
		return nil, fmt.Errorf("read the saved keys: %w", err)
	}
	if err := json.Unmarshal(content, s); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.path(), err)
	}
	return s, nil
}

func (s *state) path() string { return filepath.Join(s.dir, "dev.json") }

// save writes the state to a temporary file and renames it, so that a crash can't leave a partial file and lose the
// server key.
func (s *state) save() error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the keys: %w", err)
	}
	if err := os.WriteFile(s.path()+".new", content, 0o600); err != nil {
		return fmt.Errorf("save the keys: %w", err)
	}
	return os.Rename(s.path()+".new", s.path())
}

// provideAccess makes the owner and the API key, unless they exist.
func (s *state) provideAccess(ctx context.Context, db *postgres.DB) error {
	err := operator.NewAccounts(db).Add(ctx, ownerEmail, ledger.RoleOwner, s.Password, auditlog.CommandLine)
	if err != nil && problem.CodeOf(err) != problem.Conflict {
		return err
	}
	apiKeys := apikey.NewStore(db)
	if _, err := apiKeys.Check(ctx, s.APIKey); problem.CodeOf(err) != problem.Unauthorized {
		return err
	}
	if s.APIKey, err = apiKeys.Create(ctx, ledger.DefaultApp, "dev", ledger.ScopeAll, auditlog.CommandLine); err != nil {
		return err
	}
	return s.save()
}

// writeVariables writes the file "env", which a shell can source to run the other commands against this database.
func (s *state) writeVariables(variables map[string]string) error {
	lines := fmt.Appendf(nil, "export COUNTERFOIL_API_KEY='%s'\n", s.APIKey)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		lines = fmt.Appendf(lines, "export %s='%s'\n", name, variables[name])
	}
	return os.WriteFile(filepath.Join(s.dir, "env"), lines, 0o600)
}

func (s *state) greet(origin string, options Options) {
	if options.NoLimits {
		fmt.Println("\nLimits are off: there is no cooldown, budget or limit on requests. Blocks and the limits on wrong codes still apply.")
	}
	fmt.Printf(`
Counterfoil is running. Stop it with Ctrl-C.

  Sign up    %[1]s/signup
  Inbox      %[1]s/dev/inbox
  Console    %[1]s/admin
  Owner      %s
  Password   %s
  API key    %s

For the API and the other commands, in another shell:  . '%s'

`, origin, ownerEmail, s.Password, s.APIKey, filepath.Join(s.dir, "env"))
}
