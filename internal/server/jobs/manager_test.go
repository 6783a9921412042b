package jobs

import (
	"testing"

	"example.com/drover/internal/protocol/api"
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
	_ = m.doubt("doubted", store.ErrWrite)
	for id, want := range map[string]api.Code{"stored": api.DuplicateJob, "doubted": api.Interrupted} {
		if _, _, err := m.reserve(id); api.CodeOf(err) != want {
			t.Errorf("%s: got %v, want %s", id, err, want)
		}
	}
}
