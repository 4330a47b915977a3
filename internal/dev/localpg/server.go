// Package localpg runs a PostgreSQL server of its own, for counterfoil dev and the tests. It
// listens on a socket that only its owner can reach, and stops when this process dies.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Server is a PostgreSQL server whose data lasts in a folder.
type Server struct {
	// SocketDir is under /tmp, since a socket's path may not pass 107 bytes.
	SocketDir string

	dir, bin string
	options  []string
	account  *syscall.Credential
	lock     *os.File

	postgres, watcher *exec.Cmd
	exited            chan struct{}
}

// Start runs a server on the data in dir, which it creates if need be. Options are name=value.
func Start(ctx context.Context, dir string, options ...string) (*Server, error) {
	s := &Server{dir: dir, options: options}
	err := s.prepare(ctx)
	if err == nil {
		err = s.Run(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// URL is the connection string of one of the server's databases.
func (s *Server) URL(database string) string {
	return "postgres://counterfoil@/" + url.PathEscape(database) + "?host=" + s.SocketDir
}

func (s *Server) prepare(ctx context.Context) (err error) {
	if s.account, err = account(); err != nil {
		return err
	}
	if err = os.MkdirAll(s.dir, 0o711); err != nil {
		return err
	}
	if err = s.lockFolder(); err != nil {
		return err
	}
	if s.SocketDir, err = os.MkdirTemp("/tmp", "counterfoil-"); err != nil {
		return err
	}
	data := filepath.Join(s.dir, "postgres")
	version, missing := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if s.bin, err = BinDir(strings.TrimSpace(string(version))); err != nil {
		return err
	}
	if err = s.handOver(s.SocketDir); err != nil || missing == nil {
		return err
	}

	// Made under another name, so that an interrupted initdb leaves nothing that looks whole.
	fresh := data + ".new"
	if err = errors.Join(os.Chmod(s.dir, 0o711), os.RemoveAll(fresh), os.Mkdir(fresh, 0o700), s.handOver(fresh)); err != nil {
		return err
	}
	initdb := s.command(ctx, "initdb", "-D", fresh, "-U", "counterfoil", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		if s.account != nil && strings.Contains(string(output), "Permission denied") {
			return fmt.Errorf("PostgreSQL runs as an unprivileged user, who can't reach %s: choose a folder outside root's private ones", s.dir)
		}
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return os.Rename(fresh, data)
}

// lockFolder waits briefly, as the server of a killed process takes a moment to stop.
func (s *Server) lockFolder() (err error) {
	if s.lock, err = os.Create(filepath.Join(s.dir, "lock")); err != nil {
		return err
	}
	for range 60 {
		if syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return fmt.Errorf("another process is using %s", s.dir)
}

func (s *Server) handOver(path string) error {
	if s.account == nil {
		return nil
	}
	return os.Chown(path, int(s.account.Uid), int(s.account.Gid))
}

func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=C"}
	// A group of its own, so that Ctrl-C doesn't stop the database before the app has finished.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true}
	return cmd
}

// Run starts a stopped server again, and waits until it accepts connections.
func (s *Server) Run(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "postgres.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"-D", filepath.Join(s.dir, "postgres"), "-k", s.SocketDir, "--listen_addresses="}
	for _, option := range s.options {
		args = append(args, "--"+option)
	}
	postgres := s.command(ctx, "postgres", args...)
	postgres.Stderr, postgres.ExtraFiles = log, []*os.File{s.lock}
	if err := postgres.Start(); err != nil {
		return err
	}
	s.postgres, s.exited = postgres, make(chan struct{})
	go func() { _ = postgres.Wait(); close(s.exited) }()
	if err := s.watch(ctx); err != nil {
		return err
	}
	for {
		if conn, err := pgconn.Connect(ctx, s.URL("postgres")); err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-s.exited:
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("PostgreSQL did not start:\n%s", output)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// watch leaves a shell reading from a pipe of ours. However this process ends, the pipe closes,
// and the shell stops the server.
func (s *Server) watch(ctx context.Context) error {
	watcher := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", `read _; kill -INT "$0"`, strconv.Itoa(s.postgres.Process.Pid))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return err
	}
	if err := watcher.Start(); err != nil {
		return err
	}
	s.watcher = watcher
	return nil
}

// Stop ends the server and waits for it. SIGINT is a clean stop; SIGQUIT is as good as a crash.
func (s *Server) Stop(signal syscall.Signal) {
	if s.postgres != nil {
		_ = s.postgres.Process.Signal(signal)
		<-s.exited
	}
	if s.watcher != nil {
		_ = s.watcher.Process.Kill()
		_ = s.watcher.Wait()
	}
	s.postgres, s.watcher = nil, nil
}

// Close stops the server and frees its folder.
func (s *Server) Close() {
	s.Stop(syscall.SIGINT)
	_ = os.RemoveAll(s.SocketDir)
	_ = s.lock.Close()
}
