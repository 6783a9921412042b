//go:build lab

package ssh

import (
	"testing"
	"time"

	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/ssh"
	"example.com/drover/internal/transport/transporttest"
	"example.com/drover/test/lab"
)

func TestConformance(t *testing.T) {
	f := up(t, 1)
	helpers := &locate.Helpers{Path: lab.Agent(t)}
	for name, c := range map[string]struct {
		client, user string
		become       *wire.Become
	}{
		"builtin": {client: "builtin", user: "deploy"},
		"system":  {client: "system", user: "deploy"},
		"sudo":    {"builtin", "ops", &wire.Become{Method: "sudo", User: "root", Password: lab.OpsPassword, Timeout: time.Minute}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			transporttest.Run(t, func(t *testing.T) transporttest.Target {
				f := f
				f.t = t
				relay := f.relay("host1")
				return transporttest.Target{Dialer: &ssh.Dialer{Helpers: helpers}, Become: c.become, Drop: relay.Drop, Endpoint: transport.Endpoint{
					Connection: transport.SSH, SSHClient: c.client, Address: "127.0.0.1", Port: relay.Port, User: c.user, KeyFile: f.Key,
					SSHArgs: "-F none -o IdentityAgent=none -o UserKnownHostsFile=" + f.KnownHosts + " -o HostKeyAlias=" + f.alias("host1"),
				}}
			})
		})
	}
}
