// Package localpg runs a PostgreSQL server of its own, for counterfoil dev and the tests. It
// listens on a socket that only its owner can reach, and stops when this process dies.
package localpg

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Server is a PostgreSQL server whose data lasts in a folder.
type Server struct {
	// SocketDir holds the server's Unix socket. It is under /tmp, since a socket's path may not exceed 107 bytes.
	SocketDir string

	dir     string
	binDir  string
	options []string
	// account is the user that PostgreSQL runs as, or nil for the current one.
	account *syscall.Credential
	// lock keeps other processes out of dir.
	lock *os.File

	postgres *exec.Cmd
	// exited is closed when postgres has exited.
	exited chan struct{}
	// watchdog stops postgres if this process dies.
	watchdog *exec.Cmd
}

// Start runs a server on the data in dir, which it creates if need be. Options are name=value.
func Start(ctx context.Context, dir string, options ...string) (*Server, error) {
	s := &Server{dir: dir, options: options}
	if err := s.prepare(ctx); err != nil {
		s.Close()
		return nil, err
	}
	if err := s.Run(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// URL is the connection string of one of the server's databases.
func (s *Server) URL(database string) string {
	return "postgres://counterfoil@/" + url.PathEscape(database) + "?host=" + s.SocketDir
}

// command prepares one of PostgreSQL's programs, to run as the server's user.
func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), filepath.Join(s.binDir, program), args...)
	cmd.Dir = "/" // the server's user may not be allowed into our working directory
	cmd.Env = []string{"LC_ALL=C"}
	// The program gets its own process group, so that Ctrl-C doesn't stop the database before Counterfoil has shut down.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true}
	return cmd
}

// Run starts the server, and waits until it accepts connections. It may be called again after Stop.
func (s *Server) Run(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "postgres.log"))
	if err != nil {
		return fmt.Errorf("create PostgreSQL's log: %w", err)
	}
	defer log.Close()
	args := []string{"-D", s.dataDir(), "-k", s.SocketDir, "--listen_addresses="}
	for _, option := range s.options {
		args = append(args, "--"+option)
	}
	postgres := s.command(ctx, "postgres", args...)
	postgres.Stderr = log
	// PostgreSQL inherits the lock, so the folder stays locked until it has stopped, even if we die first.
	postgres.ExtraFiles = []*os.File{s.lock}
	if err := postgres.Start(); err != nil {
		return fmt.Errorf("start PostgreSQL: %w", err)
	}
	s.postgres = postgres
	s.exited = make(chan struct{})
	go func() {
		_ = postgres.Wait()
		close(s.exited)
	}()

	if err := s.startWatchdog(ctx); err != nil {
		return err
	}
	return s.waitUntilReady(ctx, log.Name())
}

// waitUntilReady tries to connect until that works. If the server exits first, the error quotes its log.
func (s *Server) waitUntilReady(ctx context.Context, logPath string) error {
	for {
		if conn, err := pgconn.Connect(ctx, s.URL("postgres")); err == nil {
			if err := conn.Close(ctx); err != nil {
				return fmt.Errorf("close the first connection to PostgreSQL: %w", err)
			}
			return nil
		}
		select {
		case <-s.exited:
			output, _ := os.ReadFile(logPath)
			return fmt.Errorf("PostgreSQL did not start:\n%s", output)
		case <-ctx.Done():
			return fmt.Errorf("wait for PostgreSQL to start: %w", ctx.Err())
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// startWatchdog starts a shell that reads from a pipe to which we never write. However this process
// ends, the pipe closes, the read returns, and the shell stops the server.
func (s *Server) startWatchdog(ctx context.Context) error {
	const script = `read _; kill -INT "$0"`
	pid := strconv.Itoa(s.postgres.Process.Pid)
	watchdog := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", script, pid)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return fmt.Errorf("make a pipe to PostgreSQL's watchdog: %w", err)
	}
	if err := watchdog.Start(); err != nil {
		return fmt.Errorf("start PostgreSQL's watchdog: %w", err)
	}
	s.watchdog = watchdog
	return nil
}

// Stop ends the server and waits for it. SIGINT stops it cleanly, and SIGQUIT simulates a crash.
func (s *Server) Stop(signal syscall.Signal) {
	if s.postgres != nil {
		_ = s.postgres.Process.Signal(signal)
		<-s.exited
	}
	if s.watchdog != nil {
		_ = s.watchdog.Process.Kill()
		_ = s.watchdog.Wait()
	}
	s.postgres = nil
	s.watchdog = nil
}

// Close stops the server and frees its folder.
func (s *Server) Close() {
	s.Stop(syscall.SIGINT)
	_ = os.RemoveAll(s.SocketDir)
	_ = s.lock.Close()
}
