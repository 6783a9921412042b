package filecache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/salt/supply"
)

// host is an agent's folder, with the real supplier as its server.
type host struct {
	*testing.T
	root, dir   string
	files       *supply.Files
	asks, bytes int
}

func newHost(t *testing.T) *host {
	h := &host{T: t, root: t.TempDir(), dir: t.TempDir()}
	h.files = supply.New(roots.Served{Roots: roots.Roots{"base": {h.root}}}, nil)
	return h
}

func (h *host) Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error) {
	answer := new(bytes.Buffer)
	err := h.files.Answer(ctx, ask, answer)
	h.asks, h.bytes = h.asks+1, h.bytes+answer.Len()
	return io.NopCloser(answer), err
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) write(name, content string) {
	path := filepath.Join(h.root, name)
	h.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func (h *host) begin() *View {
	h.asks, h.bytes = 0, 0
	view, err := Open(h.Context(), h, nil, h.dir, "")
	h.must(err)
	return view
}

func (h *host) want(view *View, name, want string) {
	h.Helper()
	file, err := view.Open(h.Context(), "", name)
	h.must(err)
	defer file.Close()
	if got, err := io.ReadAll(file); err != nil || string(got) != want {
		h.Errorf("%s holds %.20q, want %.20q: %v", name, got, want, err)
	}
}

func TestOnlyWhatChangedTravels(t *testing.T) {
	h, large := newHost(t), strings.Repeat("x", link.MaxIndexed+1)
	for i := range 100 {
		h.write(fmt.Sprint("web/files/", i), fmt.Sprint("content ", i))
	}
	h.write("web/large", large)
	h.write("db/key", "for other hosts")
	for _, wantAsks := range []int{4, 2} { // the index and the large file's hash; at first, a bundle and that file too
		view := h.begin()
		for i := range 100 {
			h.want(view, fmt.Sprint("web/files/", i), fmt.Sprint("content ", i))
		}
		h.want(view, "web/large", large)
		if _, err := view.Open(t.Context(), "", "web/files"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a folder: %v", err)
		}
		if h.asks != wantAsks || view.store.has(hashOf([]byte("for other hosts"))) {
			t.Errorf("%d requests, want %d and nothing of another formula", h.asks, wantAsks)
		}
	}
	if h.bytes > 500 {
		t.Errorf("an unchanged tree took %d bytes", h.bytes)
	}
}

func TestARunSeesOneViewAndTheNextSeesAnEdit(t *testing.T) {
	h, large := newHost(t), strings.Repeat("x", link.MaxIndexed+1)
	h.write("a/cached", "old a")
	h.write("b/unread", "old b")
	h.write("c/large", large)
	first := h.begin()
	h.want(first, "a/cached", "old a")
	h.write("a/cached", "new a")
	h.write("b/unread", "new b")
	h.write("c/large", large+"y")
	h.want(first, "a/cached", "old a")
	for _, name := range []string{"b/unread", "c/large"} {
		if _, err := first.Open(t.Context(), "", name); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%s: %v", name, err)
		}
	}
	second := h.begin()
	h.want(second, "a/cached", "new a")
	h.want(second, "b/unread", "new b")
	h.want(second, "c/large", large+"y")
}

func TestADamagedOrUnusableCacheGivesTheRightContent(t *testing.T) {
	h := newHost(t)
	h.write("top.sls", "base: {}")
	h.want(h.begin(), "top.sls", "base: {}")
	cached, _ := filepath.Glob(filepath.Join(h.dir, Folder, "*"))
	if len(cached) != 2 {
		t.Fatalf("the cache has %q", cached)
	}
	for _, path := range cached {
		h.must(os.WriteFile(path, []byte("torn"), 0o600))
	}
	h.want(h.begin(), "top.sls", "base: {}")
	h.dir = os.DevNull
	h.want(h.begin(), "top.sls", "base: {}")
}

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	s := store{t.TempDir(), 2 * blockSize}
	for name, age := range map[string]time.Duration{"new": 0, "older": time.Hour, "oldest": 2 * time.Hour} {
		if err := errors.Join(s.put(name, nil), os.Chtimes(s.path(name), time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
	}
	s.prune()
	if !s.has("new") || !s.has("older") || s.has("oldest") {
		t.Error("the wrong files were kept")
	}
}
