package bed

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// failedRequest is what a node logs when it answers 500.
const failedRequest = `"msg":"request failed"`

// Process is a program that a test started. It is killed when the test ends.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	// badSigns fail the test if the program has logged any of them.
	badSigns []string
}

// Spawn starts a program with only these variables, and keeps what it prints.
func Spawn(t testing.TB, program string, variables []string, args ...string) *Process {
	t.Helper()
	dir := Folder(t)
	p := &Process{
		t:        t,
		cmd:      exec.CommandContext(context.Background(), program, args...),
		log:      filepath.Join(dir, "log"),
		exited:   make(chan struct{}),
		badSigns: []string{"DATA RACE", "panic:", failedRequest, "a message is missing"},
	}
	log := Must(os.Create(p.log))(t)
	defer log.Close()
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, environment(variables), log, log
	Check(t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.exited) }()
	t.Cleanup(func() {
		p.end()
		for _, sign := range p.badSigns {
			if _, rest, found := strings.Cut(p.Output(), sign); found {
				t.Errorf("%s logged %s%.3000s", filepath.Base(program), sign, rest)
			}
		}
	})
	return p
}

// AllowFailedRequests is for a test in which the node is meant to answer 500.
func (p *Process) AllowFailedRequests() {
	p.badSigns = slices.DeleteFunc(p.badSigns, func(sign string) bool { return sign == failedRequest })
}

// end kills the process. A program writes its coverage counters as it exits, so while coverage is
// measured it first gets some time to stop by itself.
func (p *Process) end() {
	if coverageFolder() != "" {
		p.Signal(syscall.SIGTERM)
		select {
		case <-p.exited:
		case <-time.After(10 * time.Second):
			p.t.Logf("%s did not stop in time, so its coverage is lost", filepath.Base(p.cmd.Path))
		}
	}
	p.Stop(syscall.SIGKILL)
}

func environment(variables []string) []string {
	usual := []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	if folder := coverageFolder(); folder != "" {
		usual = append(usual, "GOCOVERDIR="+folder)
	}
	return append(usual, variables...)
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the process has printed.
func (p *Process) Output() string { return string(Must(os.ReadFile(p.log))(p.t)) }

// AwaitOutput waits until the process has printed something.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.AwaitOutputWithin(patience, text)
}

// AwaitOutputWithin is AwaitOutput for a process that has much to do first.
func (p *Process) AwaitOutputWithin(limit time.Duration, text string) {
	p.t.Helper()
	Within(p.t, limit, "the output "+text, func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("the process ended:\n%s", p.Output())
		default:
		}
		return strings.Contains(p.Output(), text)
	})
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns the exit status.
func (p *Process) Wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends a signal, and returns the exit status.
func (p *Process) Stop(signal syscall.Signal) int {
	p.Signal(signal)
	return p.Wait()
}

// Ran is how a command ended.
type Ran struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a program to its end, with only these variables.
func Run(t testing.TB, program string, variables []string, stdin string, args ...string) Ran {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environment(variables), strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Ran{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
