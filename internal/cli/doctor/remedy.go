package doctor

import (
	"cmp"
	"strconv"
	"strings"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// remedy is the step to which a cause belongs, and what to do about it.
type remedy struct {
	step            Step
	advice, command string
}

func remedyFor(p probed) remedy {
	for _, find := range []func(probed) remedy{networkRemedy, loginRemedy, agentRemedy, hostRemedy} {
		if r := find(p); r.step != "" {
			return r
		}
	}
	return remedy{Connection, "The connection broke off. Try again; if it happens again, the host's log may say why.", ""}
}

func networkRemedy(p probed) remedy {
	where, from := "Check ansible_host and ansible_port", ""
	if p.Bastion {
		where = "Check the address in ProxyJump or -J"
	}
	if p.Indirect {
		from = ", from the bastion"
	}
	switch p.Cause {
	case transport.NameUnknown:
		if !p.Bastion {
			where = "Check the spelling, or set ansible_host to the address"
		}
		return remedy{Name, where + ". To look the name up" + from + ":", p.about("getent", "hosts", p.Host)}
	case transport.NoRoute:
		advice := "The host is off, or on a network that takes a VPN or a bastion (--ssh-common-args '-J BASTION'). To try the address" + from + ":"
		return remedy{Port, advice, p.about("ping", "-c", "3", p.Host)}
	case transport.PortClosed:
		advice := "Nothing listens there. " + where + ", or start the SSH server from that machine's console:"
		return remedy{Port, advice, "sudo systemctl start ssh || sudo systemctl start sshd"}
	case transport.PortSilent:
		advice := "The host is off, or a firewall drops the packets. " + where + ", or add -T 60 for a slow link. To try the port" + from + ":"
		return remedy{Port, advice, p.about("nc", "-vz", p.Host, p.port())}
	case transport.ForwardingDenied:
		advice := "The bastion forwards nothing to that address: it needs AllowTcpForwarding and PermitOpen. To see them, on the bastion:"
		return remedy{Port, advice, "sudo sshd -T | grep -iE 'forwarding|permitopen'"}
	case transport.NotSSH:
		advice := "The port is open, and no SSH server answers: it is another program's, or sshd is too busy. " + where + ". " +
			"To see what answers" + from + ":"
		return remedy{Port, advice, p.about("nc", "-v", p.Host, p.port())}
	case transport.NoAlgorithm:
		advice := "The server shares no algorithm with the client. Allow one that it offers, as in --ssh-common-args '-o HostKeyAlgorithms=+ssh-rsa', " +
			"and leave --ssh at auto."
		return remedy{Port, advice, ""}
	case transport.Unexplained:
		return remedy{Connection, "To see how far ssh gets:", p.ssh("ssh", []string{"-v"}, "true")}
	}
	return remedy{}
}

func loginRemedy(p probed) remedy {
	const showKeys = `for key in /etc/ssh/ssh_host_*_key.pub; do ssh-keygen -lf "$key"; done`
	switch p.Cause {
	case transport.HostKeyUnknown:
		if p.Bastion && p.Endpoint.SSHClient == "system" {
			advice := "Log in to the bastion once with ssh, which gives it none of the run's options, " +
				"and compare its fingerprint with what its console shows for:"
			return remedy{HostKey, advice, showKeys}
		}
		advice := "Add --accept-new-host-keys to record the key. To be sure of it, " +
			"first compare its fingerprint with what that machine's console shows for:"
		return remedy{HostKey, advice, showKeys}
	case transport.HostKeyChanged:
		advice := "Someone may be intercepting the connection. Only if the machine was reinstalled, forget its old key, " +
			"and then add --accept-new-host-keys:"
		r := remedy{HostKey, advice, ""}
		if p.KnownHosts != "" {
			r.command = words.Join([]string{"ssh-keygen", "-f", p.KnownHosts, "-R", p.KnownAs})
		}
		return r
	case transport.HostKeyInvalid:
		advice := "The key is revoked, or its certificate has expired or is for another name. The machine needs a new one. To list its keys, " +
			"on its console:"
		return remedy{HostKey, advice, showKeys}
	case transport.LoginDenied:
		advice := "Name the user with -u, and a key with --private-key, or add -k to type a password; " +
			"the inventory's variables win over these. To install your key:"
		if p.Bastion {
			advice = "Give the bastion a User and an IdentityFile in ssh_config: it is sent no password. To install your key there:"
		}
		var key []string
		if p.Endpoint.KeyFile != "" {
			key = []string{"-i", p.Endpoint.KeyFile}
		}
		return remedy{Login, advice, p.ssh("ssh-copy-id", key)}
	case transport.LoginBroken:
		advice := "The server stalled or hung up during the login. Add -T 60 if it is slow; its log says more, on its console:"
		return remedy{Login, advice, "sudo journalctl -u ssh -u sshd -n 20"}
	case transport.NoShell:
		advice := "The login is accepted, and gives no shell: look for nologin, an expired password, a forced command, or a login script that hangs. " +
			"This must print ok and end:"
		return remedy{Login, advice, p.ssh("ssh", nil, "echo ok | "+cmp.Or(p.Endpoint.Shell, "/bin/sh")+" -c cat")}
	}
	return remedy{}
}

func agentRemedy(p probed) remedy {
	switch p.Cause {
	case noServer:
		advice := "Set DROVER_DIR to the folder of a server on this machine, or sign in to a remote one with drover login. To see whether it runs, " +
			"on its machine:"
		return remedy{Server, advice, "pgrep -af 'drover server'"}
	case notSignedIn:
		return remedy{Server, "Sign in again, or put a new token in DROVER_TOKEN:", "drover login"}
	case transport.Cause(wire.Forbidden):
		advice := "Ask the server's operator to allow " + taskexec.ProbeFunction + ", and your work, on this host in external_auth or publisher_acl. " +
			"To see what you may do:"
		return remedy{Permission, advice, "drover login --status"}
	case agentPending:
		advice := "The agent waits to be accepted. Compare the fingerprint that drover keys shows with the one in the agent's log, and then:"
		return remedy{AgentKey, advice, words.Join([]string{"drover", "keys", "accept", p.Endpoint.Address})}
	case agentUnknown:
		advice := "No accepted agent has this id. Check ansible_drover_id, or install an agent with drover enroll. To list the ids:"
		return remedy{AgentKey, advice, "drover keys"}
	case agentLost:
		return remedy{Agent, "The agent is stopped, or cannot reach the server. To see which, on the host:", "systemctl status drover-agent"}
	}
	return remedy{}
}

func hostRemedy(p probed) remedy {
	switch p.Cause {
	case badSetting:
		advice := "Mend the setting that the message names. To see where the host's variables are set, with the same -i:"
		return remedy{Settings, advice, words.Join([]string{"drover", "vars", p.Result.Host})}
	case transport.Cause(wire.NoHelper):
		advice := "Do as the message says: a folder can also be named with -e ansible_drover_helper_dir=DIR, and a helper with DROVER_HELPER. " +
			"Until then, only raw and script work."
		return remedy{Helper, advice, ""}
	case transport.Cause(wire.BecomeMissingPassword):
		return remedy{Become, "Add -K to type the password, or set ansible_become_password.", ""}
	case transport.Cause(wire.BecomeWrongPassword):
		return remedy{Become, "Add -K to type the right password; ansible_become_password, if it is set, wins over that.", ""}
	case transport.Cause(wire.BecomeDenied):
		if p.Become.Method == "sudo" {
			advice := "Check --become-user, and that sudo is installed. The login user needs a rule such as `USER ALL=(" + p.Become.User + ") /bin/sh`. " +
				"To add it, as root on the host:"
			return remedy{Become, advice, "visudo -f /etc/sudoers.d/drover"}
		}
		return remedy{Become, "Check --become-user and --become-method. This must work for the login user, on the host:", p.becomeByHand()}
	case transport.Cause(wire.BecomeTimeout):
		return remedy{Become, "Set DROVER_BECOME_TIMEOUT=120 if it is only slow. To see what it waits for, on the host:", p.becomeByHand()}
	case becomeBroken:
		return remedy{Become, "Check --become-method, --become-user, ansible_become_exe and ansible_become_flags.", ""}
	}
	return remedy{}
}

func (p probed) becomeByHand() string {
	program := cmp.Or(p.Become.Exe, p.Become.Method)
	user := words.Quote(p.Become.User)
	if p.Become.Method == "su" {
		return program + " " + user + " -c id"
	}
	return program + " -u " + user + " /bin/sh -c id"
}

func (p probed) port() string { return strconv.Itoa(cmp.Or(p.Port, 22)) }

// about returns a command about the server at fault, or nothing if it is not known which that is.
func (p probed) about(argv ...string) string {
	if p.Host == "" {
		return ""
	}
	return words.Join(argv)
}

// ssh returns a command line of ssh or ssh-copy-id that leads to the server at fault.
func (p probed) ssh(program string, flags []string, remote ...string) string {
	argv := append([]string{program}, flags...)
	if program == "ssh" && p.Endpoint.KeyFile != "" {
		argv = append(argv, "-i", p.Endpoint.KeyFile)
	}
	if p.Port != 0 && p.Port != 22 {
		argv = append(argv, "-p", p.port())
	}
	if !p.Bastion {
		argv = append(argv, sharedOptions(p.Endpoint.SSHArgs)...)
	}
	return p.about(append(append(argv, strings.TrimPrefix(p.User+"@"+p.Host, "@")), remote...)...)
}

// sharedOptions keeps those of the run's options that say the way to a host, in a form that ssh-copy-id takes too.
func sharedOptions(sshArgs string) (kept []string) {
	args, _ := words.Split(sshArgs) // the connection has got past them
	for i := 0; i < len(args); i++ {
		flag := args[i][:min(2, len(args[i]))]
		argument := args[i][min(2, len(args[i])):]
		if flag != "-o" && flag != "-F" && flag != "-J" {
			continue
		}
		if argument == "" && i+1 < len(args) {
			i++
			argument = args[i]
		}
		if flag == "-J" {
			flag, argument = "-o", "ProxyJump="+argument
		}
		if !strings.HasPrefix(argument, "Control") {
			kept = append(kept, flag, argument)
		}
	}
	return kept
}
