package fleet

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
	commands "example.com/drover/internal/sys/process"
)

func (f *fleet) lastJob() *job.Status {
	f.Helper()
	var listed []job.Summary
	servertest.Must(0, json.Unmarshal([]byte(f.run(0, "jobs", "list", "--limit=1", "--output=json")), &listed))(f)
	status := new(job.Status)
	servertest.Must(0, json.Unmarshal([]byte(f.run(0, "jobs", "show", listed[0].ID, "--output=json")), status))(f)
	return status
}

func outcomesOf(status *job.Status) string {
	var all []string
	for _, r := range status.Returns {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%s/%s", r.Host, r.Outcome, r.Code), "/"))
	}
	return strings.Join(all, " ")
}

func TestAPlaybooksHistoryHasEveryHost(t *testing.T) {
	f := newFleet(t, "a", "b", "off")
	f.agents["off"].end(syscall.SIGTERM)
	f.await("it is lost", func() bool { return strings.Contains(f.run(0, "hosts"), "lost") })
	servertest.Write(t, f.path("hosts"), "alias ansible_connection=drover ansible_drover_id=a\n")
	for i, c := range []struct {
		play, flag string
		code       int
		want       string
	}{
		{"hosts: a:b:off, tasks: [{fail: , when: inventory_hostname == 'b'}, command: 'true']", "", 4, "a:changed b:failed off:unreachable/not_connected"},
		{"hosts: 'off', tasks: [ping: ]", "", 4, "off:unreachable/not_connected"},
		{"hosts: 'off', tasks: [{ping: , ignore_unreachable: true}]", "", 0, "off:unreachable/not_connected"},
		{"hosts: a, tasks: [fail: ]", "", 2, "a:failed"},
		{"hosts: alias, tasks: [command: 'false']", "", 2, "a:failed"},
		{"hosts: a, tasks: [{block: [command: 'false'], rescue: [ping: ]}]", "", 0, "a:ok"},
		{"hosts: a, tasks: [{block: [{command: 'false', delegate_to: b}], rescue: [command: 'true']}]", "", 0, "a:changed b:ok"},
		{"hosts: a, tasks: [{command: 'false', delegate_to: localhost}]", "", 2, "a:failed"},
		{"hosts: a:b, serial: 1, tasks: [command: 'false']", "", 2, "a:failed b:unreachable/halted"},
		{"hosts: a, tasks: [{ping: , when: false}]", "", 0, "a:skipped"},
		{"hosts: a, tasks: [[", "", 4, ""},
		{"hosts: a, tasks: [[", "--limit=a,b", 4, "a:unreachable/not_loaded b:unreachable/not_loaded"},
	} {
		name := fmt.Sprint(i, ".yml")
		servertest.Write(t, f.path(name), "- {gather_facts: false, "+c.play+"}")
		f.run(c.code, strings.Fields("play -i hosts "+name+" "+c.flag)...)
		if last := f.lastJob(); outcomesOf(last) != c.want || last.Calls[0].Positional()[0] != name || !last.Done {
			t.Errorf("%s\ngot %q in %v, want %q", c.play, outcomesOf(last), last.Calls[0].Positional(), c.want)
		}
	}
}

func TestARunThatFailsElsewhereIsStoredAsFailed(t *testing.T) {
	f := newFleet(t, "a")
	const (
		work      = "- {hosts: a, gather_facts: false, tasks: [command: 'true']}\n"
		templated = "- {hosts: '{{ \"a\" }}', gather_facts: false, tasks: [command: 'true']}\n"
		gate      = "- {hosts: localhost, gather_facts: false, tasks: [fail: ]}\n"
	)
	for playbook, outcomes := range map[string]string{
		work + gate + work: "a:failed/halted", gate + work: "a:unreachable/halted", work + gate: "a:changed", gate + templated: "",
	} {
		servertest.Write(t, f.path("site.yml"), playbook)
		f.run(2, "play", "site.yml")
		last := f.lastJob()
		f.want(outcomesOf(last), "^"+outcomes+"$")
		f.want(f.run(0, "jobs", "list", "--limit=1"), "failed elsewhere")
		f.run(2, "jobs", "watch", last.ID)
	}
	servertest.Write(t, f.path("site.yml"), work)
	f.run(0, "play", "site.yml", "--check")
	f.want(f.run(0, "jobs", "list", "--limit=1"), "dry run of play site.yml +1 skipped")
	f.want(f.run(0, "jobs", "show", f.lastJob().ID), "dry run of play site.yml\n\n")
	f.want(f.run(0, "audit"), "dry run of play on a")
}

func TestOneRuleJudgesAResult(t *testing.T) {
	f := newFleet(t, "a")
	for word, code := range map[string]int{"{result: false}": 2, "{success: false}": 2, "{result: true}": 0, "false": 0} {
		f.run(code, "run", "a", "grains.get", "nosuch", "default="+word)
		asJob := outcomesOf(f.lastJob())
		f.run(code, "run", "a", "grains.get", "nosuch", "default="+word, "--stream")
		f.want(outcomesOf(f.lastJob()), "^"+asJob+"$")
	}
}

// sleeper is a command that tells its pid, and takes SIGKILL to end.
func (f *fleet) sleeper() (line string, isRunning func() bool) {
	path := f.path("pid")
	pid := func() int {
		number, _ := strconv.Atoi(strings.TrimSpace(f.read("pid"))) // 0 until it is written
		return number
	}
	isRunning = func() bool { return pid() != 0 && commands.Birth(pid()) != "" }
	f.Cleanup(func() {
		if isRunning() {
			_ = syscall.Kill(pid(), syscall.SIGKILL) // it may have ended meanwhile
		}
	})
	return "trap '' TERM; echo $$ >" + path + "; exec sleep 600", isRunning
}

func TestTheCommandOfAKilledAgentIsEndedAndKillTellsTheTruth(t *testing.T) {
	f := newFleet(t, "a")
	line, isRunning := f.sleeper()
	f.run(0, "run", "a", "cmd.run", line, "--jid=j", "--async")
	f.await("it runs, and is on record", func() bool {
		records, _ := os.ReadDir(f.path("a/running"))
		return isRunning() && len(records) > 0
	})
	f.agents["a"].end(syscall.SIGKILL)
	f.want(f.run(4, "jobs", "kill", "j"), "may still be running on a")
	f.startAgent("a")
	f.awaitConnected(1)
	f.run(0, "jobs", "kill", "j")
	if isRunning() {
		t.Error("the command still runs")
	}
	f.want(outcomesOf(f.lastJob()), "^a:unknown/ended$")
}

func TestKillingAPlayWaitsForItsCommands(t *testing.T) {
	f := newFleet(t, "a")
	line, isRunning := f.sleeper()
	client := f.start("run", "a", "cmd.run", line, "--stream")
	f.await("it runs", isRunning)
	id := f.lastJob().ID
	f.run(0, "jobs", "stop", id)
	f.run(0, "jobs", "kill", id)
	if isRunning() {
		t.Error("the command still runs")
	}
	if client.code() == 0 {
		t.Error("its client has succeeded")
	}
}
