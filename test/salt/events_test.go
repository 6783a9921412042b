package salt

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// notRaised reports whether we leave out one of Salt's events. docs/salt/differences.md has each.
func notRaised(row *value.Dict) bool {
	scene, tag := row.Text("scene"), row.Text("tag")
	switch {
	case scene == "beacon": // its figures are of another machine: see TestRecordedBeacons
	case strings.HasPrefix(tag, "minion/refresh/"): // there is no cache that pillar requests refresh
	case tag == "key": // agents share no key to rotate
	case scene == "job-slow" && strings.Contains(tag, "20261225043636513019"): // asking whether a job runs is not a job
	default:
		return false
	}
	return true
}

// corrected returns the fields that we give an event. docs/salt/differences.md has each difference.
func corrected(row *value.Dict) *value.Dict {
	data, scene := row.Dict("data"), row.Text("scene")
	for _, key := range data.Dict("data").Keys() {
		if strings.HasPrefix(value.Str(key), "__pub_") { // these are not passed
			data.Dict("data").Delete(key)
		}
	}
	switch {
	case scene == "job-nodegroup-metadata" && data.Has("tgt"): // the target stays as it was given
		data.Update(value.DictOf("tgt_type", "nodegroup", "tgt", "prodweb"))
	case scene == "schedule": // a run has no process of its own
		data.Delete("pid")
	case scene == "event.send-local" && data.Has("fun_args"): // salt-call's arguments are parsed, as salt's are
		parsed := value.NewList("myco/deploy/done", value.DictOf("version", 4))
		data.Update(value.DictOf("fun_args", parsed, "arg", parsed))
	}
	return data
}

// spell writes some fields of an event so that two runs can be compared.
func spell(t *testing.T, tag string, data *value.Dict, fields []any) string {
	t.Helper()
	picked := map[string]any{"": tag}
	for _, key := range fields {
		name := value.Str(key)
		switch v, has := data.Field(name); {
		case name == "minions" || name == "present":
			picked[name] = slices.Sorted(slices.Values(texts(v)))
		case name == "pub":
			picked[name] = data.Text(name) != ""
		case has:
			picked[name] = value.ToGo(v)
		}
	}
	return steady(t, asJSON(t, picked))
}

// since returns the stored events after a cursor, and the cursor after them.
func (f *fleet) since(cursor string) (events []*api.Event, next string) {
	query := api.EventQuery{After: cursor, NoFollow: true}
	if cursor == "" {
		query.Since = time.Unix(1, 0)
	}
	for e, err := range f.Client.Events(f.T.Context(), query) {
		cursor = servertest.Must(e, err)(f.T).Cursor
		if e.Tag != "" {
			events = append(events, e)
		}
	}
	return events, cursor
}

func (f *fleet) trigger(trigger any) {
	switch trigger {
	case "six minions connected":
	case "stop minion web10":
		f.stop("web10")
	case "start minion web10":
		f.agents["web10"].Start()
	case "start minion new1":
		f.addPending("new1")
	default:
		f.run(texts(trigger)...)
	}
}

func TestRecordedEvents(t *testing.T) {
	f := newFleet(t)
	var scene, cursor string
	for line := range strings.Lines(testdata(t, "events.jsonl")) {
		row := dict(t, line)
		if notRaised(row) {
			continue
		}
		if row.Text("scene") != scene {
			if scene = row.Text("scene"); scene == "presence-steady" {
				cursor = "" // it is raised when presence changes, which was at the start
			} else {
				_, cursor = f.since(cursor)
			}
			f.trigger(row.Get("trigger"))
		}
		data := corrected(row)
		want, got := spell(t, row.Text("tag"), data, data.Keys()), []string{}
		for deadline := time.Now().Add(servertest.Timeout); !slices.Contains(got, want); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s has no event\n%s\namong\n%s", scene, want, strings.Join(got, "\n"))
			}
			events, _ := f.since(cursor)
			got = nil
			for _, e := range events {
				got = append(got, spell(t, e.Tag, e.Data, data.Keys()))
			}
		}
	}
}
