package supply

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/roots"
)

func TestHostsThatAskAtOnceShareAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "top.sls"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		files := New(roots.Served{Roots: roots.Roots{"base": {dir}}}, nil)
		var asking sync.WaitGroup
		for range 1000 {
			asking.Go(func() {
				if err := files.Answer(t.Context(), &link.Ask{Index: new(link.IndexAsk)}, io.Discard); err != nil {
					t.Error(err)
				}
			})
		}
		asking.Wait()
		if scans := files.indexers[roots.Base].scans; scans > 2 {
			t.Errorf("%d scans", scans)
		}
	})
}
