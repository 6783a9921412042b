package server_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
)

func TestASyndicGivesTheSameOutcomes(t *testing.T) {
	upper, _ := fleetOf(t, "syndics: [east]", "own")
	lower := servertest.New(t, "{id: east, syndic_master: '"+upper.Address()+"', syndic_finger: '"+upper.Pin()+"'}")
	unlisted := servertest.New(t, "{id: west, syndic_master: '"+upper.Address()+"', syndic_finger: '"+upper.Pin()+"'}")
	lower.Join("a", "grains: {rack: 7}")
	lower.Join("own", "") // that id is taken above
	takeDown(lower, lower.Join("down", ""))
	upper.AwaitState("east", api.Pending)
	decide(upper, api.Accept, "east", link.Pending)
	upper.AwaitState("a", api.Connected)
	upper.AwaitState("down", api.Lost)
	upper.Await("the second key shows", func() bool {
		return keyStates(upper) == "a:accepted down:accepted east:accepted own:accepted own:denied"
	})
	upper.Await("west is refused", func() bool { return strings.Contains(unlisted.Log.String(), "does not list west") })

	for _, command := range []string{"exit 3", "yes | head -c 1500000"} {
		direct, through := lower.Run(request("*", "cmd.run", command)), upper.Run(request("*", "cmd.run", command))
		want(t, outcomes(through), outcomes(direct))
		want(t, through["a"].Results[0].Get("return") == direct["a"].Results[0].Get("return"), true)
	}
	byGrain := request("rack:7", "test.echo", "private")
	byGrain.Match, byGrain.NoLog = "grain", true
	want(t, upper.Run(byGrain)["a"].Results[0].Get("return"), "private")

	relay := relayOf(upper)
	defer relay.Close()
	want(t, must(must(relay.Dial(t.Context(), hostA))(t).Call(t.Context(), &wire.Call{Function: "ping"}, wire.Streams{}))(t).Text("ping"), "pong")

	g := newGate(upper)
	patient := request("a", "cmd.run", g.command())
	patient.Timeout = 60
	started := upper.Begin(patient)
	g.await(1)
	lower.Server.Close()
	upper.AwaitState("a", api.Lost)
	wantIn(t, upper.Run(request("a", "test.ping"))["a"].Message, "unreachable through the syndic east")
	g.open()
	lower.Start()
	want(t, outcomes(upper.Wait(started)), "a:changed")
	want(t, g.starts(), 1)
}

func TestAnAgentAnswersSeveralServers(t *testing.T) {
	first, _ := fleetOf(t, "auto_accept: true")
	second, third := servertest.New(t, "auto_accept: true"), servertest.New(t, "")
	alias := strings.Replace(first.Address(), "127.0.0.1", "localhost", 1)
	first.NewAgent("listed", "trust_first_server: true\nmaster: ['no such name', '"+first.Address()+"', '"+alias+"', '"+second.Address()+"']").Start()
	joined := first.NewAgent("joined", "")
	joined.Token = first.Token(api.TokenRequest{}) + "," + third.Token(api.TokenRequest{})
	joined.Start()
	for f, ids := range map[*servertest.Fleet][]string{first: {"listed", "joined"}, second: {"listed"}, third: {"joined"}} {
		for _, id := range ids {
			f.AwaitState(id, api.Connected)
			same := request(id, "test.ping")
			same.ID = id // each server has its own job ids
			want(t, outcomes(f.Run(same)), id+":ok")
		}
	}
	want(t, keyStates(first), "joined:accepted listed:accepted")
	first.Value("listed", "grains.setval", "shared", "yes")
	want(t, second.Value("listed", "grains.get", "shared"), "yes")
}

func TestFailoverUsesOneServerAtATime(t *testing.T) {
	first, _ := fleetOf(t, "auto_accept: true")
	second := servertest.New(t, "auto_accept: true")
	first.NewAgent("a", "{trust_first_server: true, master_type: failover, master: ['"+first.Address()+"', '"+second.Address()+"']}").Start()
	first.AwaitState("a", api.Connected)
	want(t, first.Value("a", "test.ping"), "True")
	want(t, keyStates(second), "")
	first.Server.Close()
	second.AwaitState("a", api.Connected)
}

func TestARestoredBackupAcceptsTheOldAgents(t *testing.T) {
	f, agents := fleetOf(t, "", "a", "offline")
	takeDown(f, agents["offline"])
	large := f.Begin(request("a", "cmd.run", "yes | head -c 1500000"))
	f.Wait(large)
	g := newGate(f)
	queued := request("offline", "cmd.run", g.command())
	queued.Queue = 3600
	pending := f.Begin(queued)
	var backup bytes.Buffer
	must(f.Client.Backup(t.Context(), &backup))(t)
	f.Server.Close()

	_, err := server.Restore(f.Dir, bytes.NewReader(backup.Bytes()), false)
	wantIn(t, err, "holds a server already")
	must(0, os.RemoveAll(filepath.Join(f.Dir, "private")))(t)
	_, err = server.Restore(f.Dir, bytes.NewReader(backup.Bytes()[:backup.Len()-4]), false)
	wantIn(t, err, "cut short")
	must(server.Restore(f.Dir, &backup, false))(t)

	f.Start()
	agents["offline"].Start()
	f.AwaitState("a", api.Connected)
	f.AwaitState("offline", api.Connected)
	want(t, len(f.Wait(large)["a"].Results[0].Text("return")), 1_499_999)
	want(t, outcomes(f.Wait(pending)), "offline:unknown/unknown")
	want(t, outcomes(f.Run(request("*", "test.ping"))), "a:ok offline:ok")
	want(t, g.starts(), 0)
}

func TestUnderFailoverTheScheduleReportsToTheServerInUse(t *testing.T) {
	t.Parallel()
	first, second := servertest.New(t, "auto_accept: true"), servertest.New(t, "auto_accept: true")
	first.NewAgent("a", "{trust_first_server: true, master_type: failover, master: ['"+first.Address()+"', '"+second.Address()+"'], schedule: {beat: {function: test.ping, seconds: 1}}}").Start()
	first.AwaitState("a", api.Connected)
	first.Server.Close()
	second.Await("a scheduled result", func() bool { return len(replay(t, second, "salt/job/*/ret/a")) > 0 })
}
