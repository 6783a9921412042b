package server_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
)

func collect(t *testing.T, f *servertest.Fleet, query api.EventQuery) (all []api.Event) {
	query.NoFollow = true
	for e, err := range f.Client.Events(t.Context(), query) {
		if must(e, err)(t).Tag != "" {
			all = append(all, *e)
		}
	}
	return all
}

func replay(t *testing.T, f *servertest.Fleet, glob string) []api.Event {
	return collect(t, f, api.EventQuery{Tag: glob, After: "0-0"})
}

func tags(events []api.Event) (all []string) {
	for _, e := range events {
		all = append(all, e.Tag)
	}
	return all
}

func TestReplayBeginsAtAnyEvent(t *testing.T) {
	f, _ := fleetOf(t, "", "a", "b")
	f.Run(request("*", "test.ping"))
	middle := time.Now()
	want(t, f.Client.SendEvent(t.Context(), "myco/later", nil), nil)
	want(t, tags(collect(t, f, api.EventQuery{Tag: "[ms]*[rw]", Since: middle})), []string{"myco/later"})

	all := replay(t, f, "salt/job/*")
	want(t, len(all), 3)
	for i, e := range all {
		want(t, strings.Join(tags(collect(t, f, api.EventQuery{Tag: "salt/job/*", After: e.Cursor})), " "), strings.Join(tags(all[i+1:]), " "))
	}
}

func TestAFollowerMissesNothingAcrossARestart(t *testing.T) {
	f, _ := fleetOf(t, "")
	next, stop := iter.Pull2(f.Client.Events(t.Context(), api.EventQuery{Tag: "myco/*"}))
	defer stop()
	subscribed, err, _ := next()
	want(t, must(subscribed, err)(t).Tag, "")
	for i := range 4 {
		if i == 2 {
			f.Server.Close()
			f.Start()
		}
		want(t, f.Client.SendEvent(t.Context(), fmt.Sprint("myco/", i), nil), nil)
	}
	var got []api.Event
	for len(got) < 4 {
		if e, err, _ := next(); must(e, err)(t).Tag != "" {
			got = append(got, *e)
		}
	}
	want(t, tags(got), []string{"myco/0", "myco/1", "myco/2", "myco/3"})
}

func TestPresence(t *testing.T) {
	f, agents := fleetOf(t, "", "a", "b")
	last := func(tag, field string) string {
		events := replay(t, f, tag)
		if len(events) == 0 {
			return ""
		}
		return value.Repr(events[len(events)-1].Data.Get(field))
	}
	f.Await("both are announced", func() bool { return last("salt/presence/present", "present") == "['a', 'b']" })
	takeDown(f, agents["b"])
	f.Await("b is announced", func() bool { return last("salt/presence/present", "present") == "['a']" })
	want(t, last("salt/presence/change", "lost"), "['b']")

	for runner, answer := range map[string]string{
		"present": "{'a': '127.0.0.1'}", "alived": "{'a': '127.0.0.1'}", "allowed": "{'a': '127.0.0.1'}",
		"joined": "{'a': '127.0.0.1', 'b': '127.0.0.1'}", "reaped": "{'b': '127.0.0.1'}",
	} {
		want(t, value.Repr(must(f.Client.Runner(t.Context(), job.Call{Function: "manage." + runner, Kwargs: value.DictOf("show_ip", true)}))(t)), answer)
	}
	f.Server.Close()
	f.Start()
	hosts := must(f.Client.Hosts(t.Context(), api.HostQuery{}))(t).Hosts
	b := hosts[slices.IndexFunc(hosts, func(h api.Host) bool { return h.ID == "b" })]
	want(t, b.State == api.Lost && b.Address == "127.0.0.1" && !b.LastContact.IsZero(), true)
}

func TestAnAgentRaisesOnlyItsOwnEvents(t *testing.T) {
	f, _ := fleetOf(t, "", "a", "ab")
	for _, tag := range []string{"salt/job/1/ret/ab", "salt/minion/ab/start", "salt/auth", "minion_start", "20260101000000000000"} {
		wantIn(t, f.Value("a", "event.send", tag), "use one of your own")
	}
	want(t, f.Value("a", "event.send", "myco/done", map[string]string{"id": "ab"}), "True")
	want(t, replay(t, f, "myco/done")[0].Data.Get("id"), "a")
}

func TestAFollowerThatStallsHoldsUpNobodyAndMissesNothing(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	next, stop := iter.Pull2(f.Client.Events(t.Context(), api.EventQuery{Tag: "big/*"}))
	defer stop()
	subscribed, err, _ := next()
	want(t, must(subscribed, err)(t).Tag, "")
	const count = 40 // far more than a socket holds
	for i := range count {
		want(t, f.Client.SendEvent(t.Context(), fmt.Sprint("big/", i), value.DictOf("filler", strings.Repeat("x", 200_000))), nil)
	}
	want(t, f.Value("a", "test.ping"), "True")
	for i := range count {
		e, err, _ := next()
		want(t, must(e, err)(t).Tag, fmt.Sprint("big/", i))
	}
}
