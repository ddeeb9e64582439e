// Package rig starts the real processes that tests and benchmarks run against.
package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Build compiles zarrow into a folder, with the race detector if this program has it, and returns its path.
func Build(folder string) (string, error) {
	path := filepath.Join(folder, "zarrow")
	args := []string{"build", "-o", path}
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	out, err := exec.Command("go", append(args, "github.com/zarrowdb/zarrow/cmd/zarrow")...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building zarrow: %w\n%s", err, out)
	}
	return path, nil
}

// Process is a running program.
type Process struct {
	// Ready holds the fields of zarrow's "ready" line: listen, rpc and http.
	Ready map[string]string

	cmd   *exec.Cmd
	ended chan struct{}
	mu    sync.Mutex
	log   bytes.Buffer
}

// Spawn starts a command, and collects what it prints.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // ExitCode has the outcome
	}()
	return p, nil
}

var readyLine = regexp.MustCompile(`INFO ready (.*)\n`)

// Start starts a command that runs a zarrow server, and waits until it is ready.
func Start(command ...string) (*Process, error) {
	p, err := Spawn(exec.Command(command[0], command[1:]...))
	if err != nil {
		return nil, err
	}
	var line []string
	err = Await(func() error {
		line = readyLine.FindStringSubmatch(p.Log())
		if line == nil && p.IsRunning() {
			return errors.New("it is not ready")
		}
		return nil
	})
	if line == nil {
		p.Kill()
		return nil, errors.Join(err, fmt.Errorf("%v did not start:\n%s", command, p.Log()))
	}
	p.Ready = map[string]string{}
	for field := range strings.FieldsSeq(line[1]) {
		name, value, _ := strings.Cut(field, "=")
		p.Ready[name] = value
	}
	return p, nil
}

// Await calls check until it succeeds, and gives up with its last error after half a minute.
func Await(check func() error) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// DSN returns a connection string for a server.
func (p *Process) DSN() string {
	return "postgres://zarrow@" + p.Ready["listen"] + "/zarrow?sslmode=disable"
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals the process, unless it has ended.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// IsRunning reports whether the process has not ended.
func (p *Process) IsRunning() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Wait returns the exit code once the process has ended.
func (p *Process) Wait() int {
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process with no chance to clean up.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}
