package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/drover/internal/agent"
)

var (
	update     = flag.Bool("update", false, "rewrite the expected output in the scripts, and the reference pages")
	ansibleDir = flag.String("ansible", "", "run TestAliases against the real programs in this folder, to show that it describes them")
)

func TestMain(m *testing.M) {
	agent.RunIfHelper()
	testscript.Main(m, map[string]func(){
		"drover": main, "ansible": main, "ansible-inventory": main, "ansible-playbook": main, "ansible-vault": main, "salt-call": main,
		"salt": main, "salt-key": main, "salt-run": main,
		"drover-agent": func() { os.Exit(agent.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

func TestCommands(t *testing.T) { runScripts(t, "testdata", "") }

func TestAliases(t *testing.T) { runScripts(t, filepath.Join("testdata", "alias"), *ansibleDir) }

// isolation keeps this machine's configuration out of a test.
func isolation(home string) []string {
	inventory := filepath.Join(home, "hosts")
	if _, err := os.Stat(inventory); err != nil {
		inventory = os.DevNull
	}
	return []string{
		"HOME=" + home, "DROVER_AGENT_DIR=" + filepath.Join(home, ".agent"), "ANSIBLE_INVENTORY=" + inventory,
		"GORACE=atexit_sleep_ms=0", // or each command would wait a second
	}
}

func runScripts(t *testing.T, dir, firstInPath string) {
	testscript.Run(t, testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "scrub": scrub, "await": await, "keep": keep, "resave": resave},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, isolation(env.WorkDir)...)
			if firstInPath != "" {
				env.Setenv("PATH", firstInPath+":"+env.Getenv("PATH"))
				env.Setenv("LANG", "C.UTF-8")
			}
			return os.WriteFile(filepath.Join(env.WorkDir, ".ansible.cfg"), nil, 0o600)
		},
	})
}

// exits CODE PROGRAM [ARG]... runs a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// await PATTERN PROGRAM [ARG]... runs a program until its output matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")) {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("no match for %q within a minute", args[0])
		}
	}
}

// keep NAME PATTERN sets a variable to the first group that matches in the last output.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no match for %q", args[1])
	}
	ts.Setenv(args[0], found[1])
}

var durations = regexp.MustCompile(`( in |seconds"?: ?|time=")[0-9.]+`)

// scrub [FILE] gives the last output, or a file, without what differs from run to run.
func scrub(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(append(args, "stdout")[0]), ts.Getenv("WORK"), "WORK")
	fmt.Fprint(ts.Stdout(), durations.ReplaceAllString(text, "${1}0"))
}
