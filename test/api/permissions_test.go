package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server/servertest"
)

func TestPermissionIsTestedAgainstTheResolvedHosts(t *testing.T) {
	m := newTeam(t, "nodegroups: {front: 'web* or db1'}")
	web := m.as("web")
	for _, c := range []struct {
		target, match string
		hosts         []string
		want          any
	}{
		{"web*", "", nil, "[web1 web2]"},
		{"role:web", "grain", nil, "[web1 web2]"},
		{"* and not db1", "compound", nil, "[web1 web2]"},
		{"*", "", nil, "[web1 web2]"},
		{"front", "nodegroup", nil, "[web1 web2]"},
		{"web1|db1", "pcre", nil, "[web1]"},
		{"db1", "", nil, api.Forbidden},
		{"web1,db1", "list", nil, api.Forbidden},
		{"web1", "", []string{"db1"}, api.Forbidden},
		{"web1,db9", "list", nil, api.Forbidden}, // as if it existed
		// A right guess at another host's grains or pillar looks like a wrong one.
		{"role:s3*", "grain", nil, api.Forbidden},
		{"role:xx*", "grain", nil, api.Forbidden},
		{"web1 or G@role:s3*", "compound", nil, "[web1]"},
		{"web1 or I@password:s3*", "compound", nil, "[web1]"},
		{"web1 or I@password:xx*", "compound", nil, "[web1]"},
	} {
		request := servertest.Request(c.target, "test.ping")
		request.Match, request.Hosts = c.match, c.hosts
		if started, err := web.Start(t.Context(), request); err != nil {
			want(t, []any{c.target, api.CodeOf(err)}, []any{c.target, c.want})
			wantNotIn(t, err, "db1")
		} else {
			want(t, []any{c.target, started.Hosts, started.Undecided}, []any{c.target, c.want, []string{}})
		}
	}
	subset := servertest.Request("*", "test.ping")
	subset.Subset = 3
	want(t, must(web.Start(t.Context(), subset))(t).Hosts, "[web1 web2]")
	compound := servertest.Request("web1", "test.ping")
	compound.Calls = append(compound.Calls, job.Call{Function: "cmd.run", Args: value.NewList("true")})
	environment := servertest.Request("web1", "test.ping")
	environment.Env = map[string]string{"LD_PRELOAD": "/tmp/x.so"}
	for _, request := range []*job.Request{compound, environment} {
		want(t, api.CodeOf(errorOf(web.Start(t.Context(), request))), api.Forbidden)
	}
}

func TestArgumentsAreHeldToThePermission(t *testing.T) {
	m := newTeam(t, "")
	client := m.as("uptime")
	want(t, m.Wait(must(client.Start(t.Context(), servertest.Request("db1", "cmd.run", "echo hi")))(t))["db1"].Outcome, "changed")
	wantIn(t, errorOf(client.Start(t.Context(), servertest.Request("db1", "cmd.run", "echo hi; id"))), "uptime may not call cmd.run with these arguments on db1")
}

