//go:build lab

package ssh

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (f fleet) play(code int, tasks string) []record {
	f.t.Helper()
	return f.start("play", f.write("play.yml", "- hosts: host1\n  gather_facts: false\n  tasks:"+tasks)).finish(code)
}

// reloadSSHD adds to host1's configuration, and waits until the server has it.
func (f fleet) reloadSSHD(lines string) {
	f.t.Helper()
	f.sh(fmt.Sprintf("echo '%s' >>/etc/lab/sshd_config; echo 'VersionAddendum reloaded' >>/etc/lab/sshd_config; kill -HUP 1", lines))
	f.eventually(fmt.Sprintf("ssh-keyscan -t ed25519 -p %d %s 2>&1 | grep -q reloaded", f.Port, f.Address("host1")))
}

func TestSessionsShareALogin(t *testing.T) {
	f := up(t, 1)
	const lockOut = `
    - {command: mv /etc/lab/authorized_keys /etc/lab/away, become: true}
    - shell: echo export STEP=$$ >~/.bashrc
    - shell: test -n "$STEP"
    - {raw: echo, register: r, failed_when: 'r.stdout | length != 2'} # a terminal adds a carriage return`
	const letIn = "mv /etc/lab/away /etc/lab/authorized_keys"
	f.withEachClient(func(f fleet, _ string) {
		f = f.set("ssh_args", "-o ControlMaster=auto -o ControlPersist=60s")
		results := f.play(4, lockOut+"\n    - meta: reset_connection\n    - ping:")
		f.ended(results[len(results)-1], "unreachable", "Permission denied")
		f.equal("tasks before the reset", len(results) > 4, true)
		f.sh(letIn)
	})
	f = f.with("--ssh", "system")
	f.sub("unless that is turned off", func(f fleet) {
		f.ended(f.set("ssh_args", "-o ControlPath=none").play(4, lockOut)[2], "unreachable", "Permission denied")
		f.sh(letIn)
	})
	f.sub("and it ends with the run", func(f fleet) {
		temporary := f.t.TempDir()
		f = f.setenv("TMPDIR=" + temporary)
		f.is("deploy")
		f.equal("files left", len(must(filepath.Glob(temporary+"/.*"))), 0)
		j := f.start("run", "host1", "--stream", "-m", "shell", "-a", "echo started; sleep 600")
		j.next("output")
		must(0, j.cmd.Process.Kill())
		j.finish(-1)
		f.eventually("! pgrep -u deploy")
	})
	f.sub("the operator's own", func(f fleet) {
		socket := f.home + "/control"
		f = f.set("ssh_args", "-o ControlMaster=auto -o ControlPersist=30s -o ControlPath="+socket)
		f.play(0, `
    - {shell: echo $SSH_CLIENT, register: first}
    - {raw: echo $SSH_CLIENT, register: r, failed_when: r.stdout | trim != first.stdout}
    - meta: reset_connection
    - {shell: echo $SSH_CLIENT, register: r, failed_when: r.stdout == first.stdout}`)
		f.local("ssh -O exit -S " + socket + " host1")
	})
}

func TestManyHostsBehindOneBastion(t *testing.T) {
	f := up(t, 2)
	f.reloadSSHD("MaxStartups 10") // the default, without its element of chance
	const hosts = 30
	f = f.with("--ssh", "system", "-T", "60")
	config := f.write("config", "Host many*\nHostName "+f.Address("host2")+"\nProxyJump host1\n"+strings.Replace(read(f.SSHConfig), "Host host*", "Host *", 1))
	f.Lab = new(*f.Lab)
	f.Inventory = f.write("many.ini", fmt.Sprintf("many[1:%d]\n", hosts))
	for _, sharing := range []string{"", "-o ControlPath=none"} {
		f.equal("results", len(f.set("ssh_args", "-F "+config+" "+sharing).start("run", "all", "-m", "raw", "-a", "echo").finish(0)), hosts)
	}
}

func TestALoginThatFailsAtFirstIsTriedAgain(t *testing.T) {
	f := up(t, 1)
	// The proxy fails twice, as a bastion over its MaxStartups does.
	proxy := f.write("proxy", "#!/bin/sh\necho >>tries; [ $(wc -l <tries) -gt 2 ] && exec ssh -F "+f.SSHConfig+" -W $1 host1")
	for _, c := range [][2]string{{"ping", ""}, {"ping", "-o ControlPath=none"}, {"raw", "-o ControlPath=none"}} {
		f.write("tries", "")
		f.set("ssh_args", c[1]+" -o 'ProxyCommand "+proxy+" %h:%p'").run(0, c[0], map[string]string{"raw": "true"}[c[0]])
		f.equal("tries", read(f.home+"/tries"), "\n\n\n")
	}
}
