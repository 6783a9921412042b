package salt

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/relay"
)

// oneHost starts a server and web1, which salt-call runs on.
func oneHost(t *testing.T, settings, pillar string) *fleet {
	t.Helper()
	t.Parallel()
	f := &fleet{Fleet: servertest.New(t, "pillar_roots: {base: [pillar]}", "pillar/top.sls", "base: {'*': [all]}", "pillar/all.sls", pillar)}
	f.agents = map[string]*servertest.Agent{"web1": f.Join("web1", settings)}
	return f
}

func (f *fleet) onHost(want string, words ...string) {
	f.T.Helper()
	if got := f.run(append([]string{"salt-call"}, words...)...); !strings.Contains(got.Stdout+got.Stderr, want) {
		f.T.Errorf("%q gave %+v, want %s", words, got, want)
	}
}

// awaitEvents returns those whose tags begin with prefix, once there are count.
func (f *fleet) awaitEvents(prefix string, count int) (events []*api.Event) {
	f.T.Helper()
	f.Await("events under "+prefix, func() bool {
		events, _ = f.since("")
		events = slices.DeleteFunc(events, func(e *api.Event) bool { return !strings.HasPrefix(e.Tag, prefix) })
		return len(events) >= count
	})
	return events
}

func TestRecordedBeacons(t *testing.T) {
	var rows []*value.Dict
	for line := range strings.Lines(strings.ReplaceAll(testdata(t, "events.jsonl"), "db1", "web1")) {
		if row := dict(t, line); row.Text("scene") == "beacon" {
			rows = append(rows, row)
		}
	}
	// An idle machine is within the recorded bounds of 0.
	f := oneHost(t, strings.ReplaceAll(asJSON(t, rows[0].Dict("trigger").Dict("minion config")), "[0.0,0.0]", "[-1,-1]"), "")
	for _, row := range rows {
		got := f.awaitEvents(row.Text("tag"), 1)[0]
		if got.Tag != row.Text("tag") || !slices.Equal(got.Data.Keys(), row.Dict("data").Keys()) || got.Data.Text("id") != "web1" {
			t.Errorf("got %s %s, want the like of %s", got.Tag, value.Repr(got.Data), value.Repr(row))
		}
	}
	f.onHost("Added beacon", "beacons.add", "diskusage", "[{'/.*': 0%}]")
	f.awaitEvents("salt/beacon/web1/diskusage/", 1)
}

func TestAHostGoesOnWithoutItsServer(t *testing.T) {
	f := oneHost(t, "", "schedule: {tick: {function: test.echo, args: [hi], days: 1, metadata: {by: pillar}}}")
	web1 := f.agents["web1"]
	f.Await("the pillar's entry is there", func() bool { return strings.Contains(f.Value("web1", "schedule.list"), "tick") })
	f.Server.Close()
	web1.Stop()
	f.onHost("is not running", "schedule.list")
	web1.Start()
	web1.AwaitLog("cannot connect")
	f.Await("the socket is there", func() bool { return f.run("salt-call", "schedule.list").Exit == 0 })
	f.onHost("Scheduling Job tick", "schedule.run_job", "tick")
	for _, tag := range []string{"myco/1", "myco/2", "myco/3"} {
		f.onHost("True", "event.send", tag)
	}
	f.onHost("the server's or another host's", "event.send", "salt/beacon/db1/load/")
	f.onHost("True", "event.fire", "{}", "myco/local")
	web1.AwaitLog("a scheduled run has ended")
	web1.Stop()
	web1.Start()

	f.Start()
	var tags []string
	for _, e := range f.awaitEvents("myco/", 3) {
		tags = append(tags, e.Tag)
	}
	if got := strings.Join(tags, " "); got != "myco/1 myco/2 myco/3" {
		t.Error("the server has", got)
	}
	f.Await("the run is in the history", func() bool {
		return slices.ContainsFunc(f.awaitEvents("salt/job/", 1), func(e *api.Event) bool {
			return e.Data.Text("schedule") == "tick" && e.Data.Text("return") == "hi" && e.Data.Dict("metadata").Text("by") == "pillar"
		})
	})

	servertest.Write(t, filepath.Join(f.Dir, "pillar/all.sls"), "schedule: {nap: {function: test.sleep, args: [600], run_on_start: true}}")
	f.onHost("True", "event.fire", "{}", "pillar_refresh")
	f.Await("the new entry runs", func() bool { return strings.Contains(f.Value("web1", "saltutil.running"), "schedule nap") })
	servertest.Write(t, filepath.Join(web1.Dir, "modules/mine"), "#!/bin/sh\necho '{\"return\": \"found\"}'")
	f.onHost("True", "event.fire", "{}", "module_refresh")
	f.Await("the new module is found", func() bool { return f.Value("web1", "mine") == "found" })
}

