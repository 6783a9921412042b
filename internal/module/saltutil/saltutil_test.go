package saltutil

import (
	"slices"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func TestJobs(t *testing.T) {
	agent := &moduletest.Agent{Running: []*value.Dict{
		value.DictOf("pid", 7, "jid", "20261225043306246977", "fun", "test.sleep"),
		value.DictOf("pid", 7, "jid", "2", "fun", []string{"test.ping", "cmd.run"}),
	}}
	moduletest.Steps(t, Modules(), module.Call{Agent: agent, Check: true}, []moduletest.Step{
		{"saltutil.kill_job|2", `changed 'Signal 9 sent to job 2 at pid 7'`},
	})
	moduletest.Steps(t, Modules(), module.Call{Agent: agent}, []moduletest.Step{
		{"saltutil.find_job|20261225043306246977", `{'pid': 7, 'jid': '20261225043306246977', 'fun': 'test.sleep'}`},
		{"saltutil.find_job|3", `{}`},
		{"saltutil.is_running|cmd.*", `[{'pid': 7, 'jid': '2', 'fun': ['test.ping', 'cmd.run']}]`},
		{"saltutil.signal_job|2|19", `failed: can only be ended`},
		{"saltutil.term_job|2", `changed 'Signal 15 sent to job 2 at pid 7'`},
		{"saltutil.kill_job|2", `''`},
		{"saltutil.signal_job|20261225043306246977|2", `changed 'Signal 2 sent to job 20261225043306246977 at pid 7'`},
		{"saltutil.running", `[]`},
	})
}

func TestRefreshesAndEvents(t *testing.T) {
	agent := &moduletest.Agent{Served: []string{"mine"}, Facts: value.DictOf("os", "Debian", "rack", 1)}
	moduletest.Steps(t, Modules(), module.Call{Agent: agent, Check: true}, []moduletest.Step{
		{"saltutil.sync_all", `skipped`},
		{"event.send|t", `skipped`},
	})
	moduletest.Steps(t, Modules(), module.Call{Agent: agent, Env: []string{"A=1", "B=2"}}, []moduletest.Step{
		{"saltutil.refresh_grains", `True`},
		{"saltutil.refresh_grains|refresh_pillar=False", `True`},
		{"saltutil.refresh_pillar|wait=True", `True`},
		{"sys.reload_modules", `True`},
		{"saltutil.sync_modules", `changed ['modules.mine']`},
		{"saltutil.sync_all", `{'modules': []}`},
		{"event.send|myco/done|{version: 3}|note=hi", `True`},
		{"event.send|t|with_env=[A, C]|with_grains=True", `True`},
		{"event.send|t|with_env=A", `failed: true or a list of names`},
		{"event.send|t|with_pillar=True", `failed: with_pillar is not supported`},
		{"event.send|t|preload={id: db1}", `failed: preload is not supported`},
		{"event.fire_master|{a: 1}|myco/raw", `True`},
	})
	want := []string{"grains", "pillar", "grains", "pillar", "modules", "pillar", `myco/done {'note': 'hi', 'version': 3}`,
		`t {'environ': {'A': '1'}, 'grains': {'os': 'Debian', 'rack': 1}}`, `myco/raw {'a': 1}`}
	if !slices.Equal(agent.Log, want) {
		t.Errorf("the agent was asked %q, want %q", agent.Log, want)
	}
	moduletest.Steps(t, Modules(), module.Call{}, []moduletest.Step{{"saltutil.running", `failed: needs the host's agent`}})
}
