package helper

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/sys/process"
)

// exitGrace is how long a shell gets to leave by itself once its stdin is closed.
const exitGrace = time.Second

// Shell is a running POSIX shell that reads its commands from Stdin.
type Shell struct {
	Stdin  io.Writer
	Stdout io.Reader
	// Close ends the shell, and unblocks both streams. It may be called twice.
	Close func()
	// Complaint returns the end of what was written to stderr. It is called after Close.
	Complaint func() string
}

// StartShell starts cmd, which is a shell or leads to one. It gets its own session, so that Ctrl-C
// cannot end it before it confirms that its work has stopped. cmd.ProcessState is set once Close has
// returned. If cmd already has a Stdin, the returned Stdin is not connected.
func StartShell(cmd *exec.Cmd) (Shell, error) {
	childStdin, stdin, stdinErr := os.Pipe()
	stdout, childStdout, stdoutErr := os.Pipe()
	defer childStdin.Close()
	defer childStdout.Close()
	complaint := new(process.Tail)
	if cmd.Stderr == nil {
		cmd.Stderr = io.Discard
	}
	cmd.Stderr = io.MultiWriter(complaint, cmd.Stderr)
	if cmd.Stdin == nil {
		cmd.Stdin = childStdin
	}
	cmd.Stdout = childStdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // ssh's ControlPersist leaves a process holding stderr
	err := errors.Join(stdinErr, stdoutErr)
	if err == nil {
		err = process.Start(cmd)
	}
	if err != nil {
		return Shell{}, errors.Join(err, stdin.Close(), stdout.Close())
	}
	return Shell{Stdin: stdin, Stdout: stdout, Complaint: complaint.String, Close: sync.OnceFunc(func() {
		stdin.Close()
		stdout.Close()
		kill := time.AfterFunc(exitGrace, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		defer kill.Stop()
		_ = cmd.Wait() // the caller reads Complaint and ProcessState
	})}, nil
}