func TestOnlyWhatRunsOnAHostIsScheduled(t *testing.T) {
	f := oneHost(t, "", "")
	for _, m := range workspace.Builtin().Modules.All() {
		if builtin.Shared().Find(m.Name) == nil {
			f.onHost("needs a controller", "schedule.add", "a", "seconds=9", "function="+m.Name)
		}
	}
	f.onHost("needs a controller", "schedule.add", "a", "seconds=9", "function=copy", "job_kwargs={src: a, dest: b}")
	f.onHost("is not available", "schedule.add", "a", "seconds=9", "function=no.such")
	f.onHost("missing 1 required", "schedule.add", "a", "seconds=9", "function=test.echo")
	f.onHost("Added job", "schedule.add", "a", "days=9", "function=copy", "job_kwargs={src: a, dest: b, remote_src: true}")
}

func TestARecordIsStoredOnce(t *testing.T) {
	f := oneHost(t, "", "")
	f.agents["web2"] = f.Join("web2", "")
	for _, id := range []string{"web1", "web2", "web1", "web2"} {
		source := servertest.Must(agent.Borrow(servertest.Must(agent.LoadConfig(f.agents[id].Dir, "", slog.New(slog.DiscardHandler)))(t)))(t)
		defer source.Close()
		send := func(record *link.Record) error {
			answer := servertest.Must(source.Ask(t.Context(), &link.Ask{Record: record}))(t)
			defer answer.Close()
			_, err := io.ReadAll(answer)
			return err
		}
		servertest.Must(0, send(&link.Record{ID: "same", Work: servertest.Request(id, "test.ping").Work, Return: job.Return{Outcome: event.OK}}))(t)
		if err := send(&link.Record{ID: "empty"}); !errors.Is(err, link.ErrRefused) {
			t.Error("a record without a call:", err)
		}
	}
	hosts := map[string]string{}
	for _, j := range servertest.Must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t) {
		hosts[j.ID] = j.Expression
	}
	if len(hosts) != 2 || hosts["same"] != "web1" {
		t.Error("the history has", hosts)
	}
}

func TestAPlayDoesNotSetOffItsOwnBeacon(t *testing.T) {
	dir := t.TempDir()
	watch := "files: {" + dir + ": {mask: [create]}}"
	f := oneHost(t, "beacons: {inotify: ["+watch+", disable_during_state_run: true], witness: [beacon_module: inotify, "+watch+"]}", "")
	f.Await("both watch", func() bool { return strings.Count(f.agents["web1"].Log.String(), "is watching") == 2 })
	relay := &relay.Dialer{Client: f.Client, About: *servertest.Request("web1", "play", "site.yml")}
	conn := servertest.Must(relay.Dial(t.Context(), transport.Endpoint{Connection: transport.Agent, Address: "web1"}))(t)
	servertest.Must(conn.Call(t.Context(), &wire.Call{Function: "file", Args: value.DictOf("path", dir+"/during", "state", "touch")}, wire.Streams{}))(t)
	f.awaitEvents("salt/beacon/web1/witness/", 1)
	conn.Close()
	relay.Close()
	var events []*api.Event
	f.Await("the beacon is back", func() bool {
		servertest.Must(os.MkdirTemp(dir, "after"))(t)
		events = f.awaitEvents("salt/beacon/web1/inotify/", 0)
		return len(events) > 0
	})
	if path := events[0].Data.Text("path"); !strings.HasPrefix(path, dir+"/after") {
		t.Error("it reported", path)
	}
}
