// Package fleet runs servers and agents as the processes that they are, so that they can be killed.
package fleet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/processes"
)

func TestMain(m *testing.M) {
	processes.RunIfChild()
	m.Run()
}

type fleet struct {
	*testing.T
	dir    string
	server *process
	agents map[string]*process
}

type process struct {
	*exec.Cmd
	output *servertest.Log
	end    func(syscall.Signal) int
	code   func() int
}

func newFleet(t *testing.T, ids ...string) *fleet {
	t.Parallel()
	f := &fleet{T: t, dir: t.TempDir(), agents: map[string]*process{}}
	servertest.Write(t, f.path("empty"), "[none]\n")
	f.startServer()
	for _, id := range ids {
		f.startAgent(id, "--join", strings.TrimSpace(f.run(0, "keys", "token")))
	}
	f.awaitConnected(len(ids))
	return f
}

func (f *fleet) start(args ...string) *process {
	f.Helper()
	p := processes.New(f, f.dir, args...).Launch(f)
	return &process{Cmd: p.Cmd, output: p.Log, end: p.End, code: p.Code}
}

func (f *fleet) run(code int, args ...string) string {
	f.Helper()
	p := f.start(args...)
	if got := p.code(); got != code {
		f.Fatalf("%v: the exit code is %d, not %d", args, got, code)
	}
	return p.output.String()
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) read(name string) string {
	content, err := os.ReadFile(f.path(name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		f.Fatal(err)
	}
	return string(content)
}

func (f *fleet) await(what string, holds func() bool) {
	f.Helper()
	(&servertest.Fleet{T: f.T}).Await(what, holds)
}

func (f *fleet) startServer() {
	f.server = f.start("server", "--listen", "127.0.0.1:0")
	f.await("the server is ready", func() bool { return strings.Contains(f.server.output.String(), "msg=ready") })
}

func (f *fleet) startAgent(id string, args ...string) {
	f.agents[id] = f.start(append([]string{agent.Mode, "--dir", f.path(id), "--id", id}, args...)...)
}

func (f *fleet) awaitConnected(count int) {
	f.Helper()
	f.await("the agents connect", func() bool {
		p := f.start("hosts")
		return p.code() == 0 && strings.Count(p.output.String(), " connected ") == count
	})
}

// gated notes each start, and waits for the file "open". It gives up with its folder.
const gated = "echo x >>starts; while test ! -e open -a -e starts; do sleep 0.02; done; echo through"

func (f *fleet) awaitStarts(count int) {
	f.Helper()
	f.await("the command starts", func() bool { return strings.Count(f.read("starts"), "x") >= count })
}

func (f *fleet) want(text, pattern string) {
	f.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		f.Errorf("no match for %q in:\n%s", pattern, text)
	}
}

func TestAKilledServerLosesAndRepeatsNothing(t *testing.T) {
	f := newFleet(t, "a1", "a2", "a3")
	client := f.start("run", "*", "cmd.run", gated, "--jid", "j1", "--output", "jsonl")
	f.await("the client has its job", func() bool { return strings.Contains(client.output.String(), `"a3"`) })
	f.awaitStarts(3)
	f.server.end(syscall.SIGKILL)
	f.startServer() // while the commands run
	f.awaitConnected(3)
	f.server.end(syscall.SIGKILL)
	servertest.Write(t, f.path("open"), "") // they end while it is away
	f.startServer()

	f.want(fmt.Sprint(client.code(), client.output), `(?s)^0 (.*?"host":"a\d"[^\n]*through){3}`)
	f.want(f.read("starts"), `^(x\n){3}$`)
	f.want(f.run(0, "events", "--replay", "salt/job/j1/ret/*"), `^(salt/job/j1/ret/a\d\t.*"return":"through".*\n){3}$`)
	f.want(f.run(0, "jobs", "list"), `^j1 .* 3 changed\n$`)
}

func TestAKilledAgentReportsUnknown(t *testing.T) {
	f := newFleet(t, "a")
	id := strings.TrimSpace(f.run(0, "run", "a", "cmd.run", gated, "--async", "--timeout", "3600"))
	f.awaitStarts(1)
	f.agents["a"].end(syscall.SIGKILL)
	f.startAgent("a")
	f.want(f.run(4, "jobs", "watch", id), `(?s)unknown.*the agent was killed`)
	f.want(f.read("starts"), `^x\n$`)
}

