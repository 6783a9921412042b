package git

import (
	"strings"
	"testing"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
	"example.com/drover/internal/sys/process"
)

func newHost(t *testing.T, git string) *hosttest.Host {
	h := hosttest.New(t, func(string) []*module.Module { return Modules() })
	h.Program("git", git)
	return h
}

func TestNoValueBecomesAnOption(t *testing.T) {
	h := newHost(t, "")
	for _, name := range []string{"repo", "version", "remote", "refspec"} {
		h.ExpectFailure(h.Run("git", "repo", "/origin", "dest", h.Root+"/app", name, "--quiet"), "begins with a dash")
		h.ExpectCommands("")
	}
}

func TestAFailureDoesNotShowThePassword(t *testing.T) {
	h := newHost(t, `echo "fatal: $*" >&2; exit 128`)
	result := h.Run("git", "repo", "https://ann:hunter22^@git.example/app", "dest", h.Root+"/app")
	h.ExpectFailure(result, "https://********@git.example/app")
	if strings.Contains(result.Text("msg"), "hunter22") {
		t.Errorf("the message is %q", result.Text("msg"))
	}
}

func TestSSHOptions(t *testing.T) {
	h := newHost(t, `echo "$GIT_SSH_COMMAND" >&2; exit 128`)
	h.ExpectFailure(h.Run("git", "repo", "git.example:app", "dest", h.Root+"/app", "key_file", "/keys/my key", "accept_newhostkey", true, "ssh_opts", "-p 22"),
		"ssh -p 22 -o StrictHostKeyChecking=accept-new -i '/keys/my key' -o IdentitiesOnly=yes -o BatchMode=yes")
}

func TestSSHOptionsFromTheEnvironment(t *testing.T) {
	h := newHost(t, `echo "$GIT_SSH_COMMAND" >&2; exit 128`)
	call := &module.Call{Env: process.Environment{"PATH=" + h.Root + "/bin", "ROOT=" + h.Root, "GIT_SSH_OPTS=-p 2222"}}
	h.ExpectFailure(moduletest.RunCall(t, Modules(), "git", call, "repo", "git.example:app", "dest", h.Root+"/app"), "ssh -p 2222")
}

func TestAnUpdateWithAnotherSignerIsNotCheckedOut(t *testing.T) {
	h := newHost(t, `case $1 in
		symbolic-ref) echo refs/heads/main ;;
		verify-commit) echo '[GNUPG:] VALIDSIG SUBKEY 2020-02-02 0 0 4 0 1 8 00 PRIMARY' >&2 ;;
	esac`)
	h.Write("app/.git/config", "")
	args := []any{"repo", "/origin", "dest", h.Root + "/app", "verify_commit", true, "gpg_allowlist"}
	h.ExpectFailure(h.Run("git", append(args, "OTHER")...), `does not include the public key "PRIMARY"`)
	h.ExpectCommands("git checkout")
	h.Run("git", append(args, "PRIMARY")...)
	h.ExpectCommands("git checkout", "git checkout --force --track -B main refs/remotes/origin/main --")
}
