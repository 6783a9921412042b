//go:build linux

// Package limits feeds drover input past the limits in docs/reference/limits.md, with
// little memory, and wants a refusal that names the limit.
package limits

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var drover string

// TestMain builds without the race detector, whose shadow memory would drown what is measured.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == gaugeMode {
		gauge(os.Args[2], os.Args[3:])
	}
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these tests fill gigabytes of memory")
		return
	}
	dir, err := os.MkdirTemp("", "limits")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	drover = filepath.Join(dir, "drover")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", drover, "example.com/drover/cmd/drover")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, output))
	}
	m.Run()
}

const (
	// defaultCap is in MiB.
	defaultCap = 256
	hangGuard  = 2 * time.Minute
)

type files map[string]string

// attempt is one run of drover in a folder of its own.
type attempt struct {
	args  []string
	files files
	holes map[string]int64 // files of this many zeros, which take no disk
	stdin io.Reader
	cap   int
}

// within raises the cap, for a limit that allows more than defaultCap holds.
func (a attempt) within(mebibytes int) attempt {
	a.cap = mebibytes
	return a
}

func (a attempt) lay(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	write := func(name, text string, size int64) {
		path := filepath.Join(dir, name)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Truncate(path, size)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// With these two, the machine's own settings and server are left alone.
	const local = "localhost ansible_connection=local"
	write("local", local, int64(len(local)))
	write("ansible.cfg", "", 0)
	for name, text := range a.files {
		write(name, text, int64(len(text)))
	}
	for name, size := range a.holes {
		write(name, "", size)
	}
	return dir
}

func (a attempt) limit() int { return max(a.cap, defaultCap) }

type outcome struct {
	output string
	code   int
	burst  bool // it passed the cap, or crashed
}

// running keeps the caps from adding up on a machine with many processors.
var running = make(chan struct{}, 2)

// command caps the data segment: unlike the address space, of which Go reserves
// much, it counts only memory that can be written.
func (a attempt) command(ctx context.Context, t *testing.T) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -d %d && exec "$@"`, a.limit()<<10)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh", drover}, a.args...)...)
	cmd.Dir, cmd.Stdin = a.lay(t), a.stdin
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "ANSIBLE_INVENTORY=local", "GOMAXPROCS=2"}
	return cmd
}

// run checks the peak as well, since Linux lets through the allocation that crosses the cap.
func (a attempt) run(t *testing.T) outcome {
	t.Helper()
	running <- struct{}{}
	defer func() { <-running }()
	ctx, cancel := context.WithTimeout(t.Context(), hangGuard)
	defer cancel()
	cmd := a.command(ctx, t)
	readPeak := gauged(t, cmd)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("it did not start, or did not end: %v", err)
	}
	state, peak := cmd.ProcessState, readPeak()
	t.Logf("%d MiB, %v of processor time", peak, state.UserTime()+state.SystemTime())
	output := strings.ReplaceAll(string(printed), cmd.Dir, "")
	return outcome{output, state.ExitCode(), peak > a.limit() || strings.Contains(output, "\ngoroutine ")}
}

type refusals map[string]struct {
	attempt
	want string
}

func (table refusals) check(t *testing.T) {
	t.Parallel()
	for name, row := range table {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := row.run(t); got.burst || got.code < 1 || !strings.Contains(got.output, row.want) || len(got.output) > 4000 {
				t.Errorf("want a short refusal with %q within %d MiB, got exit code %d and %d bytes:\n%.400s", row.want, row.limit(), got.code, len(got.output), got.output)
			}
		})
	}
}

func TestTheCapBites(t *testing.T) {
	allowed := template("{{ range(4) | map('center', 100 * 2 ** 20) | list | length }}")
	if got := allowed.run(t); !got.burst || got.code == 0 {
		t.Errorf("400 MiB fit under the cap: %.400s", got.output)
	}
	if got := template("{{ 'a' * 2 ** 24 }}").run(t); got.burst || got.code != 0 {
		t.Errorf("16 MiB do not fit under the cap: %.400s", got.output)
	}
}

// numbered repeats format, counting in place of <i> and <next>.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(format, "<i>", strconv.Itoa(i)), "<next>", strconv.Itoa(i+1)))
	}
	return text.String()
}

func nested(depth int, opening, middle, closing string) string {
	return strings.Repeat(opening, depth) + middle + strings.Repeat(closing, depth)
}
