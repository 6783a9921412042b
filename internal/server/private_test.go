package server_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server/servertest"
)

func TestAPrivateResultArrivesAfterARestartOrIsNoSuccess(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	g := newGate(f)
	early, late := request("a", "test.echo", "early-secret"), request("a", "cmd.run", g.command()+"; echo late-secret")
	early.NoLog, late.NoLog = true, true
	lost, kept := f.Begin(early), f.Begin(late)
	want(t, outcomes(f.Wait(lost)), "a:ok")
	g.await(1)
	f.Server.Close()
	f.Start()
	g.open()
	want(t, f.Wait(kept)["a"].Results[0].Text("return"), "through\nlate-secret")
	want(t, outcomes(f.Wait(lost)), "a:unknown/result_lost")
	want(t, must(f.Client.Status(t.Context(), lost.ID, ""))(t).Returns[0].Outcome, event.OK)
	want(t, stored(t, f.Dir, "late-secret"), false)
}

func TestTheValuesOfAnEnvironmentAreNotStored(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	const line = "echo shown $TOKEN"
	named, listed := request("a", "cmd.run", line), request("a", "cmd.run_stdout", line)
	named.Calls[0].Kwargs = value.DictOf("env", value.DictOf("TOKEN", "env-secret"))
	listed.Calls[0].Kwargs = value.DictOf("env", value.NewList(value.DictOf("TOKEN", "env-secret")))
	positional := request("a", "cmd.run_bg", "true", nil, nil, nil, "/bin/sh", true, map[string]string{"TOKEN": "env-secret"})
	want(t, outcomes(f.Run(positional)), "a:changed")
	whole := request("a", "cmd.run", line)
	whole.Env = map[string]string{"TOKEN": "env-secret"}
	for _, started := range []*api.Started{f.Begin(named), f.Begin(listed), f.Begin(whole)} {
		want(t, f.Wait(started)["a"].Results[0].Text("return"), "shown env-secret")
		kept := must(f.Client.Status(t.Context(), started.ID, ""))(t)
		want(t, kept.Returns[0].Results[0].Text("return"), "shown ********")
		wantIn(t, string(must(json.Marshal(kept.Work))(t)), `"TOKEN":"********"`)
	}

	for _, text := range []any{"TOKEN=env-secret", "A=1 TOKEN=env-secret", `{"TOKEN": "env-secret"}`, value.NewList("TOKEN=env-secret")} {
		asText := request("a", "cmd.run", line)
		asText.Calls[0].Kwargs = value.DictOf("env", text)
		started := f.Begin(asText)
		want(t, f.Wait(started)["a"].Results[0].Text("return"), "shown env-secret")
		want(t, must(f.Client.Status(t.Context(), started.ID, ""))(t).Returns[0].Results[0].Text("return"), "shown ********")
	}

	g := newGate(f)
	named.Calls[0].Args = value.NewList(g.command())
	waiting := f.Begin(named)
	g.await(1)
	running := f.Value("a", "saltutil.running")
	want(t, []bool{strings.Contains(running, "TOKEN"), strings.Contains(running, "env-secret")}, []bool{true, false})
	g.open()
	f.Wait(waiting)
	want(t, stored(t, f.Dir, "env-secret"), false)
}

func TestTheArgumentsOfAPillarsScheduleAreNotStored(t *testing.T) {
	t.Parallel()
	pillar := t.TempDir()
	servertest.Write(t, filepath.Join(pillar, "top.sls"), "base: {a: [dump]}")
	servertest.Write(t, filepath.Join(pillar, "dump.sls"), "schedule: {dump: {function: shell, args: ['echo dumped # pillar-secret'], hours: 1, run_on_start: true}}")
	f := servertest.New(t, "pillar_roots: {base: ["+pillar+"]}")
	f.Join("a", "")
	f.Await("its first run", func() bool { return len(replay(t, f, "salt/job/*/ret/a")) > 0 })
	want(t, f.Value("a", "schedule.run_job", "dump") != "", true)
	f.Await("its second", func() bool { return len(replay(t, f, "salt/job/*/ret/a")) > 2 })
	want(t, replay(t, f, "salt/job/*/ret/a")[0].Data.Dict("return").Text("stdout"), "dumped")
	want(t, stored(t, f.Dir, "pillar-secret"), false)
}
