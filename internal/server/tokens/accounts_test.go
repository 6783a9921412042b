package tokens

import (
	"encoding/json"
	"testing"
	"time"

	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/store/storetest"
)

func TestALoginStoredWithoutAStampLastsUntilThePasswordChanges(t *testing.T) {
	row := new(token)
	if err := json.Unmarshal([]byte(`{"id": "a", "digest": "abc", "user": "ann", "auth": "file", "creator": "ann", "creator_auth": "file"}`), row); err != nil {
		t.Fatal(err)
	}
	row.Expires = time.Now().Add(time.Hour)
	s := storetest.Open(t, store.Retention{})
	if err := s.Put(t.Context(), store.Key(rows, row.Digest), row); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		stamp string
		lasts bool
	}{{"first", true}, {"first", true}, {"second", false}} {
		table, err := Open(t.Context(), s, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := table.confirm(t.Context(), table.tokens[row.Digest], &signin.Entry{Stamp: step.stamp}, nil); err != nil {
			t.Fatal(err)
		}
		if lasts := table.tokens[row.Digest] != nil; lasts != step.lasts {
			t.Fatalf("with the %s password, whether it lasts is %v", step.stamp, lasts)
		}
	}
}
