//go:build lab

package agents

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/lab"
)

const asOthers = `
- hosts: all
  gather_facts: false
  become: true
  become_user: ops
  tasks:
    - copy: {content: "{{ inventory_hostname }}", dest: ~/from-a-play}
    - shell: sleep 1; id -un >~/later
      async: 30
      poll: 0
      register: started
    - async_status: {jid: "{{ started.ansible_job_id }}"}
      register: status
      until: status.finished
      retries: 30
      delay: 1
`

func TestWorkThroughAnAgent(t *testing.T) {
	f := newFleet(t, lab.Options{Systemd: true, NoPython: true})
	f.enroll(0, "the agent is connected")
	f.sh("systemctl stop lab-sshd") // all that follows must go through the agent

	f.drover(0, `uid=\d+\(ops\)`, "run", "-b", "--become-user", "ops", "host1", "cmd.run", "id")
	f.drover(2, "Permission denied", "run", "-b", "--become-user", "ops", "host1", "cmd.run", "cat "+folder+"/membership.json")
	f.sh("echo 'echo hello; export FROM_PROFILE=yes' >>/home/ops/.profile")
	f.drover(0, `(?m)^ +ops yes$`, "run", "host1", "cmd.run", "echo $USER $FROM_PROFILE", "runas=ops")
	id := strings.TrimSpace(f.drover(0, `\A\d{20}\n\z`, "run", "--async", "host1", "cmd.run", "sleep 1; echo waited"))
	f.drover(0, "waited", "jobs", "watch", id)

	playbook := filepath.Join(t.TempDir(), "play.yml")
	servertest.Write(t, playbook, asOthers)
	f.drover(0, `ok=3 .*failed=0`, "play", playbook)
	f.expect("cd /home/ops; stat -c %U from-a-play; cat later from-a-play", "ops\nops\nhost1")

	site := filepath.Join(lab.Repository(t), "bench", "site", "site.yml")
	f.drover(0, `ok=22 +changed=14 +unreachable=0 +failed=0 +skipped=1 `, "play", site)
	f.drover(0, `ok=21 +changed=0 +unreachable=0 +failed=0 +skipped=1 `, "play", site)

	f.sh("systemctl stop drover-agent; echo 'sudo_user: ops' >>" + folder + "/config.yml")
	f.AwaitState("host1", api.Lost)
	f.sh("systemctl start drover-agent")
	f.AwaitState("host1", api.Connected)
	f.drover(0, `uid=\d+\(ops\)`, "run", "host1", "cmd.run", "id")
	f.drover(0, "True|true", "run", "host1", "saltutil.refresh_pillar") // which only the agent itself can do
}
