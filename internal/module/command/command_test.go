package command_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

func TestResults(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"present.txt", ".hidden"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const raw = module.RawParams
	for name, c := range map[string]struct {
		module     string
		check      bool
		args, want []any
	}{
		"expansion": {module: "command", args: []any{raw, `echo $HOME ~/x ${NOPE} "a  b" a~`},
			want: []any{"stdout", "/h /h/x ${NOPE} a  b a~", "cmd", []string{"echo", "$HOME", "~/x", "${NOPE}", "a  b", "a~"}, "changed", true, "msg", ""}},
		"no expansion":    {module: "command", args: []any{"argv", []any{"echo", "$HOME", 1}, "expand_argument_vars", "no"}, want: []any{"stdout", "$HOME 1"}},
		"exit code":       {module: "command", args: []any{raw, "false"}, want: []any{"failed", true, "rc", 1, "changed", true, "msg", "non-zero return code"}},
		"no program":      {module: "command", args: []any{raw, "nosuch x"}, want: []any{"failed", true, "rc", 2, "changed", false, "cmd", "nosuch x"}},
		"no folder":       {module: "command", args: []any{raw, "ls", "chdir", dir + "/nope"}, want: []any{"failed", true, "rc", nil}},
		"two commands":    {module: "command", args: []any{"cmd", "ls", "argv", "ls"}, want: []any{"failed", true, "msg", "parameters are mutually exclusive: _raw_params|cmd|argv"}},
		"creates":         {module: "command", args: []any{raw, "false", "chdir", dir, "creates", "pres*"}, want: []any{"changed", false, "rc", 0, "stdout", "skipped, since pres* exists"}},
		"hidden file":     {module: "command", args: []any{raw, "true", "creates", dir + "/*hidden"}, want: []any{"changed", true}},
		"removes":         {module: "command", args: []any{raw, "false", "removes", dir + "/nope"}, want: []any{"changed", false}},
		"check":           {module: "command", check: true, args: []any{raw, "false"}, want: []any{"skipped", true, "changed", false}},
		"check+creates":   {module: "command", check: true, args: []any{raw, "false", "creates", dir + "/nope"}, want: []any{"changed", true, "rc", 0}},
		"signal":          {module: "shell", args: []any{raw, "echo $0; kill -9 $$"}, want: []any{"failed", true, "rc", -9, "stdout", "/bin/sh"}},
		"stdin":           {module: "shell", args: []any{"cmd", "cat; echo", "stdin", "hi", "strip_empty_ends", false}, want: []any{"stdout", "hi\n\n"}},
		"comment":         {module: "shell", args: []any{raw, "# don't worry\necho ok\n"}, want: []any{"stdout", "ok"}},
		"cmd.run":         {module: "cmd.run", args: []any{"cmd", "v=hi; echo $v; echo there >&2"}, want: []any{"return", "hi\nthere", "retcode", 0}},
		"cmd.retcode":     {module: "cmd.retcode", args: []any{"cmd", "exit 3"}, want: []any{"failed", true, "return", 3}},
		"cmd.run env":     {module: "cmd.run", args: []any{"cmd", "echo $A", "env", "A=a"}, want: []any{"return", "a"}},
		"cmd.run timeout": {module: "cmd.run", args: []any{"cmd", "sleep 60", "timeout", 0.05}, want: []any{"failed", true, "return", "sleep 60 : Timed out after 0.05 seconds"}},
	} {
		t.Run(name, func(t *testing.T) {
			call := &module.Call{Check: c.check, Env: process.Inherit(map[string]string{"HOME": "/h"})}
			moduletest.Expect(t, moduletest.RunCall(t, command.Modules(), c.module, call, c.args...), c.want...)
		})
	}
}

func TestDaemonOutlivesItsCall(t *testing.T) {
	// It keeps stdout open, as careless daemons do.
	result := moduletest.Run(t, command.Modules(), "shell", "cmd", "sleep 60 & echo $!")
	pid, err := strconv.Atoi(result.Text("stdout"))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not outlive the call: %v", err)
	}
}
