//go:build lab

package ssh

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// interrupt presses Ctrl-C.
func (j *job) interrupt() []record {
	j.t.Helper()
	must(0, j.cmd.Process.Signal(os.Interrupt))
	return j.finish(130)
}

// tree has a child in a session of its own, and one that ignores signals.
const tree = `setsid sleep 600 & (trap "" TERM HUP INT; sleep 600) & until [ $(pgrep -cx sleep) = 2 ]; do :; done; echo started; wait`

func TestStopping(t *testing.T) {
	f := up(t, 1)
	f.sh(accounts)
	for name, f := range map[string]fleet{
		"plain": f, "system ssh": f.with("--ssh", "system", "-b"),
		"sudo": f.become("ops", "sudo", "root", lab.OpsPassword),
		"su":   f.become("ops", "su", "app", "app-secret"),
		"doas": f.become("deploy", "doas", "root", ""),
	} {
		f.sub("Ctrl-C with "+name, func(f fleet) {
			j := f.start("run", "host1", "--stream", "-m", "shell", "-a", tree)
			j.next("output")
			f.equal("processes", f.running("sleep 600"), "2")
			r := j.interrupt()[0]
			f.equal("outcome and code", r.Outcome+" "+r.Code, "failed interrupted")
			f.equal("processes left", f.running("sleep 600"), "0")
		})
	}
	f.with("-b").sub("time-out", func(f fleet) {
		f.ended(f.with("--task-timeout", "2").run(2, "shell", tree), "failed", "Timed out")
		f.equal("processes left", f.running("sleep 600"), "0")
	})
	f.with("-b").sub("a killed controller", func(f fleet) {
		j := f.start("run", "host1", "--stream", "-m", "shell", "-a", tree)
		j.next("output")
		must(0, j.cmd.Process.Kill())
		j.finish(-1)
		f.eventually("! pgrep -f 'sleep 60[0]|[_]_helper'")
	})
	f.sub("what cannot be ended is reported", func(f fleet) {
		j := f.start("run", "host1", "--stream", "-m", "shell", "-a", `sudo sh -c 'trap "" TERM HUP; echo started; sleep 20'`)
		j.next("output")
		f.ended(j.interrupt()[0], "unknown", "could not be ended")
	})
}

func TestOutliving(t *testing.T) {
	f := up(t, 1)
	for name, f := range map[string]fleet{"plain": f, "sudo": f.become("ops", "sudo", "root", lab.OpsPassword)} {
		f.sub("async "+name, func(f fleet) {
			gate := "/tmp/gate-" + name
			id := f.with("-B", "60", "-P", "0").run(0, "shell", "until [ -e "+gate+" ]; do sleep 0.1; done; echo done").text("ansible_job_id")
			f.eventually("! pgrep -f '[_]_helper serve'")
			f.equal("finished at first", f.run(0, "async_status", "jid="+id).text("finished"), "false")
			f.sh("touch " + gate)
			f.eventually("! pgrep -f '[_]_helper'")
			f.prints("async_status", "jid="+id, "done")
			f.with("-B", "60", "-P", "1").prints("command", "echo awaited", "awaited")
		})
		f.sub("async limit "+name, func(f fleet) {
			id := f.with("-B", "1", "-P", "0").run(0, "command", "sleep 603").text("ansible_job_id")
			f.eventually("! pgrep -f '[_]_helper'")
			r := f.run(2, "async_status", "jid="+id)
			f.ended(r, "failed", "did not complete within the requested time")
			f.equal("finished", r.text("finished"), "true")
			f.equal("processes left", f.running("sleep 603"), "0")
		})
		f.sub("daemon "+name, func(f fleet) {
			// The second keeps the call's output open.
			pids := f.run(0, "shell", "setsid sleep 604 >/dev/null 2>&1 & echo $!; sleep 604 & echo $!").text("stdout")
			f.eventually("! pgrep -f '[_]_helper'")
			f.equal("daemons", f.running("sleep 604"), "2")
			f.sh("kill " + strings.ReplaceAll(pids, "\n", " "))
		})
	}
}

