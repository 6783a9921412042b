package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/printable"
)

// maxAnswer bounds a line read in answer to a question.
const maxAnswer = 64 << 10

// Prompter is a transport.Prompter.
type Prompter struct {
	app *App
	in  io.Reader
	out io.Writer
	// turn holds a token while a question is being asked.
	turn chan struct{}
	// reading is the read in progress. It cannot be interrupted on every system,
	// so one that outlives its question serves the next.
	reading chan answer
}

type answer struct {
	text string
	err  error
}

// NewPrompter returns a Prompter that asks on out and reads from in.
func (a *App) NewPrompter(in io.Reader, out io.Writer) *Prompter {
	return &Prompter{app: a, in: in, out: out, turn: make(chan struct{}, 1)}
}

func (a *App) openTerminal() *Prompter {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return a.NewPrompter(tty, tty)
}

// Ask puts a question that the command line called for, to standard input if
// there is no terminal.
func (a *App) Ask(ctx context.Context, question string, secret bool) (string, error) {
	p := a.Terminal()
	if p == nil {
		p = a.NewPrompter(a.Stdio.In, a.Stdio.Err)
	}
	return p.Ask(ctx, question, secret)
}

// Ask implements transport.Prompter.
func (p *Prompter) Ask(ctx context.Context, question string, secret bool) (string, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	defer p.app.Console.Hold()()
	if secret {
		defer p.app.AtExit(hideInput(p.in))()
	}
	fmt.Fprint(p.out, printable.Text(question))
	if p.reading == nil {
		p.reading = make(chan answer, 1)
		go func(reading chan<- answer) { reading <- readLine(p.in) }(p.reading)
	}
	var got answer
	select {
	case got = <-p.reading:
		p.reading = nil
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if secret || got.err != nil {
		fmt.Fprintln(p.out)
	}
	if errors.Is(got.err, io.EOF) {
		return "", fmt.Errorf("no answer to %q: %w", strings.TrimSpace(question), got.err)
	}
	return got.text, got.err
}

// readLine reads a byte at a time, to leave what follows for the next reader.
func readLine(in io.Reader) answer {
	var line []byte
	for next := make([]byte, 1); len(line) <= maxAnswer; line = append(line, next[0]) {
		_, err := io.ReadFull(in, next)
		if err != nil && len(line) == 0 {
			return answer{err: err}
		}
		if err != nil || next[0] == '\n' {
			return answer{text: strings.TrimSuffix(string(line), "\r")}
		}
	}
	return answer{err: fmt.Errorf("the answer is longer than %d KiB", maxAnswer>>10)}
}

// hideInput turns echo off if in is a terminal. Ctrl-C keeps its meaning.
func hideInput(in io.Reader) (restore func()) {
	fd := descriptor(in)
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return func() {}
	}
	quiet := *before
	quiet.Lflag &^= unix.ECHO
	// These fail only once the terminal has gone, and then so does the read.
	_ = unix.IoctlSetTermios(fd, setTermios, &quiet)
	return func() { _ = unix.IoctlSetTermios(fd, setTermios, before) }
}

// Input takes a line of standard input, and asks for it if that is a terminal.
func (a *App) Input(ctx context.Context, question string, secret bool) (string, error) {
	asked := a.Stdio.Err
	if !IsTerminal(a.Stdio.In) {
		asked = io.Discard
	}
	return a.NewPrompter(a.Stdio.In, asked).Ask(ctx, question, secret)
}
