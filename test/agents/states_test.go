//go:build lab

package agents

import (
	"path/filepath"
	"testing"

	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/lab"
)

func TestStatesOverSSHAndThenWithSaltCall(t *testing.T) {
	f := newFleet(t, lab.Options{Systemd: true, NoPython: true})
	dir := t.TempDir()
	const who = "who:\n  test.nop:\n    - name: {{ grains.id }} {{ salt['cmd.run']('id -un') }} {{ pillar.get('token', '') | length }}\n"
	for name, content := range map[string]string{
		"salt/top.sls": "base: {'*': [who]}", "salt/who.sls": who, "pillar/top.sls": "base: {host1: [own]}", "pillar/own.sls": "token: in-memory-only",
	} {
		servertest.Write(t, filepath.Join(dir, name), content)
	}
	run := []string{"run", "-i", f.Inventory, "--output", "json", "--file-root", dir + "/salt", "--pillar-root", dir + "/pillar", "host1"}
	f.drover(0, `"name": "host1 deploy 14"`, append(run, "state.apply")...)
	f.drover(0, `"name": "host1 root 14"`, append(run, "state.apply", "-b")...)
	f.drover(0, `"name": "host1 nobody 14"`, append(run, "state.apply", "-b", "--become-user", "nobody")...)
	f.expect("grep -rl in-memory-only /root /home /tmp /var/tmp /var/lib/drover || true", "")

	// A module takes the slim helper, and neither evicts the other.
	f.drover(0, "true", append(run, "test.ping")...)
	f.expect("ls /home/deploy/.drover | sed 's/[0-9a-f]\\{32\\}/HASH/' | sort", "helper-HASH\nhelper-HASH-full")

	// Without an agent, the settings are Salt's.
	f.sh("mkdir -p /etc/salt; echo 'id: from-etc' >/etc/salt/minion")
	f.expect("/home/deploy/.drover/helper-*-full salt-call --local grains.get id --out=txt", "local: from-etc")

	f.enroll(0, "link /usr/local/bin/salt-call")
	f.enroll(0, "1 ok")
	f.expect("PATH=/usr/local/bin:$PATH; salt-call grains.get id --out=txt; salt-call state.single test.nop name=x | grep Succeeded", "local: host1\nSucceeded: 1")

	// A run that is killed leaves no lock.
	f.sh(`/usr/local/bin/salt-call state.single test.nop name=x onlyif='kill -9 $PPID' || true`)
	f.expect("ls "+folder+"/states.1 | wc -l; /usr/local/bin/salt-call state.running --out=txt", "1\nlocal: []")
	f.drover(0, "1 ok", "run", "host1", "state.single", "test.nop", "name=x")
}