func TestCopyAndFetchOnEveryHost(t *testing.T) {
	f := up(t, 3).with("-b")
	f.write("motd", "hello\n")
	each := func(outcome string, args ...string) {
		t.Helper()
		results := f.start(append([]string{"run", "all"}, args...)...).finish(0)
		f.equal("results", len(results), len(f.Hosts))
		for _, r := range results {
			f.equal(r.Host+" "+args[0], r.Outcome, outcome)
		}
	}
	each("changed", "copy", "src=motd", "dest=/etc/motd", "owner=ops", "mode=0640")
	each("ok", "copy", "src=motd", "dest=/etc/motd", "owner=ops", "mode=0640")
	f.equal("owner and mode", f.sh("stat -c '%U %a' /etc/motd"), "ops 640")
	each("changed", "shell", "hostname >>/etc/motd")
	each("changed", "fetch", "src=/etc/motd", "dest=back")
	each("ok", "fetch", "src=/etc/motd", "dest=back")
	each("ok", "fetch", "src=/etc/missing", "dest=back", "fail_on_missing=no")
	for _, host := range f.Hosts {
		f.equal("what was fetched", read(f.home+"/back/"+host+"/etc/motd"), "hello\n"+host+"\n")
	}
}

func TestLargeFilesStream(t *testing.T) {
	f := up(t, 1)
	f.local("truncate -s 256M large; echo the end >>large")
	results := f.with("-b").start("play", f.write("large.yml", `
- hosts: host1
  gather_facts: false
  tasks:
    - copy: {src: large, dest: /large}
    - fetch: {src: /large, dest: back, flat: true}
    - shell: |
        echo {{ lookup('pipe', 'grep -e VmHWM -e RssFile /proc/$PPID/status | xargs') }}
        for pid in $(pgrep helper-); do grep -e VmHWM -e RssFile /proc/$pid/status | xargs; done
`)).finish(0)
	f.local("cmp large back")
	peaks := strings.Split(results[2].text("stdout"), "\n")
	f.equal("processes: drover, the login user's helper and root's", len(peaks), 3)
	t.Log(peaks)
	// The program's own pages are left out: how many of them are resident depends on the page cache, not on the copy.
	total := func(lines []string) (bytes int) {
		for _, line := range lines {
			var peak, program int
			must(fmt.Sscanf(line, "VmHWM: %d kB RssFile: %d kB", &peak, &program))
			bytes += (peak - program) << 10
		}
		return bytes
	}
	if controller, host := total(peaks[:1]), total(peaks[1:]); max(controller, host) > 70e6 {
		t.Errorf("the controller used %d bytes of memory, and the host %d", controller, host)
	}
}

func TestUsersOwnModules(t *testing.T) {
	f := up(t, 1)
	f.write("library/pairs", `#!/bin/sh
. "$1"
echo 'noise {'; echo "{\"changed\": true, \"stdout\": \"$(id -un) $name\", \"ansible_facts\": {\"colour\": \"red\"}}"; echo more noise`)
	f.write("elsewhere/wants_json.pl", `#!/opt/perl
# WANT_JSON
open my $file, '<', $ARGV[0]; my ($name) = <$file> =~ /"name": "(.*?)"/; print qq({"stdout": "$name"})`)
	f.write("library/mute", "#!/bin/sh\necho oops >&2; exit 3\n")
	f.write("source/main.go", `package main
import "os"
func main() { args, _ := os.ReadFile(os.Args[1]); os.Stdout.Write(args) }`)
	f.local("CGO_ENABLED=0 go build -o library/binary source/main.go")
	f = f.with("-M", f.home+"/elsewhere:"+f.home+"/library")

	f.prints("pairs", `name="it's $(two) words"`, "deploy it's $(two) words")
	f.become("deploy", "sudo", "nobody", "").prints("pairs", "name=x", "nobody x")
	f.with("-B", "60", "-P", "1").prints("pairs", "name=later", "deploy later")
	f.ended(f.run(2, "wants_json", "name=x"), "failed", "ansible_perl_interpreter")
	f.set("perl_interpreter", "/usr/bin/perl").prints("wants_json", "name=x", "x")
	f.prints("binary", "stdout=echoed", "echoed")
	f.equal("module_stderr", f.run(2, "mute", "").text("module_stderr"), "oops")
	f.start("play", f.write("facts.yml", `
- hosts: host1
  gather_facts: false
  tasks:
    - pairs:
    - assert: {that: ansible_facts.colour == 'red'}
`)).finish(0)
	f.equal("what is left beside the helper", f.sh("ls ~deploy/.drover | grep -v helper- || true"), "")
}
