package server_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestAnAgentWithOnlyAnAddressObeysNobody(t *testing.T) {
	t.Parallel()
	f, other := servertest.New(t, "auto_accept: true"), servertest.New(t, "auto_accept: true")
	address := "master: " + f.Address()
	a := f.NewAgent("a", address)
	_, err := agent.Open(t.Context(), must(agent.LoadConfig(a.Dir, "", slog.New(slog.DiscardHandler)))(t))
	wantIn(t, err, "is not trusted")
	want(t, keyStates(f), "")

	settings := filepath.Join(a.Dir, "config.yml")
	servertest.Write(t, settings, address+"\ntrust_first_server: true")
	a.Start()
	f.AwaitState("a", api.Connected)
	takeDown(f, a)

	// The pin that it has is enough for that server, and for no other.
	servertest.Write(t, settings, "master: ['"+f.Address()+"', '"+other.Address()+"']")
	a.Start()
	f.AwaitState("a", api.Connected)
	a.AwaitLog(other.Address() + " is not trusted")
	want(t, keyStates(other), "")
}

func TestASyndicWithOnlyAnAddressObeysNobody(t *testing.T) {
	t.Parallel()
	upper := servertest.New(t, "{syndics: [east], auto_accept: true}")
	address := "id: east\nsyndic_master: " + upper.Address()
	lower := servertest.New(t, address)
	lower.Await("the refusal", func() bool { return strings.Contains(lower.Log.String(), "the higher server is not obeyed") })
	want(t, keyStates(upper), "")

	for i, settings := range []string{address + "\ntrust_first_server: true", address} {
		lower.Server.Close()
		servertest.Write(t, filepath.Join(lower.Dir, "config.yml"), settings)
		lower.Start()
		lower.Await("the syndic connects", func() bool { return strings.Count(lower.Log.String(), "key is accepted on the higher server") > i })
	}
}
