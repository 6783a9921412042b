//go:build lab

package ssh

import (
	"fmt"
	"strings"
	"testing"
)

// plain leaves all but the hosts' names to the given ssh_config.
func (f fleet) plain(config string) fleet {
	f.Lab = new(*f.Lab)
	f.Inventory = strings.Join(f.Hosts, ",") + ","
	f.write(".ssh/config", config+"\nHost *\nInclude "+f.SSHConfig+"\n")
	return f
}

func (f fleet) allAnswer() {
	f.t.Helper()
	results := f.start("run", "all", "-a", "hostname").finish(0)
	f.equal("results", len(results), len(f.Hosts))
	for _, r := range results {
		f.equal("host name", r.text("stdout"), r.Host)
	}
}

func TestRoutes(t *testing.T) {
	f := up(t, 3)
	f.sub("ssh_config", func(f fleet) {
		f = f.plain("Host host? !host2\n  User ops # who else\n  SetEnv LC_PAPER=\"a b\"\n").with("--ssh", "builtin")
		f.allAnswer()
		f.prints("shell", "echo $(id -un) $LC_PAPER", "ops a b")
		f.with("-u", "root").is("root")
		f.plain("Match originalhost host1 exec true\nUser ops").is("ops")
	})
	f.sub("one connection to the bastion", func(f fleet) {
		bastion := f.relay("host3")
		config := fmt.Sprintf("Host gate\nHostName 127.0.0.1\nPort %d\nHostKeyAlias %s\nUser ops\nIdentityFile %s\nUserKnownHostsFile %s\n",
			bastion.Port, f.alias("host3"), f.Key, f.KnownHosts)
		f.plain(config + "Host host*\nProxyJump gate").allAnswer()
		f.equal("connections", bastion.Connections(), 1)
		f.plain(config).set("ssh_common_args", "-o ProxyJump=gate,root@host2").allAnswer()
		f.equal("connections", bastion.Connections(), 2)

		bastion.Stall()
		f.plain(config).set("ssh_common_args", "-J gate").with("-T", "1").isUnreachable("bastion gate: 127.0.0.1")
	})
	f.sub("the system's ssh when it is needed", func(f fleet) {
		proxy := fmt.Sprintf(`-o ProxyCommand="ssh -F %s -W %%h:%%p -q host3"`, f.SSHConfig)
		f.set("ssh_extra_args", proxy).allAnswer()
		f.set("ssh_extra_args", proxy).with("--ssh", "builtin").isUnreachable("proxycommand, which needs the system's ssh")
		wrapper := f.write("wrapper", "#!/bin/sh\nexec ssh -l root \"$@\"\n")
		f.set("ssh_executable", wrapper).is("root")
	})
	f.sub("doctor", testDoctor)
	f.sub("many names for one server", func(f fleet) {
		f = f.plain("Host many*\nHostName " + f.Address("host1") + "\nPort " + fmt.Sprint(f.Port) + "\nUser deploy\nIdentityFile " + f.Key + "\nUserKnownHostsFile " + f.KnownHosts)
		f.Inventory = f.write("many.ini", "many[1:40]\n") // four times sshd's MaxStartups
		f.equal("results", len(f.start("run", "all", "-m", "ping").finish(0)), 40)
	})
}

func TestSilence(t *testing.T) {
	f := up(t, 2)
	behindRelay := func(f fleet, port int) fleet {
		return f.set("host", "127.0.0.1").set("port", port).
			set("ssh_extra_args", "-o ServerAliveInterval=1 -o ServerAliveCountMax=2 -o HostKeyAlias="+f.alias("host1"))
	}
	f.withEachClient(func(f fleet, _ string) {
		relay := f.relay("host1")
		f = behindRelay(f, relay.Port)
		j := f.start("run", "host1", "--stream", "-m", "shell", "-a", "echo started; sleep 3; echo idle but alive; sleep 601")
		j.next("output")
		j.next("output")
		relay.Stall()
		f.ended(j.finish(4)[0], "unknown", "may have run")
		f.eventually("! pgrep -x sleep")
		f.with("-T", "1").isUnreachable("timed out")

		behindRelay(f, closedPort(f.t)).isUnreachable("onnection refused")
	})
	f.sub("a stuck host holds up no other", func(f fleet) {
		f.sh("echo 'sleep 602' >~deploy/.bashrc")
		j := f.start("run", "all", "-T", "60", "-m", "ping")
		f.equal("the first to answer", j.next("result").Host, "host2")
		f.ended(j.interrupt()[0], "unreachable", "")
		f.with("-T", "1").isUnreachable("timed out waiting for the host's shell")
	})
}