func TestAUserSeesOnlyTheirHosts(t *testing.T) {
	m := newTeam(t, "")
	ping, command := m.Begin(servertest.Request("*", "test.ping")), m.Begin(servertest.Request("*", "cmd.run", "echo by root"))
	halting := servertest.Request("*", "test.exception")
	halting.Batch, halting.FailHard = "1", true
	halted := m.Begin(halting)
	naming := servertest.Request("web1 or db1 or G@role:s3cret", "test.ping")
	naming.Match, naming.Metadata = "compound", value.DictOf("reaction", "ping", "tag", "salt/beacon/db1/load")
	named := m.Begin(naming)
	for _, started := range []*api.Started{ping, command, halted, named} {
		m.Wait(started)
	}
	m.Value("db1", "event.send", "backup/done")
	m.Value("web1", "event.send", "deploy/done")
	want(t, m.Client.SendEvent(t.Context(), "operators/own", nil), nil)

	everything := func(client *api.Client) string {
		all := []any{must(client.Hosts(t.Context(), api.HostQuery{Grains: true}))(t), must(client.Jobs(t.Context(), api.JobQuery{}))(t)}
		for _, started := range []*api.Started{ping, command, halted, named} {
			if status, err := client.Status(t.Context(), started.ID, ""); err == nil {
				all = append(all, status)
			}
			for update := range client.Updates(t.Context(), api.Watched{ID: started.ID}) {
				all = append(all, update)
			}
		}
		for e, err := range client.Events(t.Context(), api.EventQuery{After: "0-0", NoFollow: true}) {
			all = append(all, must(e, err)(t))
		}
		for _, runner := range []string{"manage.status", "jobs.list_jobs", "jobs.last_run", "jobs.active"} {
			v, _ := client.Runner(t.Context(), job.Call{Function: runner}) // not every user may
			all = append(all, v)
		}
		return asJSON(t, all)
	}
	web, reader, all := everything(m.as("web")), everything(m.as("reader")), everything(m.as("everything"))
	for _, part := range []string{"db1", "s3cret", "backup/done", "operators/own"} {
		wantIn(t, all, part)
		wantNotIn(t, web+reader, part)
	}
	wantIn(t, web, "salt/job/"+ping.ID+"/ret/web2")
	wantIn(t, web, "deploy/done")
	wantIn(t, web, `"expected":2,"outcomes":{"ok":2}`)
	wantIn(t, web, "failhard, after another host")
	wantNotIn(t, web, "by root") // test.* is no right to read that, and @jobs is
	wantIn(t, reader, "by root")
	wantIn(t, reader, `{"up":["web1","web2"],"down":[]}`)

	ofHost := must(m.Client.Jobs(t.Context(), api.JobQuery{Host: "db1"}))(t)
	want(t, []any{len(ofHost), ofHost[4].Expected, ofHost[4].Outcomes}, "[5 1 map[ok:1]]")
	want(t, len(must(m.as("reader").Jobs(t.Context(), api.JobQuery{Host: "db1"}))(t)), 0)
}

func TestEachRelayedCallIsChecked(t *testing.T) {
	m := newTeam(t, "")
	play := must(m.as("deployer").StartPlay(t.Context(), servertest.Request("web1", "play")))(t)
	want(t, api.CodeOf(errorOf(play.Relay(t.Context(), "db1"))), api.Forbidden)
	conn := must(play.Relay(t.Context(), "web1"))(t)
	host := wire.NewClient(conn, conn, func() { conn.Close() })
	defer host.Close()
	want(t, must(host.Call(t.Context(), &wire.Call{Function: "ansible.builtin.ping"}, wire.Streams{}))(t).Get("ping"), "pong")
	marker := filepath.Join(t.TempDir(), "ran")
	for name, call := range map[string]*wire.Call{
		"another function": {Function: "shell", Args: value.DictOf("cmd", "touch "+marker)},
		"a shell":          {Function: "ping", Shell: &wire.Shell{Command: "touch " + marker}},
		"a program":        {Function: "ping", Program: &wire.Program{}},
		"Python":           {Function: "ping", Python: &wire.Python{}},
		"an environment":   {Function: "ping", Env: map[string]string{"PATH": "/tmp"}},
		"a folder":         {Function: "ping", Async: &wire.Async{Dir: marker}},
		"become's program": {Function: "ping", Become: &wire.Become{Method: "sudo", User: "x", Exe: "touch", Flags: marker}},
		"another half":     {Function: "_fetch", Args: value.DictOf("src", "/etc/hostname")},
	} {
		want(t, []any{name, wire.CodeOf(errorOf(host.Call(t.Context(), call, wire.Streams{})))}, []any{name, wire.Forbidden})
	}
	// A method is one of three, and no program's name.
	wantIn(t, fmt.Sprint(host.Call(t.Context(), &wire.Call{Function: "ping", Become: &wire.Become{Method: "touch", User: marker}}, wire.Streams{})), "sudo, su")
	if _, err := os.Stat(marker); err == nil {
		t.Error("a refused call has run")
	}
}

