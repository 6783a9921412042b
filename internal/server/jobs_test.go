package server_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport/transporttest"
)

func TestEveryHostIsAccountedFor(t *testing.T) {
	f, agents := fleetOf(t, "", "up", "down")
	takeDown(f, agents["down"])
	listed := request("up,down,typo", "test.ping")
	listed.Match, listed.Timeout = "list", 3600 // so that nothing can come of waiting
	want(t, outcomes(f.Run(listed)), "down:unreachable/not_connected typo:unreachable/no_such_host up:ok")

	_, err := f.Client.Start(t.Context(), request("db*", "test.ping"))
	want(t, api.CodeOf(err), api.NoMatch)
}

func TestSeveralFunctions(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	several := request("a", "test.echo", "{{ 1+1 }}")
	several.Calls = append(several.Calls, request("", "no.such").Calls[0], request("", "test.echo", "again").Calls[0])
	r := f.Run(several)["a"]
	returned, retcode, _ := several.SaltReturn(&r)
	want(t, r.Outcome, event.Failed)
	want(t, value.Repr(returned), `{'test.echo': '{{ 1+1 }}', 'no.such': "'no.such' is not available.", 'test.echo#2': 'again'}`)
	want(t, value.Repr(retcode), `{'test.echo': 0, 'no.such': 1, 'test.echo#2': 0}`)
}

func TestASlowJobIsWaitedFor(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	slow := request("a", "test.sleep", 6) // longer than the time-out, and the wait for an answer
	slow.Timeout = 0.1
	want(t, outcomes(f.Run(slow)), "a:ok")
}

func TestLimitAndKillEndTheWork(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	g := newGate(f)
	limited := request("a", "cmd.run", g.command())
	limited.Limit = 0.1
	want(t, outcomes(f.Run(limited)), "a:failed/timeout")

	g = newGate(f)
	started := f.Begin(request("a", "cmd.run", g.command()))
	g.await(1)
	want(t, len(must(f.Client.Jobs(t.Context(), api.JobQuery{Running: true}))(t)), 1)
	want(t, f.Client.Stop(t.Context(), started.ID, api.Stop{Kill: true}), nil)
	want(t, outcomes(f.Wait(started)), "a:failed/stopped")
}

func TestTheCallersIDIsUsedOnce(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	named := request("a", "test.ping")
	named.ID = "deploy-42"
	want(t, f.Wait(f.Begin(named))["a"].Outcome, event.OK)
	f.Server.Close()
	f.Start()
	_, err := f.Client.Start(t.Context(), named)
	want(t, api.CodeOf(err), api.DuplicateJob)

	named.ID = "../x"
	_, err = f.Client.Start(t.Context(), named)
	want(t, api.CodeOf(err), api.BadRequest)
}

func TestABatchIsASlidingWindow(t *testing.T) {
	f, _ := fleetOf(t, "", "a", "b", "c", "d")
	// The first to start holds its place until all the others have passed through the second.
	dir := t.TempDir()
	batch := request("*", "cmd.run", "cd "+dir+`; if mkdir first; then until test "$(cat log)" = '()()()'; do sleep 0.02; done;
		else printf '(' >>log; sleep 0.05; printf ')' >>log; fi`)
	batch.Batch = "50%"
	want(t, outcomes(f.Run(batch)), "a:changed b:changed c:changed d:changed")
}

func TestBatchWaitAndFailHard(t *testing.T) {
	f, _ := fleetOf(t, "", "a", "b")
	paced := request("*", "test.ping")
	paced.Batch, paced.BatchWait = "1", 0.3
	returns := f.Run(paced)
	if gap := returns["b"].Time.Sub(returns["a"].Time); gap < paced.BatchWait.Duration() {
		t.Errorf("b came %v after a", gap)
	}

	failing := request("*", "cmd.run", "exit 3")
	failing.Batch, failing.FailHard = "1", true
	started := f.Begin(failing)
	want(t, outcomes(f.Wait(started)), "a:failed b:unreachable/halted")
	want(t, must(f.Client.Retry(t.Context(), started.ID, api.Retry{}))(t).Hosts, []string{"a", "b"})
}

func TestASubsetIsOfHostsThatHaveTheFunction(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "file_roots: {base: [base], extra: [extra]}", "base/x", "", "extra/_modules/app.hello", "#!/bin/sh\necho '{\"hello\": 1}'\n")
	f.Join("plain", "")
	for _, id := range []string{"x", "y"} {
		f.Join(id, "saltenv: extra")
		f.Await(id+" has synced", func() bool {
			found := must(f.Client.Hosts(t.Context(), api.HostQuery{Target: job.Target{Expression: id}, Functions: true}))(t)
			return strings.Contains(strings.Join(found.Hosts[0].Functions, " "), "app.hello")
		})
	}
	subset := request("*", "app.hello")
	subset.Subset = 9
	want(t, outcomes(f.Run(subset)), "x:ok y:ok")
	subset.Subset = 1
	want(t, len(f.Run(subset)), 1)
}

