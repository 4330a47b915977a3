package main

import (
	"cmp"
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

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
)

const devOwner = "owner@counterfoil.test"

// devState is what counterfoil dev keeps beside its database, so that each start prints the same login and key.
type devState struct {
	SecretKey string `json:"secret_key"`
	Password  string `json:"password"`
	APIKey    string `json:"api_key"`
	Sample    bool   `json:"sample"`

	dir string
}

// devFolder keeps root's data out of its home, where the user that runs PostgreSQL can't go.
func devFolder(given string) (string, error) {
	switch {
	case given != "":
		return given, nil
	case os.Geteuid() == 0:
		return "/var/lib/counterfoil-dev", nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "counterfoil"), err
}

// loadDevState saves a new key before anything is sealed under it.
func loadDevState(dir string) (*devState, error) {
	state := &devState{dir: dir}
	content, err := os.ReadFile(state.path())
	if errors.Is(err, fs.ErrNotExist) {
		state.SecretKey, state.Password = secret.NewServerKey(), strings.ToLower(rand.Text()[:16])
		return state, state.save()
	}
	if err == nil {
		err = json.Unmarshal(content, state)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", state.path(), err)
	}
	return state, nil
}

func (s *devState) path() string { return filepath.Join(s.dir, "dev.json") }

// save renames, so that a crash can't leave half of the key.
func (s *devState) save() error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err := errors.Join(err, os.WriteFile(s.path()+".new", content, 0o600)); err != nil {
		return err
	}
	return os.Rename(s.path()+".new", s.path())
}

// provide makes the owner and the API key, unless they exist.
func (s *devState) provide(ctx context.Context, n *node) error {
	err := n.accounts.Add(ctx, devOwner, ledger.RoleOwner, s.Password, audit.CommandLine)
	if err != nil && problem.CodeOf(err) != problem.Conflict {
		return err
	}
	if _, err = n.apiKeys.Scope(ctx, s.APIKey); problem.CodeOf(err) == problem.Unauthorized {
		s.APIKey, err = n.apiKeys.Create(ctx, "dev", ledger.ScopeAll, audit.CommandLine)
	}
	return err
}

// writeVariables lets a shell run the other commands against this database.
func (s *devState) writeVariables(variables map[string]string) error {
	lines := fmt.Appendf(nil, "export COUNTERFOIL_API_KEY='%s'\n", s.APIKey)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		lines = fmt.Appendf(lines, "export %s='%s'\n", name, variables[name])
	}
	return os.WriteFile(filepath.Join(s.dir, "env"), lines, 0o600)
}

func (s *devState) greet(origin string) {
	fmt.Printf(`
Counterfoil is running. Stop it with Ctrl-C.

  Sign up    %[1]s/signup
  Inbox      %[1]s/dev/inbox
  Console    %[1]s/admin
  Owner      %s
  Password   %s
  API key    %s

For the API and the other commands, in another shell:  . '%s'

`, origin, devOwner, s.Password, s.APIKey, filepath.Join(s.dir, "env"))
}
