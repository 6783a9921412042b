package jobs

import (
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/store"
)

// A script that asks again takes DuplicateJob to mean that its job is there.
func TestAJobThatMayNotBeStoredIsNotCalledADuplicate(t *testing.T) {
	m := &Manager{index: map[string]*indexed{}}
	for _, id := range []string{"stored", "doubted"} {
		if _, _, err := m.reserve(id); err != nil {
			t.Fatal(err)
		}
	}
	_ = m.markUncertain("doubted", store.ErrWrite)
	for id, want := range map[string]api.Code{"stored": api.DuplicateJob, "doubted": api.Interrupted} {
		if _, _, err := m.reserve(id); api.CodeOf(err) != want {
			t.Errorf("%s: got %v, want %s", id, err, want)
		}
	}
}

func TestAReturnThatCannotBeEncodedFailsOnlyItsHost(t *testing.T) {
	endless := value.NewDict(1)
	endless.Set("itself", endless)
	update := &job.Update{Returns: []job.Return{
		{Host: "a", Outcome: event.OK, Results: []*value.Dict{endless}},
		{Host: "b", Outcome: event.OK, Results: []*value.Dict{value.DictOf("return", true)}},
	}}
	if _, err := draftOf("id", &storedUpdate{Update: update}); err != nil {
		t.Fatal(err)
	}
	a, b := update.Returns[0], update.Returns[1]
	if a.Host != "a" || a.Outcome != event.Failed || !strings.Contains(a.Message, "cannot be stored") || b.Outcome != event.OK || len(b.Results) != 1 {
		t.Errorf("a is %s (%s), and b is %s", a.Outcome, a.Message, b.Outcome)
	}
}
