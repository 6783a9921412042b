// Package engine supervises long-running programs, which read a daemon's events
// on their standard input and send their own on their standard output.
package engine

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

const (
	firstPause = time.Second
	// maxPause is also how long a run must last for the pauses to start again from the first.
	maxPause = time.Minute
	// maxLine has room for the largest event, however it is escaped.
	maxLine = 1 << 20
	// maxLogLine bounds what is logged of a line of standard error.
	maxLogLine = 4 << 10
	// linger is how long to wait for an engine's last lines after it exits. A process that it has left
	// behind could keep its pipes open for ever.
	linger = time.Second
)

// Bus is a daemon's events.
type Bus interface {
	// Subscribe starts collecting events. follow passes each one to send, until ctx ends or send
	// fails. Memory use is bounded however long send blocks.
	Subscribe(ctx context.Context) (follow func(send func(link.Event) error) error, err error)
	Publish(ctx context.Context, tag string, data *value.Dict) error
}

// Supervise keeps engines running until ctx ends, and returns once all their processes are gone.
func Supervise(ctx context.Context, engines []Engine, bus Bus, log *slog.Logger) {
	var running sync.WaitGroup
	for _, e := range engines {
		log := log.With("engine", e.Name)
		running.Go(func() { restarting(ctx, log, func() error { return e.run(ctx, bus, log) }) })
	}
	running.Wait()
}

func restarting(ctx context.Context, log *slog.Logger, run func() error) {
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, maxPause) {
		began := time.Now()
		err := run()
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= maxPause {
			pause = firstPause
		}
		log.Warn("an engine has ended, and will be started again", "reason", err, "after", pause)
		_ = delay.Sleep(ctx, pause)
	}
}

// run starts the engine's process once, waits for it to end, and returns the reason.
func (e *Engine) run(daemon context.Context, bus Bus, log *slog.Logger) error {
	var pumps sync.WaitGroup
	defer pumps.Wait()
	ctx, stop := context.WithCancelCause(daemon)
	defer stop(nil)
	follow, err := bus.Subscribe(ctx) // first, so that it misses no answer to its own events
	if err != nil {
		return err
	}
	cmd, pipes, err := e.start()
	if err != nil {
		return err
	}
	defer closeAll(pipes[:])
	stdin, stdout, stderr := pipes[0], pipes[1], pipes[2]

	pumps.Go(func() {
		// An engine that only sends may close its input.
		if err := follow(e.writer(stdin)); !errors.Is(err, syscall.EPIPE) {
			stop(err)
		}
	})
	var reading sync.WaitGroup
	reading.Go(func() {
		eachLine(stdout, maxLine, func(line []byte, whole bool) {
			if err := publish(daemon, bus, line, whole); err != nil && daemon.Err() == nil {
				log.Warn("a line from an engine is dropped", "reason", err)
			}
		})
	})
	reading.Go(func() {
		eachLine(stderr, maxLogLine, func(line []byte, _ bool) { log.Info("an engine says", "text", string(line)) })
	})

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has all that matters
		stop(errors.New(cmd.ProcessState.String()))
		close(exited)
	}()
	<-ctx.Done()
	if process.EndTree(cmd.Process.Pid) {
		<-exited
	} else {
		log.Error("an engine has processes that cannot be ended", "pid", cmd.Process.Pid)
	}
	giveUp := time.AfterFunc(linger, func() { closeAll(pipes[:]) })
	defer giveUp.Stop()
	reading.Wait()
	return context.Cause(ctx)
}

// start returns this side of the program's three standard streams.
func (e *Engine) start() (cmd *exec.Cmd, ours [3]*os.File, err error) {
	var theirs [3]*os.File
	defer closeAll(theirs[:])
	var failures [4]error
	theirs[0], ours[0], failures[0] = os.Pipe()
	ours[1], theirs[1], failures[1] = os.Pipe()
	ours[2], theirs[2], failures[2] = os.Pipe()
	env := process.Inherit(e.Env)
	cmd = &exec.Cmd{
		Args: e.Argv, Dir: e.Dir, Env: env, Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2], SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	cmd.Path, failures[3] = env.LookPath(e.Argv[0])
	err = errors.Join(failures[:]...)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(ours[:])
	}
	return cmd, ours, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (e *Engine) writer(stdin io.Writer) func(link.Event) error {
	lines := json.NewEncoder(stdin)
	return func(event link.Event) error {
		if !slices.ContainsFunc(e.Events, func(glob string) bool { return pyre.Fnmatch(glob, event.Tag) }) {
			return nil
		}
		return lines.Encode(event)
	}
}

// eachLine passes on the lines that are not blank. Of one past limit, it passes only the beginning.
func eachLine(r io.Reader, limit int, visit func(line []byte, whole bool)) {
	lines := bufio.NewReaderSize(r, limit)
	skipping := false // true within the rest of a line that was too long
	for {
		line, err := lines.ReadSlice('\n')
		cut := errors.Is(err, bufio.ErrBufferFull)
		line = bytes.TrimSpace(line)
		if len(line) > 0 && !skipping {
			visit(line, !cut)
		}
		skipping = cut
		if err != nil && !cut {
			return
		}
	}
}

func publish(ctx context.Context, bus Bus, line []byte, whole bool) error {
	if !whole {
		return fmt.Errorf("it is longer than %d MiB", maxLine>>20)
	}
	var event link.Event
	if err := json.Unmarshal(line, &event); err != nil {
		return fmt.Errorf(`it must be JSON such as {"tag": "myco/up", "data": {}}: %w`, err)
	}
	if event.Data == nil {
		event.Data = value.NewDict(0)
	}
	return bus.Publish(ctx, event.Tag, event.Data)
}
