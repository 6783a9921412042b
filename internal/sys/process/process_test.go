package process

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func shell(script string) Command { return Command{Argv: []string{"sh", "-c", script}} }

// viewer calls a function with each piece of output.
type viewer func(string)

func (v viewer) Write(data []byte) (int, error) {
	v(string(data))
	return len(data), nil
}

func TestRun(t *testing.T) {
	with := func(c Command, change func(*Command)) Command {
		change(&c)
		return c
	}
	for name, c := range map[string]struct {
		command Command
		want    Output
	}{
		"both streams and the code": {shell(`printf 'a\377'; printf b >&2; exit 3`), Output{"a\xff", "b", 3}},
		"a signal":                  {shell("kill -9 $$"), Output{ExitCode: -9}},
		"no input":                  {shell("cat"), Output{}},
		"input":                     {with(shell("cat"), func(c *Command) { c.Stdin = strings.NewReader("in") }), Output{Stdout: "in"}},
		"merged in order":           {with(shell("echo 1; echo 2 >&2; echo 3"), func(c *Command) { c.MergeStderr = true }), Output{Stdout: "1\n2\n3\n"}},
		"folder and environment": {
			with(shell("echo $A $(pwd)"), func(c *Command) { c.Dir, c.Env = "/", Inherit(map[string]string{"A": "old"}).With("A=new") }),
			Output{Stdout: "new /\n"},
		},
	} {
		if got, err := Run(t.Context(), c.command); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestLookPathUsesTheCallsOwnPath(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	if err := errors.Join(os.WriteFile(first+"/tool", nil, 0o600), os.WriteFile(second+"/tool", nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	env := Environment{"PATH=" + first}
	if _, err := Run(t.Context(), Command{Argv: []string{"tool"}, Env: env}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that is not executable gives %v", err)
	}
	if path, err := env.LookPath("tool", second); path != second+"/tool" {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestNothingStartsAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	mark := filepath.Join(t.TempDir(), "mark")
	_, err := Run(ctx, Command{Argv: []string{"touch", mark}})
	if _, statErr := os.Stat(mark); !errors.Is(err, context.Canceled) || statErr == nil {
		t.Errorf("got %v, and %v for the mark", err, statErr)
	}
}

func TestCancellationEndsAChildThatIgnoresSignals(t *testing.T) {
	t.Parallel()
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	// The child's end of this pipe closes only when it has gone.
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	life, err := syscall.Open(fifo, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(life)
	c := shell(`(trap "" TERM HUP; exec 3>` + fifo + `; echo started; exec sleep 60) & wait`)
	c.Stdout = viewer(func(string) { cancel(cause) })
	if output, err := Run(ctx, c); !errors.Is(err, cause) || output.Stdout != "started\n" {
		t.Errorf("got %+v, %v", output, err)
	}
	if _, err := syscall.Read(life, make([]byte, 1)); err != nil {
		t.Errorf("the child still holds its pipe: %v", err)
	}
}

func TestDaemonThatHoldsTheOutputIsLeftRunning(t *testing.T) {
	t.Parallel()
	output, err := Run(t.Context(), shell("sleep 60 & echo $!"))
	pid, pidErr := strconv.Atoi(strings.TrimSpace(output.Stdout))
	if err != nil || pidErr != nil {
		t.Fatalf("got %+v, %v", output, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon has gone: %v", err)
	}
}

func TestTailKeepsTheEndOnOneLine(t *testing.T) {
	var tail Tail
	for _, text := range []string{"first", strings.Repeat(" ", tailSize), "last\r\n", " words\n"} {
		_, _ = tail.Write([]byte(text))
	}
	if got := tail.String(); got != "last words" {
		t.Errorf("got %q", got)
	}
}
