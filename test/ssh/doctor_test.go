//go:build lab

package ssh

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/drover/internal/cli/doctor"
	"example.com/drover/test/lab"
)

// finds checks what the doctor says of host1: the steps that passed, then the one that failed and its cause.
func (f fleet) finds(code int, want string) doctor.Finding {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), lab.Drover(f.t), append([]string{"doctor", "host1", "-i", f.Inventory, "--output", "json"}, f.args...)...)
	cmd.Dir, cmd.Env = f.home, append([]string{"HOME=" + f.home, "PATH=" + os.Getenv("PATH")}, f.env...)
	result := lab.Run(f.t, cmd)
	var document struct{ Hosts []doctor.Finding }
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil || len(document.Hosts) != 1 {
		f.t.Fatalf("%v: %v", err, result)
	}
	found := document.Hosts[0]
	got := strings.TrimSpace(fmt.Sprint(found.Passed, " ", found.Failed, " ", found.Cause))
	if found.AtBastion {
		got += " at the bastion"
	}
	if got != want || result.Code != code {
		f.t.Errorf("got %s, want %s and exit code %d\n%v", got, want, code, result)
	}
	return found
}

func portOf(address net.Addr) int { return address.(*net.TCPAddr).Port }

// closedPort returns one that refuses connections. It is the client's end of a connection, since a
// port that had only been freed could go to another test's server.
func closedPort(t *testing.T) int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	client := must(net.Dial("tcp", listener.Addr().String()))
	t.Cleanup(func() {
		client.Close()
		listener.Close()
	})
	return portOf(client.LocalAddr())
}

// testDoctor makes each step fail in turn. host3 is the bastion.
func testDoctor(f fleet) {
	const (
		atName    = "[settings] name "
		atPort    = "[settings name] port "
		atHostKey = "[settings name port] host_key "
		atLogin   = "[settings name port host_key] login "
		atHelper  = "[settings name port host_key login] helper "
		healthy   = "[settings name port host_key login helper]"
	)
	f.home = f.t.TempDir() // without the ssh_config of the other routes
	f.local("ssh-keygen -q -t ed25519 -N '' -C '' -f stranger")
	f.sh("useradd -m -s /usr/sbin/nologin shut; echo shut:shut-secret | chpasswd")
	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	closed := closedPort(f.t)
	at := func(f fleet, port int) fleet { return f.set("host", "127.0.0.1").set("port", port) }
	knowing := func(f fleet, content string) fleet {
		return f.set("ssh_common_args", `-o UpdateHostKeys=no -o 'UserKnownHostsFile="`+f.write("known hosts", content)+`"'`)
	}
	behind := func(f fleet, gate string) fleet {
		config := fmt.Sprintf("Host gate\n%s\nHostName %s\nPort %d\nUser deploy\nIdentityFile %s\nUserKnownHostsFile %s\nBatchMode yes\n",
			gate, f.Address("host3"), f.Port, f.Key, f.KnownHosts)
		return f.set("ssh_extra_args", "-J gate -F "+f.write("gate", config))
	}

	f.withEachClient(func(f fleet, _ string) {
		f.finds(0, healthy)
		f.equal("command", f.set("host", "nowhere.invalid").finds(4, atName+"name_unknown").Command, "getent hosts nowhere.invalid")
		at(f, closed).finds(4, atPort+"port_closed")
		at(f, portOf(mute.Addr())).with("-T", "1").finds(4, atPort+"not_ssh")
		f.set("ssh_extra_args", "-o Ciphers=3des-cbc").finds(4, atPort+"no_algorithm")

		knowing(f, "").finds(4, atHostKey+"host_key_unknown")
		recorded := read(f.KnownHosts)
		_, key, _ := strings.Cut(recorded, " ")
		knowing(f, recorded+"@revoked * "+key).finds(4, atHostKey+"host_key_invalid")
		changed := knowing(f, f.alias("host1")+" "+f.local("cat stranger.pub")+"\n")
		changed.setenv("ANSIBLE_HOST_KEY_CHECKING=false").finds(0, "[settings name port login helper]")
		f.local(changed.finds(4, atHostKey+"host_key_changed").Command)
		changed.with("--accept-new-host-keys").finds(0, healthy)

		denied := f.withKey("stranger").finds(4, atLogin+"login_denied")
		if want := fmt.Sprintf("ssh-copy-id -i %s/stranger -p %d ", f.home, f.Port); !strings.HasPrefix(denied.Command, want) || !strings.HasSuffix(denied.Command, " deploy@"+f.Address("host1")) {
			f.t.Errorf("the command is %s", denied.Command)
		}
		f.set("user", "shut").set("password", "shut-secret").finds(4, atLogin+"no_shell")
		f.setenv("DROVER_HELPER="+f.home+"/missing").finds(4, atHelper+"no_helper")

		behind(f, "").finds(0, healthy)
		behind(f, "HostName nowhere.invalid").finds(4, atName+"name_unknown at the bastion")
		behind(f, "User no-such-user").finds(4, atLogin+"login_denied at the bastion")
		behind(f, "").set("host", "nowhere.invalid").finds(4, atName+"name_unknown")
		at(behind(f, ""), closed).finds(4, atPort+"port_closed")
	})

	f.with("-b").finds(0, "[settings name port host_key login helper become]")
	f.set("user", "ops").set("become", true).finds(2, healthy+" become become_missing_password")
	f.become("ops", "sudo", "root", "not-the-one").finds(2, healthy+" become become_wrong_password")
	f.become("deploy", "sudo", "no-such-user", "").finds(2, healthy+" become become_denied")
}
