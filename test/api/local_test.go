//go:build lab

package api

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"example.com/drover/internal/sys/passwd"
)

// It takes root to be another user at the socket.
func TestPublisherACLIsForTheUsersAtTheSocket(t *testing.T) {
	m := newTeam(t, "publisher_acl: {nobody: [{web1: [test.ping]}], 'nogroup%': [{web2: [test.ping]}]}")
	for _, dir := range []string{m.Dir, filepath.Dir(m.Dir)} {
		must(0, os.Chmod(dir, 0o755))(t)
	}
	as := func(name string, args ...string) string {
		user, cmd := passwd.UserByName(name), exec.Command("/proc/self/exe", args...)
		cmd.Args[0], cmd.Dir, cmd.Env = "drover", "/", []string{"DROVER_DIR=" + m.Dir, "HOME=/nonexistent"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}}
		out, _ := cmd.CombinedOutput() // the text says how it ended
		return string(out)
	}
	wantIn(t, as("nobody", "run", "*", "test.ping"), "2 hosts: 2 ok")
	wantIn(t, as("nobody", "run", "web1", "cmd.run", "id"), "nobody may not call cmd.run on web1")
	wantIn(t, as("nobody", "keys", "token"), "may not make a token")
	wantIn(t, as("daemon", "jobs"), "daemon may not use this server")
	wantIn(t, as("nobody", "jobs"), "nobody")
}
