// Package process runs a program to its end on this machine, and ends the whole
// tree of processes below it when the caller gives up.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/lang/textfile"
)

const (
	// MaxOutput bounds what is kept of each of a program's two streams.
	MaxOutput = 256 << 20
	// lingerTime is how long output is awaited from what a program left
	// behind: a daemon may hold the pipes open for ever.
	lingerTime = time.Second
	// pipeCapacity is the most that a pipe can hold on any supported system.
	pipeCapacity = 1 << 20
)

var (
	// ErrSurvivors means that some process outlived SIGKILL or may not be signalled.
	ErrSurvivors = errors.New("some of its processes could not be ended")
	// ErrTooMuchOutput means that a program was ended for passing MaxOutput.
	ErrTooMuchOutput = fmt.Errorf("the command wrote more than %d MiB and was ended: send its output to a file and fetch that", MaxOutput>>20)
)

// Command is a program to run.
type Command struct {
	Argv  []string
	Path  string // the executable; looked up from Argv[0] in Env's PATH if empty
	Dir   string
	Env   Environment // this process's own if nil
	Stdin io.Reader   // /dev/null if nil
	// Stdout and Stderr, if set, also see the output, as it happens.
	Stdout, Stderr io.Writer
	// MergeStderr sends both streams down stdout, in the order they were written.
	MergeStderr bool
	// User, if set, is who the program runs as. Only root may set it.
	User *syscall.Credential
	// Started, if set, is told the program's process id.
	Started func(pid int)
}

// Output is what a program that ran left behind.
type Output struct {
	Stdout, Stderr string
	// ExitCode is minus the signal's number if one ended the program.
	ExitCode int
}

// Run runs c in a session of its own. An exit code other than 0 is not an
// error. If ctx ends first, the error is its cause, or ErrSurvivors.
func Run(ctx context.Context, c Command) (Output, error) {
	cmd, err := c.prepare()
	if err != nil {
		return Output{}, err
	}
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	stdout, stderr := &capture{live: c.Stdout}, &capture{live: c.Stderr}
	defer stdout.close()
	defer stderr.close()
	if err := errors.Join(stdout.open(), stderr.open()); err != nil {
		return Output{}, err
	}
	cmd.Stdout, cmd.Stderr = stdout.writeEnd, stderr.writeEnd
	if c.MergeStderr {
		cmd.Stderr = cmd.Stdout
	}
	if err := Start(cmd); err != nil {
		return Output{}, textfile.ExplainFailure(cmd.Path, err)
	}
	if c.Started != nil {
		c.Started(cmd.Process.Pid)
	}
	if watch, isWatched := ctx.Value(watcherKey{}).(Watcher); isWatched {
		defer watch(cmd.Process.Pid)()
	}
	var reading sync.WaitGroup
	reading.Go(func() { stdout.read(stop) })
	reading.Go(func() { stderr.read(stop) })

	err = await(ctx, cmd)
	deadline := time.Now().Add(lingerTime)
	err = errors.Join(err, stdout.pipe.SetReadDeadline(deadline), stderr.pipe.SetReadDeadline(deadline))
	reading.Wait()
	output := Output{Stdout: stdout.kept.String(), Stderr: stderr.kept.String(), ExitCode: -1}
	if err == nil && errors.Is(context.Cause(ctx), ErrTooMuchOutput) {
		err = ErrTooMuchOutput
	}
	if errors.Is(err, ErrTooMuchOutput) {
		output.Stdout, output.Stderr = sample(output.Stdout), sample(output.Stderr)
	}
	if err == nil {
		output.ExitCode = exitCode(cmd.ProcessState)
	}
	return output, err
}

// sample is enough of a flood to tell what it was. All of it would take gigabytes to report.
func sample(flood string) string { return strings.Clone(flood[:min(len(flood), 256)]) }

// Detach starts c in a session of its own, and leaves it running. Its output is discarded.
func Detach(c Command) (pid int, err error) {
	cmd, err := c.prepare()
	if err != nil {
		return 0, err
	}
	if err := Start(cmd); err != nil {
		return 0, textfile.ExplainFailure(cmd.Path, err)
	}
	go func() { _ = cmd.Wait() }() // or it would stay a zombie
	return cmd.Process.Pid, nil
}

func (c Command) prepare() (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("no command given")
	}
	if c.Env == nil {
		c.Env = Inherit(nil)
	}
	if c.Path == "" {
		var err error
		c.Path, err = c.Env.LookPath(c.Argv[0])
		if err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{
		Path: c.Path, Args: c.Argv, Dir: c.Dir, Env: c.Env, Stdin: c.Stdin,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: c.User},
		WaitDelay:   lingerTime, // for a daemon that holds stdin
	}, nil
}

func await(ctx context.Context, cmd *exec.Cmd) error {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has all that matters
		close(exited)
	}()
	select {
	case <-exited:
		return nil
	case <-ctx.Done():
	}
	if !EndTree(cmd.Process.Pid) {
		return ErrSurvivors
	}
	<-exited
	return context.Cause(ctx)
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// capture collects one of a program's streams.
type capture struct {
	pipe, writeEnd *os.File
	live           io.Writer
	kept           strings.Builder
}

func (c *capture) open() (err error) {
	c.pipe, c.writeEnd, err = os.Pipe()
	return err
}

func (c *capture) close() {
	c.pipe.Close()
	c.writeEnd.Close()
}

func (c *capture) read(stop context.CancelCauseFunc) {
	c.writeEnd.Close()
	err := c.readUntilError(16 << 10)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// A slow viewer may have used up the time before the end of
		// the program's own output was read.
		_ = c.pipe.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
		err = c.readOnce(make([]byte, pipeCapacity))
	}
	if errors.Is(err, ErrTooMuchOutput) {
		stop(err)
	}
}

func (c *capture) readUntilError(bufferSize int) error {
	buffer := make([]byte, bufferSize)
	for {
		if err := c.readOnce(buffer); err != nil {
			return err
		}
	}
}

func (c *capture) readOnce(buffer []byte) error {
	n, err := c.pipe.Read(buffer)
	if c.kept.Len()+n > MaxOutput {
		return ErrTooMuchOutput
	}
	c.kept.Write(buffer[:n])
	if n > 0 && c.live != nil {
		_, _ = c.live.Write(buffer[:n]) // a viewer that has gone is no reason to fail the program
	}
	return err
}
