package command_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

func TestSaltFunctions(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	agent := &moduletest.Agent{Files: map[string]string{"dev:x.sh": "#!/bin/sh\nexit $#\n", ":plain": "exit 4\n"}}
	call := module.Call{Agent: agent, Env: process.Inherit(map[string]string{"HOME": "/", "SHELL": "/usr/sbin/nologin", "OWN": "1"})}
	moduletest.Steps(t, command.Modules(), call, []moduletest.Step{
		{"cmd.run|pwd; echo $X; cat|cwd=/|env={X: y}|stdin=in", `changed '/\ny\nin'`},
		{"cmd.run|pwd; echo $0 $LC_TIME", `changed '/\n/bin/sh C'`},
		{"cmd.run|pwd|relative", `failed: not absolute or does not exist`},
		{`cmd.run|printf "  a\377b  \n\n"`, "changed '  a\uFFFDb'"},
		{"cmd.run|echo a|rstrip=False", `changed 'a\n'`},
		{`cmd.run|cat|stdin=a\nb`, `changed 'a\nb'`},
		{`cmd.run|cat|stdin=a\nb|stdin_raw_newlines=True`, `changed 'a\\nb'`},
		{"cmd.run|echo '$A  b'; c|python_shell=False", `changed '$A  b; c'`},
		{"cmd.run|no-such-program|python_shell=False", `failed: Unable to run command`},
		{"cmd.run|echo $A$B|env=[{A: 1}, {B: 2}]", `changed '12'`},
		{"cmd.run|echo $INHERITED-$OWN|clean_env=True", `changed '-1'`},
		{"cmd.run|echo $PATH|prepend_path=/x|env={PATH: /y}", `changed '/x:/y'`},
		{"cmd.run|umask|umask=027", `changed '0027'`},
		{"cmd.run|umask|umask=8", `failed: Invalid umask`},
		{"cmd.run|echo a|hide_output=True", `changed ''`},
		{"cmd.run|true|runas=no-such-user", `failed: is not available`},
		{"cmd.run|true|group=no-such-group", `failed: is not available`},
		{"cmd.run|true|timeout=-1", `failed: timeout must be`},
		{"cmd.run|sleep 60|timeout=0.05|ignore_retcode=True", `failed: sleep 60 : Timed out after 0.05 seconds`},
		{"cmd.run_stdout|echo a; echo b >&2", `changed 'a'`},
		{"cmd.run_stderr|echo a; echo b >&2", `changed 'b'`},
		{"cmd.shell|exit 3", `failed: non-zero return code`},
		{"cmd.retcode|exit 3|success_retcodes=[3]", `changed 0`},
		{"cmd.retcode|exit 3|ignore_retcode=True", `changed 3`},
		{"cmd.script_retcode|salt://x.sh|a 'b c' ;|saltenv=dev|ignore_retcode=True", `changed 3`},
		{"cmd.script_retcode|salt://plain|ignore_retcode=True", `changed 4`},
		{"cmd.script|salt://nosuch", `failed: salt://nosuch not found in saltenv`},
		{"cmd.exec_code|sh|echo $2|args=[a, b c]", `changed 'b c'`},
		{"cmd.which|/bin/sh", `'/bin/sh'`},
		{"cmd.which|/no/such", `None`},
		{"cmd.which_bin|[no-such-program, /bin/sh]", `'/bin/sh'`},
		{"cmd.has_exec|sh", `True`},
	})
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("scripts were left behind: %v", left)
	}
	call.Check = true
	moduletest.Steps(t, command.Modules(), call, []moduletest.Step{{"cmd.run|false", `skipped`}, {"cmd.script|salt://plain", `skipped`}, {"cmd.has_exec|sh", `True`}})
}

func TestRunAllNamesItsProcess(t *testing.T) {
	all := moduletest.Function(t, command.Modules(), &module.Call{}, "cmd.run_all", "echo $$; echo b >&2; exit 3").Dict("return")
	moduletest.Expect(t, all, "stdout", value.Str(all.Get("pid")), "stderr", "b", "retcode", 3)
}

func TestRunInBackground(t *testing.T) {
	pid, _ := moduletest.Function(t, command.Modules(), &module.Call{}, "cmd.run_bg", "exec sleep 60").Dict("return").Get("pid").(int64)
	if pid <= 0 || syscall.Kill(int(pid), syscall.SIGKILL) != nil {
		t.Errorf("process %d was not left running", pid)
	}
}

func TestRunAsAnotherUser(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	other := "root"
	if os.Geteuid() == 0 {
		other = "daemon"
	}
	result := moduletest.Function(t, command.Modules(), &module.Call{}, "cmd.exec_code", "sh", `echo "$(id -un) $USER $INHERITED."`, "runas="+other)
	if os.Geteuid() == 0 {
		moduletest.Expect(t, result, "return", "daemon daemon .")
	} else if !strings.Contains(result.Text("msg"), "only root") {
		t.Errorf("got %s", value.Repr(result))
	}
}