func TestCtrlCLeavesTheJobRunning(t *testing.T) {
	f := newFleet(t, "a", "b")
	client := f.start("run", "a", "cmd.run", gated)
	f.awaitStarts(1)
	f.want(fmt.Sprint(client.end(syscall.SIGINT)), "130")
	id := regexp.MustCompile(`drover jobs watch (\d{20})`).FindStringSubmatch(client.output.String())[1]

	rollout := f.start("run", "*", "cmd.run", gated, "--batch", "1", "--jid", "rollout")
	f.awaitStarts(2)
	rollout.end(syscall.SIGINT)
	servertest.Write(t, f.path("open"), "")
	f.want(f.run(0, "jobs", "watch", id), "through")
	f.want(f.run(4, "jobs", "watch", "rollout"), "not started: stopped by")
}

func TestSIGTERMIsACleanEnd(t *testing.T) {
	f := newFleet(t, "a")
	f.want(f.run(1, "server", "--listen", "127.0.0.1:0"), "in use by a process that is still running")
	f.want(f.run(1, agent.Mode, "--dir", f.path("a")), "in use by a process that is still running")
	client := f.start("run", "a", "cmd.run", gated)
	f.awaitStarts(1)
	f.want(fmt.Sprint(f.agents["a"].end(syscall.SIGTERM), client.code(), client.output), `(?s)^0 2 .*the agent was stopped`)
	f.want(fmt.Sprint(f.server.end(syscall.SIGTERM), " ", f.read("server/api.sock")), `^0 $`)
	f.want(f.run(1, "jobs"), "no server answers")
}

func TestOneTargetSpansBothKindsOfHost(t *testing.T) {
	f := newFleet(t, "web1", "web2")
	servertest.Write(t, f.path("hosts"), "web3 ansible_connection=local\nweb2 ansible_connection=drover greeting=hi\n")
	servertest.Write(t, f.path("motd.j2"), "{{ greeting | default('hello') }} {{ inventory_hostname }} on {{ ansible_facts.system }}\n")
	servertest.Write(t, f.path("site.yml"), `
- hosts: web*
  tasks:
    - template: {src: motd.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.txt"}
    - {shell: echo $PPID, register: parent}
    - debug: {msg: "{{ inventory_hostname }} under {{ parent.stdout }}"}
`)
	f.want(f.run(0, "run", "-i", "hosts", "web*", "test.echo", "all"), `web\[1-3\]`)
	played := f.run(0, "play", "-i", "hosts", "site.yml")
	f.want(played, fmt.Sprintf(`web1 under %d"`, f.agents["web1"].Process.Pid))
	f.want(played, fmt.Sprintf(`web2 under %d"`, f.agents["web2"].Process.Pid))
	f.want(f.read("web1.txt")+f.read("web2.txt")+f.read("web3.txt"), `^hello web1 on \w+\nhi web2 on \w+\nhello web3 on \w+\n$`)
	f.want(f.run(0, "jobs", "--limit", "1"), `play site.yml +2 changed`)

	f.want(f.run(0, "hosts", "-i", "hosts", "--match", "compound", "not G@id:web1 and G@kernel:*"), `(?s)not known: web3\n.*web2 +connected +127.0.0.1`)
	f.want(f.run(4, "run", "--match", "list", "web1,typo", "test.ping"), `no such host`)
	f.want(f.run(1, "run", "-i", "hosts", "web*", "test.ping", "--async"), "web3 would need this process")
	f.want(f.run(2, "run", "web*", "-a", "false {{ inventory_hostname }}", "--batch", "1", "--failhard"), "failhard, after web1")
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	f := &fleet{T: t, dir: t.TempDir()}
	shown := f.run(0, "demo")
	f.want(shown, `(?s)db\[1-2\].*web\[1-3\].*5 hosts.*3 hosts.*The message has changed.*States: 2 changed`)
	if _, err := os.Stat(regexp.MustCompile(`in (/.*)\n`).FindStringSubmatch(shown)[1]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("its folder is left: %v", err)
	}
}

// skipElections keeps a test of a cluster out of the quick tests.
func skipElections(t *testing.T) {
	if testing.Short() {
		t.Skip("a cluster's elections take many seconds")
	}
}
