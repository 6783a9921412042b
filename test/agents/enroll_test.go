//go:build lab

package agents

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/lab"
)

const (
	folder  = "/var/lib/drover/agent"
	mainPID = "systemctl show -p MainPID --value drover-agent"
)

func (f *fleet) fingerprint() string {
	f.T.Helper()
	keys := servertest.Must(f.Client.Keys(f.T.Context()))(f.T)
	if len(keys) != 1 {
		f.T.Fatalf("the keys are %v", keys)
	}
	return keys[0].Fingerprint
}

func (f *fleet) expectNoToken(output string) {
	f.T.Helper()
	if tokens := servertest.Must(f.Client.Tokens(f.T.Context()))(f.T); len(tokens) > 0 || strings.Contains(output, string(trust.Join)) {
		f.T.Errorf("a token is left (%v), or was shown:\n%s", tokens, output)
	}
	f.expect("{ journalctl -a; find /var/lib/drover /tmp /root /home -type f -size -100k -exec cat {} +; } | grep -ac "+string(trust.Join)+" || true", "0")
}

// useHelper has enroll install another program.
func (f *fleet) useHelper(content []byte) {
	path := filepath.Join(f.T.TempDir(), "drover-agent")
	servertest.Must(0, os.WriteFile(path, content, 0o755))(f.T)
	f.helper = path
}

func TestEnrollAndUpgrade(t *testing.T) {
	f := newFleet(t, lab.Options{Systemd: true, NoPython: true})
	f.drover(2, "takes root: add --become", "enroll", "-i", f.Inventory, "host1")
	f.enroll(0, `(?s)install /usr/local/bin/drover-agent.*start the service`, "--check")
	f.expect("ls -d /var/lib/drover /usr/local/bin/drover* /etc/systemd/system/drover* 2>/dev/null || true", "")

	f.sh("mkdir -p " + folder + "; printf '# ours\\ngrains: {role: web}\\n' >" + folder + "/config.yml")
	f.expectNoToken(f.enroll(0, `(?s)the agent is connected.*\+id: host1`, "--diff", "-vvv"))
	f.expect("cat "+folder+"/config.yml; stat -c %a "+folder+"; systemctl is-enabled drover-agent", "# ours\ngrains: {role: web}\nid: host1\n700\nenabled")
	f.drover(0, "host1 /root", "run", "--match", "grain", "role:web", "cmd.run", "echo $(hostname) $HOME")
	key, pid := f.fingerprint(), f.sh(mainPID)

	// Once it is enrolled, an inventory is likely to say so.
	inventory := filepath.Join(t.TempDir(), "inventory.ini")
	servertest.Write(t, inventory, "host1 ansible_connection=drover\n")
	f.enroll(0, "1 ok", "-i", inventory)
	f.expect(mainPID, pid)

	daemon := f.Value("host1", "cmd.run", "setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $!")
	f.useHelper(append(servertest.Must(os.ReadFile(lab.Agent(t)))(t), "a later release"...))
	f.enroll(0, `(?s)install /usr/local/bin/drover-agent.*restart the service`, "-i", inventory)
	if f.sh(mainPID) == pid || f.fingerprint() != key || f.Value("host1", "test.ping") != "True" {
		t.Error("an upgrade must restart the agent, and keep its key")
	}
	f.expect("tail -c 15 /proc/$("+mainPID+")/exe; echo; cat /proc/"+daemon+"/comm", "a later release\nsleep")

	// An upgrade that was interrupted before the restart.
	f.sh("cd /usr/local/bin; cp -p drover-agent new; mv new drover-agent")
	f.enroll(0, "restart the service")

	keys := servertest.Must(f.Client.Keys(t.Context()))(t)
	servertest.Must(0, f.Client.ChangeKeys(t.Context(), api.Reject, keys))(t)
	f.expectNoToken(f.enroll(2, `(?s)cannot join.*rejected by the server`))
	servertest.Must(0, f.Client.ChangeKeys(t.Context(), api.Delete, keys))(t)
	f.enroll(0, "the agent is connected")
}

func TestEnrollSaysWhyAnAgentIsNotConnected(t *testing.T) {
	f := newFleet(t, lab.Options{Systemd: true})
	mute := servertest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer mute.Close()
	go func() {
		for conn, err := mute.Accept(); err == nil; conn, err = mute.Accept() {
			conn.Close()
		}
	}()
	f.expectNoToken(f.enroll(2, `(?s)has not connected within 1s.*cannot connect.*`+mute.Addr().String(), "--server", mute.Addr().String(), "--wait", "1s"))
	f.sh("echo 'open_mode: true' >>" + folder + "/config.yml")
	f.enroll(2, `(?s)does not stay running.*open_mode`, "--server", f.Fleet.Address())
	f.sh("sed -i /open_mode/d " + folder + "/config.yml")
	f.enroll(0, "the agent is connected")
}

func TestEnrollNeedsSystemd(t *testing.T) {
	f := newFleet(t, lab.Options{})
	f.enroll(2, "systemd does not run this host")
	f.expect("ls /usr/local/bin", "")
}
