package executor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/executor/become"
	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// shellAs starts a shell as another user. It has a private terminal for the
// prompt, which satisfies requiretty, and pipes for data, which a terminal
// would rewrite.
func shellAs(ctx context.Context, spec wire.Become) (helper.Shell, error) {
	attempt := become.New(spec)
	commandLine := "exec /bin/sh"
	// su reads the password from stdin, and both sudo and csh close every
	// descriptor above stderr, so stdout carries data both ways.
	if spec.Method == "su" {
		commandLine += " <&1"
	}
	argv, err := attempt.Argv(commandLine)
	if err != nil {
		return helper.Shell{}, err
	}
	child, err := startOnTerminal(argv, spec.Method == "su")
	if err != nil {
		return helper.Shell{}, wire.Errorf(wire.BecomeDenied, "cannot start %s to become %s: %v", spec.Method, spec.User, err)
	}
	screen := bufio.NewReader(child.terminal)
	if err := attempt.Await(ctx, screen, child.terminal); err != nil {
		child.hangUp()
		return helper.Shell{}, err
	}
	stderr := new(process.Tail)
	go func() { _, _ = io.Copy(stderr, screen) }() // ends, with an error, when the terminal closes
	return helper.Shell{Stdin: child.stdin, Stdout: child.stdout, Close: sync.OnceFunc(child.close), Complaint: stderr.String}, nil
}

// terminalChild is a process with a terminal of its own, and pipes beside it.
type terminalChild struct {
	terminal, stdin, stdout *os.File
	process                 *os.Process
	exited                  chan struct{}
}

func startOnTerminal(argv []string, twoWayStdout bool) (*terminalChild, error) {
	terminal, childTerminal, terminalErr := helper.OpenTerminal()
	var stdin, stdout, childStdin, childStdout *os.File
	var stdinErr, stdoutErr error
	if twoWayStdout {
		stdout, childStdout, stdoutErr = socketPair()
		stdin, childStdin = stdout, childTerminal
	} else {
		childStdin, stdin, stdinErr = os.Pipe()
		stdout, childStdout, stdoutErr = os.Pipe()
	}
	defer childTerminal.Close()
	defer childStdin.Close()
	defer childStdout.Close()
	child := &terminalChild{terminal: terminal, stdin: stdin, stdout: stdout, exited: make(chan struct{})}

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = childStdin
	cmd.Stdout = childStdout
	cmd.Stderr = childTerminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	err := errors.Join(stdinErr, stdoutErr)
	if terminalErr != nil {
		err = fmt.Errorf("no terminal can be opened: %w", terminalErr)
	}
	if err == nil {
		err = process.Start(cmd)
	}
	if err != nil {
		child.closeFiles()
		return nil, err
	}
	child.process = cmd.Process
	go func() {
		_ = cmd.Wait() // what it said on the terminal tells more than its exit code
		close(child.exited)
	}()
	return child, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // until no other child can inherit them
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true) // so that closing it ends a read
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), err
}

// close gives the helper time to exit and stop its own commands, which we may lack permission to signal.
func (c *terminalChild) close() {
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(wire.CancelGrace):
	}
	c.hangUp()
}

func (c *terminalChild) hangUp() {
	_ = c.process.Kill() // it may have gone, or be root by now; then the hang-up reaches it
	c.closeFiles()
}

func (c *terminalChild) closeFiles() {
	c.stdin.Close()
	c.stdout.Close()
	c.terminal.Close()
}
