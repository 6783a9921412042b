//go:build lab

package signin

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"example.com/drover/test/lab"
)

// accounts sets up the service quick, which is login without its pause after a wrong password.
const accounts = `
useradd --system --groups shadow drover
groupadd deployers && usermod -aG deployers ops
hash=$(getent shadow ops | cut -d: -f2)
for user in expired stale locked; do useradd -p "$hash" $user; done
chage -E 1 expired; chage -d 0 stale; usermod -L locked
useradd -p '' open
cd /etc/pam.d
{ sed 's/pam_unix.so/& nodelay/' common-auth; echo @include common-account; } >quick
{ echo auth required pam_succeed_if.so user notingroup deployers; cat quick; } >picky
echo auth required pam_absent.so >broken
`

func install(t *testing.T, l *lab.Lab, from, name string) {
	program, err := os.Open(from)
	must(t, err)
	defer program.Close()
	cmd := l.Command("host1", "install", "-D", "/dev/stdin", "/opt/drover/"+name)
	cmd.Stdin = program
	lab.MustRun(t, cmd)
}

func TestPAM(t *testing.T) {
	t.Parallel()
	helper := filepath.Join(t.TempDir(), "drover-pam")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", helper, "./cmd/drover-pam")
	build.Dir, build.Env = lab.Repository(t), append(os.Environ(), "CGO_ENABLED=0")
	lab.MustRun(t, build)
	self, err := os.Executable()
	must(t, err)
	l := lab.Up(t, lab.Options{})
	install(t, l, helper, "drover-pam")
	install(t, l, self, gateName)
	l.Sh(t, "host1", accounts)

	const quick, right, groups = "auth.pam.service: quick", lab.OpsPassword, "[ops|deployers]"
	var tries sync.WaitGroup // together, so that PAM's pauses overlap
	for server, cases := range map[string][]try{
		"drover": {
			{"", "ops", right, groups, ""},
			{"", "ops", "wrong", denied, ""},
			{quick, "ops", right, groups, ""},
			{quick, "ops", right + "\n", denied, ""},
			{quick, "OPS", right, denied, ""},
			{quick, "unknown", right, denied, ""},
			{quick, "expired", right, denied, ""},
			{quick, "stale", right, denied, ""},
			{quick, "locked", right, denied, ""},
			{quick, "open", "anything", denied, ""},
			{"auth.pam.service: picky", "ops", right, denied, ""},
			{"auth.pam.service: broken", "ops", right, outOfOrder, "the PAM service broken failed"},
			{"auth.pam.service: mistyped", "ops", right, outOfOrder, "there is no /etc/pam.d/mistyped"},
		},
		"root":   {{"", "ops", right, groups, ""}, {quick, "expired", right, denied, ""}},
		"deploy": {{quick, "ops", right, denied, "add its user to the group shadow"}},
	} {
		for _, c := range cases {
			tries.Go(func() {
				result := lab.Run(t, l.Command("host1", "setpriv", "--reuid", server, "--regid", server, "--init-groups", "--no-new-privs",
					"/opt/drover/"+gateName, "external_auth: {pam: {}}\n"+c.settings, c.user, c.password))
				c.judge(t, result.Stdout, result.Stderr)
			})
		}
	}
	tries.Wait()

	for change, holds := range map[string]string{
		"true": "true", "echo ann:another | chpasswd": "false", "usermod -L ann": "false", "chage -E 1 ann": "false",
		"gpasswd -d ann deployers": "false", "userdel ann": "false",
	} {
		l.Sh(t, "host1", `userdel ann 2>/dev/null || true; useradd -G deployers -p "$(getent shadow ops | cut -d: -f2)" ann`)
		got := lab.Run(t, l.Command("host1", "/opt/drover/"+gateName, "external_auth: {pam: {}}\n"+quick, "ann", right, "sh", "-c", change))
		if got.Stdout != holds {
			t.Errorf("after %q, whether the login holds is %s: %s", change, got.Stdout, got.Stderr)
		}
	}
}