func TestTheServersPlaybookHasItsRequestersPermissions(t *testing.T) {
	dir := t.TempDir()
	m := newTeam(t, "", "files/vars/not_one.yml", "[{hosts: all}]", "files/data.yml", "a: 1", "files/site.yml", strings.ReplaceAll(`
- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: "new\n", dest: "DIR/{{ inventory_hostname }}"}
    - {shell: touch DIR/shell, ignore_errors: true}
    - {ping: , delegate_to: db1, ignore_unreachable: true}
`, "DIR", dir))
	token := m.session("deployer").Token
	want(t, m.ask("GET /v1/playbooks", token, "").body, `[{"playbook":"ping.yml"},{"playbook":"site.yml"}]`+"\n")
	want(t, m.ask("POST /v1/playbooks", token, `{"playbook": "../config.yml", "target": "web1"}`).StatusCode, 404)
	want(t, m.ask("POST /v1/playbooks", m.session("web").Token, `{"playbook": "site.yml", "target": "web1"}`).StatusCode, 403)
	lines := m.ask("POST /v1/playbooks", token, `{"playbook": "site.yml", "target": "web1", "diff": true}`).body
	for _, part := range []string{`"after":"new\n"`, "deployer may not call shell on web1", `"event":"recap"`} {
		wantIn(t, strings.ReplaceAll(lines, `": "`, `":"`), part)
	}
	made := must(os.ReadDir(dir))(t)
	want(t, []any{len(made), made[0].Name()}, "[1 web1]")
	last := must(m.Client.Jobs(t.Context(), api.JobQuery{}))(t)[0]
	want(t, []any{last.User, last.Calls[0].Positional(), last.Expected}, "[deployer [site.yml] 1]")
	wantIn(t, lines, `{"event":"job","id":"`+last.ID)
}

func TestKeysAreDecidedOneByOne(t *testing.T) {
	m := newTeam(t, "")
	keeper, web3, db2 := m.as("keeper"), m.addPending("web3"), m.addPending("db2")
	want(t, len(must(keeper.Keys(t.Context()))(t)), 3)
	want(t, api.CodeOf(keeper.ChangeKeys(t.Context(), api.Accept, []api.Key{web3, db2})), api.Forbidden)
	want(t, api.CodeOf(keeper.ChangeKeys(t.Context(), api.Delete, []api.Key{web3})), api.Forbidden)
	m.AwaitState("web3", api.Pending)
	wantIn(t, m.ask("POST /", m.session("keeper").Token, `{"client": "wheel", "fun": "key.accept", "match": "*"}`).body, `"return": {"minions": ["web3"]}`)
	m.AwaitState("web3", api.Connected)
	m.AwaitState("db2", api.Pending)

	m.NewAgent("web1", m.Master()).Start()
	var second []api.Key
	m.Await("a second key is denied", func() bool { second = must(keeper.Keys(t.Context()))(t)[1:2]; return second[0].State == "denied" })
	wantIn(t, keeper.ChangeKeys(t.Context(), api.Accept, second), "takes key.delete")

	must(keeper.NewToken(t.Context(), api.TokenRequest{Host: "web4"}))(t)
	for _, wanted := range []api.TokenRequest{{}, {Host: "db3"}} {
		want(t, api.CodeOf(errorOf(keeper.NewToken(t.Context(), wanted))), api.Forbidden)
	}
	for _, wanted := range []api.TokenRequest{{Admin: "x"}, {User: "admin", Auth: "file"}, {Server: true}} {
		want(t, api.CodeOf(errorOf(m.as("everything").NewToken(t.Context(), wanted))), api.Forbidden)
	}
}

func TestOnlyItsOwnerOrAnEqualStopsAJob(t *testing.T) {
	m := newTeam(t, "")
	web := m.as("web")
	wide, narrow := m.Begin(servertest.Request("*", "test.sleep", 600)), m.Begin(servertest.Request("web1", "test.sleep", 600))
	want(t, api.CodeOf(web.Stop(t.Context(), wide.ID, api.Stop{Kill: true})), api.Forbidden)
	want(t, api.CodeOf(m.as("reader").Stop(t.Context(), narrow.ID, api.Stop{Kill: true})), api.Forbidden)
	want(t, web.Stop(t.Context(), narrow.ID, api.Stop{Kill: true}), nil)
}
