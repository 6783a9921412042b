// Package processes lets a test binary start itself as drover and as agents, so
// that they can be killed, paused and measured.
package processes

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/servertest"
)

// asDrover makes the test binary drover.
const asDrover = "DROVER_TEST_IS_DROVER"

// RunIfChild is for TestMain. In a process that is drover or an agent, it does not return.
func RunIfChild() {
	agent.RunIfHelper()
	agent.RunIfAgent()
	playbooks.RunIfConfining()
	if os.Getenv(asDrover) != "" || os.Args[0] == "drover" {
		os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
}

// Process is drover, or an agent if its first argument is agent.Mode.
type Process struct {
	*exec.Cmd
	// Log has both its outputs.
	Log *servertest.Log
}

// New returns a process that is not yet started. dir is its home, in which it
// finds the folder "server". Its inventory is empty.
func New(t testing.TB, dir string, args ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(servertest.Must(os.Executable())(t), args...), Log: new(servertest.Log)}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = dir, p.Log, p.Log, time.Second
	p.Env = append(os.Environ(), asDrover+"=1", "HOME="+dir, "GORACE=atexit_sleep_ms=0",
		"DROVER_DIR="+filepath.Join(dir, "server"), "ANSIBLE_INVENTORY="+os.DevNull)
	return p
}

// Launch starts the process, and kills it when the test ends. A test that fails shows its log.
func (p *Process) Launch(t testing.TB) *Process {
	t.Helper()
	servertest.Must(p.StdinPipe())(t) // an agent ends with its input, should the test be killed
	servertest.Must(0, p.Start())(t)
	t.Cleanup(func() {
		if p.ProcessState == nil {
			p.End(syscall.SIGKILL)
		}
		if strings.Contains(p.Log.String(), "DATA RACE") || t.Failed() {
			t.Errorf("%v wrote:\n%s", p.Args[1:], p.Log)
		}
	})
	return p
}

// End sends a signal, and returns the exit code.
func (p *Process) End(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	return p.Code()
}

// Code waits for the exit code, and kills a process that takes too long.
func (p *Process) Code() int {
	defer time.AfterFunc(servertest.Timeout, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}
