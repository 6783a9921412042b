//go:build lab

package ssh

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

func (f fleet) withKey(name string) fleet { return f.set("ssh_private_key_file", f.home+"/"+name) }

// withAgent starts an ssh-agent, which holds no key yet.
func (f fleet) withAgent() fleet {
	socket := f.t.TempDir() + "/agent"
	agent := exec.CommandContext(f.t.Context(), "ssh-agent", "-D", "-a", socket)
	output := must(agent.StdoutPipe())
	must(0, agent.Start())
	f.t.Cleanup(func() { _ = agent.Wait() })
	must(bufio.NewReader(output).ReadString('\n')) // it is listening by now
	return f.setenv("SSH_AUTH_SOCK=" + socket)
}

func TestLogin(t *testing.T) {
	f := up(t, 1)
	f.local(`for name in stranger authority certified; do ssh-keygen -q -t ed25519 -N '' -f $name; done
		ssh-keygen -q -t rsa -b 2048 -N '' -f rsa; ssh-keygen -q -t ecdsa -m PEM -N 'pass phrase' -f old
		ssh-keygen -q -s authority -I test -n deploy certified.pub
		cp rsa locked; ssh-keygen -q -a 1 -p -N 'pass phrase' -f locked`)
	f.sh(fmt.Sprintf("mkdir ~deploy/.ssh; echo '%s' >~deploy/.ssh/authorized_keys", f.local("cat rsa.pub old.pub; echo cert-authority $(cat authority.pub)")))

	f.local(`umask 077; sed 's/$/\r/' rsa | iconv -t UTF-16 >notepad`)
	f.with("--ssh", "builtin").withKey("notepad").is("deploy")

	f.withEachClient(func(f fleet, client string) {
		stranger := f.withKey("stranger")
		f.sub("keys", func(f fleet) {
			f.withKey("rsa").is("deploy")
			f.withKey("certified").is("deploy")
			f.withKey("certified").set("user", "ops").isUnreachable("Permission denied")
		})
		f.sub("a crypto policy", func(f fleet) {
			policy := func(option string) fleet { return f.withKey("rsa").set("ssh_extra_args", "-o "+option) }
			policy("PubkeyAcceptedKeyTypes=rsa-sha2-512").is("deploy")
			policy("PubkeyAcceptedAlgorithms=+ssh-rsa").is("deploy")
			policy("PubkeyAcceptedAlgorithms=-rsa*").isUnreachable("")
			policy("RequiredRSASize=3072").isUnreachable("Permission denied")
			policy("PubkeyAcceptedAlgorithms=ssh-ed25519").withKey("certified").isUnreachable("Permission denied")
		})
		f.sub("encrypted keys", func(f fleet) {
			f.withKey("locked").typing("assphrase for", "wrong", "assphrase for", "pass phrase").is("deploy")
			f.withKey("old").typing("assphrase for", "pass phrase").is("deploy")
			f.withKey("locked").isUnreachable("Failed to connect to the host via ssh: deploy@")
		})
		stranger.sub("agent", func(f fleet) {
			f = f.withAgent()
			f.isUnreachable("Permission denied")
			f.local("ssh-add -q rsa")
			f.is("deploy")
			f.withKey("locked").is("deploy") // the same key, so nothing is asked
			f.set("ssh_extra_args", "-o IdentitiesOnly=yes").isUnreachable("Permission denied")
			f.set("ssh_extra_args", "-A").prints("shell", "ssh-add -L", f.local("ssh-add -L"))
			f.prints("shell", "echo ${SSH_AUTH_SOCK-not forwarded}", "not forwarded")
		})
		stranger.set("user", "ops").sub("passwords", func(f fleet) {
			f.set("password", lab.OpsPassword).is("ops")
			f.with("-k", "-b", "-K").typing("SSH password", lab.OpsPassword, "BECOME password", "").is("root")
			f.set("password", "not-the-one").isUnreachable("Permission denied")
		})
	})
}

func TestHostKeys(t *testing.T) {
	f := up(t, 1)
	recorded := read(f.KnownHosts)
	f.local("ssh-keygen -q -t ed25519 -N '' -C '' -f other")
	other := f.local("cat other.pub")
	knowing := func(f fleet, content string) fleet {
		return f.set("ssh_common_args", "-o HashKnownHosts=no -o UpdateHostKeys=no -o UserKnownHostsFile="+f.write("known", content))
	}
	f.withEachClient(func(f fleet, client string) {
		knowing(f, "").isUnreachable("Host key verification failed")
		knowing(f, "").typing("(yes/no", "no").isUnreachable("Host key verification failed")
		f.equal("known_hosts after a refusal", read(f.home+"/known"), "")
		for _, accepting := range []fleet{f.typing("(yes/no", "yes"), f.with("--accept-new-host-keys")} {
			knowing(accepting, "").is("deploy")
			f.equal("known_hosts", strings.TrimSpace(read(f.home+"/known")), strings.TrimSpace(recorded))
		}

		changed := knowing(f, f.alias("host1")+" "+other+"\n")
		changed.with("--accept-new-host-keys").isUnreachable("has changed")
		changed.setenv("ANSIBLE_HOST_KEY_CHECKING=false").is("deploy")

		_, key, _ := strings.Cut(recorded, " ")
		knowing(f, recorded+"@revoked * "+key).isUnreachable("revoked")
		knowing(f, f.Address("host1")+" "+key).is("deploy") // recorded without the port
		hashed := knowing(f, recorded)
		f.local("ssh-keygen -H -f known")
		hashed.is("deploy")
	})

	f.write("host.pub", f.sh("ssh-keygen -y -f /etc/lab/host_key"))
	certificate := f.local("ssh-keygen -q -s other -h -I host1 -n " + f.Address("host1") + ",*.lan host.pub; cat host-cert.pub")
	f.sh("echo '" + certificate + "' >/etc/lab/cert.pub; echo HostCertificate /etc/lab/cert.pub >>/etc/lab/sshd_config; kill -HUP 1")
	f.eventually(fmt.Sprintf("ssh-keyscan -c -p %d %s | grep -q cert", f.Port, f.Address("host1")))
	f.withEachClient(func(f fleet, _ string) {
		trusting := knowing(f, "@cert-authority * "+other+"\n")
		trusting.is("deploy")
		trusting.set("ssh_extra_args", "-o CASignatureAlgorithms=-ssh-ed25519").isUnreachable("")
		unnamed := trusting.set("ssh_extra_args", "-o HostKeyAlias=another")
		unnamed.isUnreachable("ertificate")
		unnamed.with("--accept-new-host-keys").is("deploy")
		unnamed.is("deploy")
	})
	knowing(f, "@cert-authority * "+other+"\n").set("ssh_extra_args", "-o HostKeyAlias=db.lan").with("--ssh", "builtin").isUnreachable("wildcard, which needs the system's ssh")
}
