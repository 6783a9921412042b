package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/protocol/wire"
	"golang.org/x/term"
)

// launch starts ssh, and answers its questions until the shell is closed. asker is nil if there is nothing to answer with.
func (c *systemClient) launch(ctx context.Context, cmd *exec.Cmd) (shell helper.Shell, asker *askpass, err error) {
	if c.endpoint.Password == "" && c.prompter == nil {
		shell, err = helper.StartShell(cmd)
		return shell, nil, err
	}
	asker, err = startAskpass(ctx, c.endpoint.Password, c.prompter)
	if err != nil {
		return shell, nil, fmt.Errorf("cannot prepare to answer ssh's questions: %w", err)
	}
	cmd.Env = append(cmd.Environ(), asker.environment()...)
	shell, err = helper.StartShell(cmd)
	if err != nil {
		asker.stop()
		return shell, nil, err
	}
	closeShell := shell.Close
	shell.Close = sync.OnceFunc(func() {
		closeShell()
		asker.stop()
	})
	return shell, asker, nil
}

func (c *systemClient) sessionCommand(command string, terminal bool, stderr io.Writer) *exec.Cmd {
	flags := []string{"-T"}
	if terminal {
		flags = []string{"-tt"}
	}
	// Some of ssh's reasons for failing appear only at INFO. So do login banners, so INFO is used only if stderr is not kept.
	if stderr == io.Discard {
		flags = append(flags, "-o", "LogLevel=INFO")
	} else {
		flags = append(flags, "-o", "LogLevel=ERROR")
	}
	var first []string
	if c.master != nil {
		first = []string{"-o", "ControlMaster=no"}
		flags = append(flags, "-S", c.master.socket)
	}
	cmd := exec.Command(c.program, append(first, c.arguments(command, flags...)...)...)
	cmd.Stderr = stderr
	return cmd
}

func (c *systemClient) start(ctx context.Context, command string, terminal bool, stderr io.Writer) (*session, error) {
	leave := func() {}
	if c.master == nil { // the session is a login
		var err error
		if leave, err = c.gate.enter(ctx); err != nil {
			return nil, err
		}
	}
	cmd := c.sessionCommand(command, terminal, stderr)
	var shell helper.Shell
	var err error
	if terminal {
		shell, err = c.launchOnTerminal(ctx, cmd)
	} else {
		shell, _, err = c.launch(ctx, cmd)
	}
	if err != nil {
		leave()
		return nil, err
	}
	output := &firstOutput{Reader: shell.Stdout, notify: leave}
	s := &session{Shell: shell, closeStdin: func() { shell.Stdin.(io.Closer).Close() }}
	s.Stdout = output
	forget := context.AfterFunc(c.open, shell.Close)
	s.Close = func() {
		forget()
		shell.Close()
		leave()
	}
	s.terminate = s.Close // ssh cannot pass a signal on
	s.wait = func() (int, error) {
		s.Close()
		said := shell.Complaint()
		code, err := explainExit(cmd.ProcessState.ExitCode(), said)
		// Without a terminal, the words may be those of an ssh that the operator's command ran.
		if wire.CodeOf(err) == wire.Unreachable && !output.arrived.Load() && (terminal || stderr == io.Discard) {
			err = c.markDropped(said, err)
		}
		if cmd.ProcessState.ExitCode() == sshFailed {
			err = systemFault(c.endpoint, said, err)
		}
		return code, err
	}
	return s, nil
}

// firstOutput tells when a command is first heard from, by which time its login is over.
type firstOutput struct {
	io.Reader
	notify  func()
	arrived atomic.Bool
}

func (o *firstOutput) Read(buffer []byte) (int, error) {
	n, err := o.Reader.Read(buffer)
	if n > 0 && !o.arrived.Swap(true) {
		o.notify()
	}
	return n, err
}

// launchOnTerminal gives ssh a terminal as its input. Over a shared connection ssh copies the modes of its input
// to the host's terminal, and those of a pipe turn off line editing, Ctrl-C and carriage returns.
func (c *systemClient) launchOnTerminal(ctx context.Context, cmd *exec.Cmd) (helper.Shell, error) {
	ours, theirs, err := helper.OpenTerminal()
	if err != nil {
		return helper.Shell{}, fmt.Errorf("no terminal can be opened for ssh: %w", err)
	}
	cmd.Stdin = theirs
	shell, _, err := c.launch(ctx, cmd)
	if err != nil {
		return shell, errors.Join(err, ours.Close(), theirs.Close())
	}
	closeShell := shell.Close
	shell.Stdin = terminalInput{ours, sync.OnceValue(func() error {
		_, err := term.MakeRaw(int(theirs.Fd()))
		return err
	})}
	shell.Close = sync.OnceFunc(func() {
		ours.Close()
		closeShell()
		theirs.Close()
	})
	return shell, nil
}

// terminalInput writes to ssh's terminal. ssh makes that raw too, but the host may ask for data sooner.
type terminalInput struct {
	io.WriteCloser
	makeRaw func() error
}

func (k terminalInput) Write(data []byte) (int, error) {
	if err := k.makeRaw(); err != nil {
		return 0, err
	}
	return k.WriteCloser.Write(data)
}
