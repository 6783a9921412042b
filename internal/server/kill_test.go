package server_test

import (
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport/transporttest"
)

func TestAKillReachesAHostThatWasGivenUpOn(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "timeout: 0.1")
	link, a := transporttest.NewRelay(t, f.Address()), f.NewAgent("a", "")
	a.Token, a.Servers = f.Token(api.TokenRequest{}), []string{link.Address}
	a.Start()
	f.AwaitState("a", api.Connected)
	g := newGate(f)
	before, after := f.Begin(request("a", "cmd.run", g.command())), f.Begin(request("a", "cmd.run", g.command()))
	g.await(2)
	link.Cut()
	f.AwaitState("a", api.Lost)
	want(t, f.Client.Stop(t.Context(), before.ID, api.Stop{Kill: true}), nil)
	want(t, outcomes(f.Wait(before))+outcomes(f.Wait(after)), "a:unknown/unknowna:unknown/unknown")
	want(t, f.Client.Stop(t.Context(), after.ID, api.Stop{Kill: true}), nil)
	f.Server.Close()
	f.Start()
	link.Mend()
	for _, started := range []*api.Started{before, after} {
		f.Await("the job is ended", func() bool { return outcomes(f.Wait(started)) == "a:failed/stopped" })
	}
}