func TestAQueuedJobWaitsForItsHostUntilTheDeadline(t *testing.T) {
	f, agents := fleetOf(t, "", "a")
	takeDown(f, agents["a"])
	late, kept := newGate(f), request("a", "test.ping")
	expiring := request("a", "cmd.run", late.command())
	expiring.Queue, expiring.Timeout, kept.Queue = 0.2, 0.2, 3600
	want(t, outcomes(f.Run(expiring)), "a:unreachable/expired")

	started := f.Begin(kept)
	want(t, started.Queued, []string{"a"})
	f.Server.Close()
	f.Start()
	agents["a"].Start()
	want(t, outcomes(f.Wait(started)), "a:ok")
	want(t, late.starts(), 0)
}

func TestAJobOutlivesTheServer(t *testing.T) {
	f, agents := fleetOf(t, "", "a", "b", "c")
	g := newGate(f)
	batch := request("*", "cmd.run", g.command())
	batch.Batch = "2"
	started := f.Begin(batch)
	g.await(2)
	f.Server.Close()
	g.open()
	f.Await("a return is on the agent's disk", func() bool { return stored(t, agents["a"].Dir, "through") })
	agents["a"].Stop() // and it outlives the agent too
	f.Start()
	agents["a"].Start()
	want(t, outcomes(f.Wait(started)), "a:changed b:changed c:changed")
	want(t, g.starts(), 3)
	f.Await("the return is erased", func() bool { return !stored(t, agents["a"].Dir, "through") })
}

// Jobs are started back to back, so that the host connects while some are on their way to the disk.
func TestAQueuedJobFindsAHostThatConnectsAsItStarts(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "")
	a := f.Join("a", "")
	takeDown(f, a)

	var started [4][]*api.Started
	var starting sync.WaitGroup
	a.Start()
	for i := range started {
		starting.Go(func() {
			for connected := false; !connected && len(started[i]) < 200; {
				queued := request("a", "test.ping")
				queued.Queue = 3600
				job, err := f.Client.Start(t.Context(), queued)
				if err != nil {
					t.Error(err)
					return
				}
				started[i], connected = append(started[i], job), len(job.Queued) == 0
			}
		})
	}
	starting.Wait()
	for _, job := range slices.Concat(started[:]...) {
		want(t, outcomes(f.Wait(job)), "a:ok")
	}
}

func TestALateResultReplacesAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "timeout: 0.1")
	link := transporttest.NewRelay(t, f.Address())
	a := f.NewAgent("a", "")
	a.Token, a.Servers = f.Token(api.TokenRequest{}), []string{link.Address}
	a.Start()
	f.AwaitState("a", api.Connected)

	g := newGate(f)
	started := f.Begin(request("a", "cmd.run", g.command()))
	g.await(1)
	link.Cut()
	want(t, outcomes(f.Wait(started)), "a:unknown/unknown")
	_, err := f.Client.Retry(t.Context(), started.ID, api.Retry{})
	want(t, api.CodeOf(err), api.NoMatch)

	g.open()
	link.Mend()
	f.Await("the late result", func() bool {
		listed := must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)
		return listed[0].Outcomes[event.Changed] == 1 && len(listed[0].Outcomes) == 1
	})
	want(t, outcomes(f.Wait(started)), "a:changed")
	want(t, g.starts(), 1)
}

func TestLargeResultsArriveWhole(t *testing.T) {
	f, _ := fleetOf(t, "", "a", "b")
	started := f.Begin(request("*", "cmd.run", "yes 123456789 | head -c 3000000; echo end"))
	for host, r := range f.Wait(started) {
		if r.Results[0].Text("return") != strings.Repeat("123456789\n", 300_000)+"end" {
			t.Errorf("%s returned %d bytes", host, len(r.Results[0].Text("return")))
		}
	}
	want(t, len(must(f.Client.Status(t.Context(), started.ID, ""))(t).Returns), 2)
}

func TestSecretsAreNotStored(t *testing.T) {
	t.Parallel()
	pillar := t.TempDir()
	servertest.Write(t, filepath.Join(pillar, "top.sls"), "base: {a: [db]}")
	servertest.Write(t, filepath.Join(pillar, "db.sls"), "password: pillar-secret")
	f := servertest.New(t, "pillar_roots: {base: ["+pillar+"]}")
	f.Join("a", "")
	f.Join("b", "")
	want(t, f.Value("a", "pillar.get", "password"), "pillar-secret")
	want(t, f.Value("b", "pillar.items"), "{}")

	hidden := request("a", "test.echo", "no-log-secret")
	hidden.NoLog = true
	started := f.Begin(hidden)
	want(t, f.Wait(started)["a"].Results[0].Text("return"), "no-log-secret")
	other := must(f.Client.Status(t.Context(), started.ID, "a wrong ticket"))(t)
	want(t, other.Returns[0].Withheld && other.Returns[0].Outcome == event.OK, true)

	parameter := request("a", "user")
	parameter.Check, parameter.Calls[0].Kwargs = true, value.DictOf("name", "nobody", "password", "parameter-secret")
	f.Run(parameter)
	f.Run(request("a", "test.echo", "plain-text"))

	shown := string(must(json.Marshal([]any{other, replay(t, f, ""), must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)}))(t)) + f.Log.String()
	for _, secret := range []string{"pillar-secret", "no-log-secret", "parameter-secret", "plain-text"} {
		want(t, []any{secret, strings.Contains(shown, secret), stored(t, f.Dir, secret)}, []any{secret, secret == "plain-text", secret == "plain-text"})
	}
}

