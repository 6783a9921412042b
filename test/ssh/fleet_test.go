//go:build lab

// Package ssh drives the built drover against real OpenSSH servers, sudo, su
// and doas, on hosts that have no Python.
package ssh

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"example.com/drover/internal/transport/transporttest"
	"example.com/drover/test/lab"
)

const waitLimit = 90 * time.Second

// fleet is a lab as one operator sees it. Its methods return changed copies.
type fleet struct {
	*lab.Lab
	t    *testing.T
	home string
	args []string
	env  []string
	// typed holds prompts and their answers, in turn. Without any there is no terminal.
	typed []string
}

// up starts hosts for a test that runs beside the others.
func up(t *testing.T, hosts int) fleet {
	t.Parallel()
	return fleet{Lab: lab.Up(t, lab.Options{Hosts: hosts, NoPython: true}), t: t, home: t.TempDir()}
}

func (f fleet) sub(name string, test func(fleet)) {
	f.t.Run(name, func(t *testing.T) {
		f.t = t
		test(f)
	})
}

// withEachClient runs test with the built-in client and with the system's.
func (f fleet) withEachClient(test func(f fleet, client string)) {
	for _, client := range []string{"builtin", "system"} {
		f.with("--ssh", client).sub(client, func(f fleet) { test(f, client) })
	}
}

func (f fleet) with(args ...string) fleet {
	f.args = append(f.args[:len(f.args):len(f.args)], args...)
	return f
}

// set gives every host the variable ansible_NAME.
func (f fleet) set(name string, v any) fleet {
	return f.with("-e", string(must(json.Marshal(map[string]any{"ansible_" + name: v}))))
}

func (f fleet) setenv(entry string) fleet {
	f.env = append(f.env[:len(f.env):len(f.env)], entry)
	return f
}

func (f fleet) typing(promptsAndAnswers ...string) fleet {
	f.typed = promptsAndAnswers
	return f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// write makes a private, executable file in the operator's home.
func (f fleet) write(name, content string) string {
	path := filepath.Join(f.home, name)
	syscall.ForkLock.RLock() // or another test's child could hold it open, and make it "busy"
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		f.t.Fatal(err)
	}
	return path
}

// local runs a script in the operator's home.
func (f fleet) local(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.home, append(os.Environ(), f.env...)
	return lab.MustRun(f.t, cmd)
}

// sh runs a script as root in host1, without SSH.
func (f fleet) sh(script string) string {
	f.t.Helper()
	return f.Sh(f.t, "host1", script)
}

func (f fleet) relay(host string) *transporttest.Relay {
	return transporttest.NewRelay(f.t, fmt.Sprintf("%s:%d", f.Address(host), f.Port))
}

// alias names host's key in the lab's known_hosts, for reaching it at another address.
func (f fleet) alias(host string) string { return fmt.Sprintf("[%s]:%d", f.Address(host), f.Port) }

// record is a line of --output jsonl.
type record struct {
	Event, Host, Outcome, Code, Line string
	Result                           map[string]any
}

func (r record) text(field string) string {
	if r.Result[field] == nil {
		return ""
	}
	return strings.TrimSpace(strings.ReplaceAll(fmt.Sprint(r.Result[field]), "\r", ""))
}

// job is a drover that has been started.
type job struct {
	fleet
	cmd    *exec.Cmd
	events *json.Decoder
	stderr strings.Builder
}

func (f fleet) start(args ...string) *job {
	f.t.Helper()
	program := lab.Drover(f.t)
	ctx, cancel := context.WithTimeout(f.t.Context(), waitLimit)
	f.t.Cleanup(cancel)
	j := &job{fleet: f, cmd: exec.CommandContext(ctx, program, append(append(args, "-i", f.Inventory, "--output", "jsonl"), f.args...)...)}
	j.cmd.Dir, j.cmd.Env = f.home, append([]string{"HOME=" + f.home, "PATH=" + os.Getenv("PATH")}, f.env...)
	j.cmd.Stderr, j.cmd.SysProcAttr = &j.stderr, &syscall.SysProcAttr{Setsid: true}
	j.events = json.NewDecoder(must(j.cmd.StdoutPipe()))
	if f.typed != nil {
		keyboard, terminal, err := pty.Open()
		must(0, err)
		f.t.Cleanup(func() { terminal.Close(); keyboard.Close() })
		j.cmd.Stdin, j.cmd.SysProcAttr.Setctty = terminal, true
		go answer(keyboard, f.typed)
	}
	must(0, j.cmd.Start())
	return j
}

func answer(terminal io.ReadWriter, typed []string) {
	for screen, shown := bufio.NewReader(terminal), ""; len(typed) > 0; {
		c, err := screen.ReadByte()
		if err != nil {
			return
		}
		shown += string(c)
		if strings.Contains(shown, typed[0]) {
			fmt.Fprintln(terminal, typed[1])
			shown, typed = "", typed[2:]
		}
	}
}

// next waits for the next event of a kind.
func (j *job) next(event string) record {
	j.t.Helper()
	for {
		var r record
		if err := j.events.Decode(&r); err != nil {
			j.t.Fatalf("no %s event: %v, %v\n%s", event, err, j.cmd.Wait(), &j.stderr)
		}
		if r.Event == event {
			return r
		}
	}
}

// finish returns the results that are still to come, and checks the exit code.
func (j *job) finish(code int) (results []record) {
	j.t.Helper()
	for r := (record{}); j.events.Decode(&r) == nil; r = (record{}) {
		if r.Event == "result" {
			results = append(results, r)
		}
	}
	_ = j.cmd.Wait()
	if j.cmd.ProcessState.ExitCode() != code {
		j.t.Fatalf("%v: %v, want exit code %d\n%+v\n%s", j.cmd.Args, j.cmd.ProcessState, code, results, &j.stderr)
	}
	return results
}

// run runs a module on host1.
func (f fleet) run(code int, module, args string) record {
	f.t.Helper()
	results := f.start("run", "host1", "-m", module, "-a", args).finish(code)
	if len(results) != 1 {
		f.t.Fatalf("got the results %+v, want one", results)
	}
	return results[0]
}

func (f fleet) prints(module, args, want string) {
	f.t.Helper()
	f.equal(module+" "+args, f.run(0, module, args).text("stdout"), want)
}

func (f fleet) is(user string) {
	f.t.Helper()
	f.prints("command", "id -un", user)
}

func (f fleet) isUnreachable(why string) {
	f.t.Helper()
	f.ended(f.run(4, "ping", ""), "unreachable", why)
}

func (f fleet) ended(r record, outcome, why string) {
	f.t.Helper()
	if r.Outcome != outcome || !strings.Contains(r.text("msg"), why) {
		f.t.Errorf("got %+v, want %s because of %q", r, outcome, why)
	}
}

func (f fleet) equal(what string, got, want any) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// eventually waits until a script succeeds in host1.
func (f fleet) eventually(script string) {
	f.t.Helper()
	f.sh(fmt.Sprintf("for try in $(seq 300); do { %s; } && exit; sleep 0.1; done; ps -ef; exit 1", script))
}

// running counts host1's processes whose command line is exactly the given one.
func (f fleet) running(commandLine string) string {
	f.t.Helper()
	return f.sh("pgrep -cxf '" + commandLine + "' || true")
}
