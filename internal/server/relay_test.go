package server_test

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/relay"
	"example.com/drover/internal/transport/transporttest"
)

var hostA = transport.Endpoint{Connection: transport.Agent, Address: "a"}

func relayOf(f *servertest.Fleet) *relay.Dialer {
	return &relay.Dialer{Client: f.Client, About: *request("a", "play", "site.yml")}
}

func TestTheBusIsATransport(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, func(t *testing.T) transporttest.Target {
		f := servertest.New(t, "")
		link, a := transporttest.NewRelay(t, f.Address()), f.NewAgent("a", "")
		a.Token, a.Servers = f.Token(api.TokenRequest{}), []string{link.Address}
		a.Start()
		f.AwaitState("a", api.Connected)
		return transporttest.Target{Dialer: relayOf(f), Endpoint: hostA, Drop: func() {
			link.Cut()
			f.AwaitState("a", api.Lost)
			link.Mend()
			f.AwaitState("a", api.Connected)
		}}
	})
}

func TestAPlayLeavesOnlyItsOutcome(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	relay := relayOf(f)
	conn := must(relay.Dial(t.Context(), hostA))(t)
	result := must(conn.Call(t.Context(), &wire.Call{Function: "ping", Args: value.DictOf("data", "play-secret")}, wire.Streams{}))(t)
	want(t, result.Text("ping"), "play-secret")
	for _, outcome := range []event.Outcome{event.Changed, event.OK} {
		relay.History.Event(event.HostDone{Result: &event.Result{Host: "a", Outcome: outcome}})
	}
	conn.Close()
	want(t, relay.Close(), nil)

	listed := must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)
	want(t, listed[0].Play && listed[0].Done, true)
	want(t, listed[0].Outcomes, map[event.Outcome]int{event.Changed: 1})
	want(t, stored(t, f.Dir, "play-secret"), false)
}

func TestAKilledPlayStartsNothingMore(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	relay, g := relayOf(f), newGate(f)
	defer relay.Close()
	conn := must(relay.Dial(t.Context(), hostA))(t)
	ended := make(chan error)
	go func() {
		_, err := conn.Call(t.Context(), &wire.Call{Shell: &wire.Shell{Command: g.command()}}, wire.Streams{})
		ended <- err
	}()
	g.await(1)
	id := must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)[0].ID
	want(t, f.Client.Stop(t.Context(), id, api.Stop{Kill: true}), nil)
	want(t, <-ended != nil, true)
	_, err := relay.Dial(t.Context(), hostA)
	wantIn(t, err, "was killed by")
}

func TestAPlayGoesOnAfterARestart(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	relay := relayOf(f)
	defer relay.Close()
	must(relay.Dial(t.Context(), hostA))(t)
	f.Server.Close()
	f.Start()
	f.AwaitState("a", api.Connected)
	f.Await("the first play is over", func() bool {
		return must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)[0].Outcomes[event.Unknown] == 1
	})
	conn := must(relay.Dial(t.Context(), hostA))(t)
	want(t, must(conn.Call(t.Context(), &wire.Call{Function: "ping"}, wire.Streams{}))(t).Text("ping"), "pong")
}

func TestNoHostHasSucceededInAPlayThatFailedElsewhere(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	for _, failed := range []bool{false, true} {
		play := must(f.Client.StartPlay(t.Context(), request("a", "play", "site.yml")))(t)
		want(t, play.Report(t.Context(), api.Report{Returns: []job.Return{{Host: "a", Outcome: event.Changed}}, FailedElsewhere: failed}), nil)
		said := must(f.Client.Runner(t.Context(), job.Call{Function: "jobs.exit_success", Args: value.NewList(play.ID)}))(t)
		want(t, said.(*value.Dict).Get("a"), !failed)
	}
}
