package agent

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

func TestSplaySpreadsTheHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := &Config{Settings: Settings{Executors: []string{"splay", "direct_call"}, Splay: 300}}
		waited := func(id, function string, work job.Work) time.Duration {
			work.Calls = []job.Call{{Function: function}}
			began := time.Now()
			if err := (&Host{id: id, config: config}).splay(t.Context(), &work); err != nil {
				t.Fatal(err)
			}
			return time.Since(began)
		}
		var minutes [5]int
		for i := range 500 {
			minutes[waited(fmt.Sprint("web", i), "test.ping", job.Work{})/time.Minute]++
		}
		if slices.Min(minutes[:]) < 70 {
			t.Errorf("hosts in each minute: %v", minutes)
		}
		usual, shorter := waited("web1", "test.ping", job.Work{}), waited("web1", "test.ping", job.Work{Splay: 30})
		if (usual/10-shorter).Abs() > time.Millisecond || shorter == 0 {
			t.Errorf("web1 waits %v of 300 s, and %v of 30 s", usual, shorter)
		}
		if waited("web1", "saltutil.kill_job", job.Work{})+waited("web1", "test.ping", job.Work{Executors: []string{"direct_call"}}) > 0 {
			t.Error("what should be at once has waited")
		}
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, errKilled)
		defer cancel()
		if r := (&Host{id: "web1", config: config}).Run(ctx, &job.Work{Calls: []job.Call{{Function: "test.ping"}}}); r.Message != "not started: the job was killed" {
			t.Errorf("killed while it waits: %+v", r)
		}
	})
}

func TestChainsThatCannotWork(t *testing.T) {
	for chain, want := range map[string]string{"splay": "must end with", "direct_call,splay": "must end with", "docker": "no executor", "splay,sudo": "needs sudo_user"} {
		_, err := NewConfig(t.TempDir(), value.DictOf("module_executors", chain), "", slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", chain, err, want)
		}
	}
}

func TestSudoUserIsForWorkThatNamesNone(t *testing.T) {
	h := &Host{config: &Config{Settings: Settings{SudoUser: "deploy"}}}
	if got := h.asSudoUser(&wire.Call{Function: "cmd.run"}).Become; got == nil || got.User != "deploy" || got.Method != "sudo" {
		t.Errorf("cmd.run becomes %+v", got)
	}
	if got := h.asSudoUser(&wire.Call{Function: "cmd.run", Become: &wire.Become{User: "app"}}).Become; got.User != "app" {
		t.Errorf("a job's own user gives way to %+v", got)
	}
	if got := h.asSudoUser(&wire.Call{Function: "pillar.items"}).Become; got != nil {
		t.Errorf("pillar.items, which only the agent can answer, becomes %+v", got)
	}
}
