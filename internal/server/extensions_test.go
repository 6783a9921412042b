package server_test

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
)

func TestEnginesOnBothSides(t *testing.T) {
	// The agent's engine hears its own event on the local bus, and says so. The server's hears that, and says so too.
	f := servertest.New(t, `
engines:
  - answer:
      cmd: [sh, -c, 'read -r line; echo "{\"tag\": \"myco/seen\", \"data\": $line}"; cat >/dev/null']
      events: myco/heard
  - keep: {cmd: sh -c 'cat >seen', events: [myco/seen]}`)
	f.Join("web1", `
engines:
  - greet:
      cmd: [sh, -c, 'echo "{\"tag\": \"myco/up\"}"; read -r line; echo "{\"tag\": \"myco/heard\", \"data\": {\"word\": \"$WORD\"}}"; cat >/dev/null']
      env: {WORD: hello}
      events: myco/up`)
	if seen := awaitLines(f, filepath.Join(f.Dir, "seen"), 1); !strings.Contains(seen, `"hello"`) || !strings.Contains(seen, `"web1"`) {
		t.Errorf("the last engine read %s", seen)
	}
}

func TestTransportStatistics(t *testing.T) {
	f := servertest.New(t, "")
	web := f.Join("web1", "")
	number := func(stats *value.Dict, name string) int64 { return servertest.Must(value.ToInt(stats.Get(name)))(t) }
	ofAgent := func() *value.Dict {
		r := f.Run(servertest.Request("web1", "transport.stats"))["web1"]
		if len(r.Results) == 0 {
			t.Fatalf("no answer: %+v", r)
		}
		return r.Results[0].Dict("return")
	}
	before := ofAgent()
	f.Value("web1", "test.echo", strings.Repeat("x", 100_000))
	after := ofAgent()
	for _, name := range []string{"bytes_sent", "bytes_received"} {
		if grown := number(after, name) - number(before, name); grown < 100_000 || grown > 150_000 {
			t.Errorf("%s has grown by %d", name, grown)
		}
	}
	if number(after, "reconnects") != 0 || number(after, "connections") != 1 || number(after.Dict("queues"), "running_jobs") < 1 {
		t.Errorf("the agent says %s", value.Repr(after))
	}

	web.Stop()
	f.AwaitState("web1", api.Lost)
	web.Start()
	f.AwaitState("web1", api.Connected)
	ofAgent()
	stats := servertest.Must(f.Client.Runner(t.Context(), job.Call{Function: "transport.stats"}))(t).(*value.Dict)
	if number(stats, "reconnects") != 1 || number(stats, "messages_received") < number(after, "messages_sent") || number(stats, "bytes_sent") < 100_000 {
		t.Errorf("the server says %s", value.Repr(stats))
	}
}
