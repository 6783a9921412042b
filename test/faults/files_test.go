package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fsnotify/fsnotify"

	"example.com/drover/internal/server/servertest"
)

// The managed files, by the module that writes each.
const (
	copied    = "copied"
	templated = "templated"
	edited    = "edited"
)

var managedFiles = []string{copied, templated, edited}

const fileLines = 1000

var filler = strings.Repeat("x", 1000)

// content is a version of a managed file. Its first line names the version, and so says what the rest must be.
func content(name, version string) string {
	line := version + " " + filler + "\n"
	if name == edited {
		line = filler + "\n"
	}
	return "version " + version + "\n" + strings.Repeat(line, fileLines)
}

func isWhole(name, found string) bool {
	first, _, _ := strings.Cut(found, "\n")
	return found == content(name, strings.TrimPrefix(first, "version "))
}

// reader reads a folder's managed files whenever the kernel tells of a change to one.
type reader struct {
	dir string
	// drafts is offered a value as each other file appears there: a write has begun.
	drafts chan struct{}

	mu    sync.Mutex
	reads int
	torn  []violation
}

// startReader puts the first version of each file in dir.
func startReader(t *testing.T, dir string) *reader {
	for _, name := range managedFiles {
		servertest.Write(t, filepath.Join(dir, name), content(name, "first"))
	}
	r := &reader{dir: dir, drafts: make(chan struct{})}
	watcher := servertest.Must(fsnotify.NewWatcher())(t)
	servertest.Must(0, watcher.Add(dir))(t)
	var watching sync.WaitGroup
	t.Cleanup(func() { watcher.Close(); watching.Wait() })
	watching.Go(func() {
		for err := range watcher.Errors {
			t.Errorf("changes in %s were missed: %v", dir, err)
		}
	})
	watching.Go(func() {
		for change := range watcher.Events {
			if name := filepath.Base(change.Name); slices.Contains(managedFiles, name) {
				r.read(name)
			} else if change.Has(fsnotify.Create) {
				select {
				case r.drafts <- struct{}{}:
				default:
				}
			}
		}
	})
	return r
}

func (r *reader) read(name string) {
	path := filepath.Join(r.dir, name)
	found, err := os.ReadFile(path)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads++
	if !isWhole(name, string(found)) {
		r.torn = append(r.torn, violation{filesWhole, fmt.Sprintf("%s had %d bytes, from %.30q (error: %v)", path, len(found), found, err)})
	}
}

func (r *reader) findings() (reads int, torn []violation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reads, slices.Clone(r.torn)
}

func TestWhatCountsAsAWholeFile(t *testing.T) {
	for _, name := range managedFiles {
		whole := content(name, "v1")
		if !isWhole(name, whole) {
			t.Errorf("%s: a whole file is refused", name)
		}
		for damage, found := range map[string]string{
			"empty":        "",
			"a line short": whole[:strings.LastIndex(whole[:len(whole)-1], "\n")+1],
			"with a hole":  whole[:4096] + strings.Repeat("\x00", 4096) + whole[8192:],
			"overwritten":  whole[:4096] + content(copied, "v2")[4096:],
		} {
			if isWhole(name, found) {
				t.Errorf("%s: a file that is %s is accepted", name, damage)
			}
		}
	}
}

func TestTheReaderSeesAWriteInPlace(t *testing.T) {
	r := startReader(t, t.TempDir())
	await, path, next := (&servertest.Fleet{T: t}).Await, filepath.Join(r.dir, copied), content(copied, "next")
	servertest.Write(t, path+".new", next)
	servertest.Must(0, os.Rename(path+".new", path))(t)
	await("the new file is read", func() bool { reads, _ := r.findings(); return reads > 0 })
	if _, torn := r.findings(); len(torn) > 0 {
		t.Fatalf("a rename is blamed: %v", torn)
	}
	servertest.Write(t, path, next[:len(next)/2])
	await("the half is noticed", func() bool { _, torn := r.findings(); return len(torn) > 0 })
}
