package dev

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
)

const ownerEmail = "owner@counterfoil.test"

// state is what counterfoil dev keeps beside its database, so that each start prints the same login and key.
type state struct {
	SecretKey string `json:"secret_key"`
	Password  string `json:"password"`
	APIKey    string `json:"api_key"`
	Sample    bool   `json:"sample"`

	dir string
}

// dataFolder keeps root's data out of its home, where the user that runs PostgreSQL can't go.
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

// loadState saves a new server key before anything is sealed under it.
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

// save renames, so that a crash can't leave half of the key.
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

// writeVariables lets a shell run the other commands against this database.
func (s *state) writeVariables(variables map[string]string) error {
	lines := fmt.Appendf(nil, "export COUNTERFOIL_API_KEY='%s'\n", s.APIKey)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		lines = fmt.Appendf(lines, "export %s='%s'\n", name, variables[name])
	}
	return os.WriteFile(filepath.Join(s.dir, "env"), lines, 0o600)
}

func (s *state) greet(origin string) {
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