func TestRetention(t *testing.T) {
	for name, settings := range map[string]string{"age": "keep_jobs_seconds: 1", "size": "keep_jobs_bytes: 1048576"} {
		t.Run(name, func(t *testing.T) {
			f, _ := fleetOf(t, settings, "a")
			first := f.Begin(request("a", "test.ping"))
			f.Wait(first)
			for i := 0; name == "size" && i < 4; i++ {
				f.Run(request("a", "cmd.run", "yes | head -c 300000"))
			}
			f.Await("the job expires", func() bool {
				_, err := f.Client.Status(t.Context(), first.ID, "")
				return api.CodeOf(err) == api.UnknownJob
			})
			for _, listed := range must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t) {
				want(t, listed.ID == first.ID, false)
			}
		})
	}
}

func TestPagesOfJobsJoinUpAfterARestartToo(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	for _, id := range []string{"c", "a", "e", "b", "d"} {
		named := request("a", "test.ping")
		named.ID = id
		f.Run(named)
	}
	for range 2 {
		var pages string
		for query := (api.JobQuery{Limit: 2}); len(pages) < 20; pages += "|" {
			page := must(f.Client.Jobs(t.Context(), query))(t)
			if len(page) == 0 {
				break
			}
			for _, listed := range page {
				pages, query.Before = pages+listed.ID, listed.ID
			}
		}
		want(t, pages, "db|ea|c|")
		f.Server.Close()
		f.Start()
	}
	_, err := f.Client.Jobs(t.Context(), api.JobQuery{Before: "x"})
	want(t, api.CodeOf(err), api.UnknownJob)
}

func TestOwnModules(t *testing.T) {
	t.Parallel()
	const limit = "#!/bin/sh\r\n# WANT_JSON\r\necho \"{\\\"limit\\\": \\\"$(ulimit -v)\\\"}\"\r\n"
	f := servertest.New(t, "file_roots: {base: files}", "files/_modules/limit.sh", "\ufeff"+limit)
	f.Join("a", "modules_max_memory: 104857600")
	f.Value("a", "saltutil.sync_modules")
	wantIn(t, f.Value("a", "limit"), "'limit': '102400'")

	servertest.Write(t, filepath.Join(f.Dir, "files/_modules/limit.sh"), "#!/bin/sh\necho '{\"second\": true}'")
	servertest.Write(t, filepath.Join(f.Dir, "files/_modules/old.py"), "def f():\n    return __salt__['test.ping']()\n")
	wantIn(t, f.Value("a", "saltutil.sync_modules"), "Salt's Python modules are not supported yet")
	wantIn(t, f.Value("a", "limit"), "'second': True")
}

func TestGrainsAndPillarFollowChanges(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "pillar_roots: {base: [pillar]}", "pillar/top.sls", "base: {'*': [app]}", "pillar/app.sls", "tier: old")
	a := f.Join("a", "grains: {id: forged, rack: 1}")
	matches := func(kind, expression string) int {
		return len(must(f.Client.Hosts(t.Context(), api.HostQuery{Target: job.Target{Expression: expression, Match: kind}}))(t).Hosts)
	}
	want(t, matches("compound", "G@rack:1 and G@id:a and I@tier:old"), 1)
	f.Value("a", "grains.setval", "rack", 2)
	want(t, matches("grain", "rack:2"), 1)

	want(t, f.Value("a", "pillar.get", "tier"), "old")
	servertest.Write(t, filepath.Join(f.Dir, "pillar/app.sls"), "tier: newer")
	want(t, f.Value("a", "pillar.get", "tier"), "old")
	f.Value("a", "saltutil.refresh_pillar")
	want(t, f.Value("a", "pillar.get", "tier"), "newer")
	want(t, matches("pillar", "tier:newer"), 1)

	a.Stop()
	f.Server.Close()
	f.Start()
	want(t, matches("grain", "rack:2"), 1)
}

func TestJobsAreListedSinceATime(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "")
	f.Join("a", "")
	f.Run(servertest.Request("a", "test.ping"))
	later := f.Begin(servertest.Request("a", "test.ping"))
	listed := servertest.Must(f.Client.Jobs(t.Context(), api.JobQuery{Since: later.Time}))(t)
	if len(listed) != 1 || listed[0].ID != later.ID {
		t.Errorf("got %+v, want only %s", listed, later.ID)
	}
}
