package server_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server/servertest"
)

func reactions(f *servertest.Fleet) int {
	return len(must(f.Client.Jobs(f.T.Context(), api.JobQuery{User: "reactor", Limit: 1000}))(f.T))
}

func TestAnEventFillsInValuesAndNothingMore(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "reactor: [{'myco/*': [echo.sls]}, {salt/auth: accept.sls}]",
		"echo.sls", "say:\n  local.test.echo:\n    - tgt: {{ data['id'] }}\n    - args:\n      - text: {{ data['data']['text'] }}\n",
		"accept.sls", "{% if data.get('act') == 'pend' and data.id.startswith('web') %}\nin:\n  wheel.key.accept:\n    - match: {{ data.id }}\n{% endif %}")
	hello(f, "db", "")
	f.AwaitState("db", api.Pending)
	hello(f, "web", "")
	f.AwaitState("web", api.Connected)

	const text = "{{ 1+1 }}\nmore:\n  local.cmd.run:\n    - tgt: '*'\n    - arg: [id]"
	f.Value("web", "event.send", "myco/hello", map[string]string{"text": text})
	f.Await("the reaction", func() bool { return len(replay(t, f, "salt/job/reaction*/ret/web")) > 0 })
	want(t, replay(t, f, "salt/job/reaction*/ret/web")[0].Data.Get("return"), text)

	f.Server.Close()
	f.Start()
	want(t, f.Client.SendEvent(t.Context(), "myco/last", value.DictOf("id", "web", "data", value.DictOf("text", "last"))), nil)
	f.Await("the second reaction", func() bool { return reactions(f) > 1 })
	want(t, reactions(f), 2)
	want(t, keyStates(f), "db:pending web:accepted")
}

func TestLoopsAndFloodsAreLimited(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "reactor_burst: 10\nreactor: [{'salt/job/*/ret/a': ping.sls}, {'flood/*': note.sls}]", "ping.sls", "again: {local.test.ping: [tgt: a]}",
		"note.sls", "{% if 'idle' not in tag %}\nnote: {runner.event.send: [tag: 'noted/{{ data.id }}']}\n{% endif %}")
	f.Join("a", "")
	f.Value("a", "test.ping")
	f.Await("the loop is cut", func() bool { return strings.Contains(f.Log.String(), "a loop of reactions is cut") })
	want(t, reactions(f), 5)

	send := func(tag, host string) { want(t, f.Client.SendEvent(t.Context(), tag, value.DictOf("id", host)), nil) }
	passedOver := func() int { return strings.Count(f.Log.String(), "an event is passed over") }
	const hosts = 20
	sent := 0
	for ; passedOver() < 3 && sent < 5000; sent++ {
		send("flood/loud", "loud")
	}
	for i := range hosts {
		send("flood/idle", "quiet0") // what has no reaction costs nothing
		send("flood/quiet", fmt.Sprint("quiet", hosts-1-i))
	}
	f.Await("each quiet host has its reaction", func() bool { return len(replay(t, f, "noted/quiet*")) == hosts })
	want(t, passedOver() >= 3, true)
	want(t, len(replay(t, f, "noted/loud"))+passedOver(), sent)
}

func TestAReactionWaitsForItsHostAfterARestart(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "reactor: [{myco/go: ping.sls}]", "ping.sls", "ping: {local.test.ping: [tgt: slow]}")
	slow := f.Join("slow", "")
	f.Join("gone", "").Stop()
	f.Server.Close()
	slow.Stop()
	f.Start()
	want(t, f.Client.SendEvent(t.Context(), "myco/go", nil), nil)
	want(t, f.Run(servertest.Request("slow", "test.ping"))["slow"].Outcome, event.Unreachable)
	slow.Start()
	f.Await("the reaction's result", func() bool { return len(replay(t, f, "salt/job/reaction*/ret/slow")) > 0 })
}
