package beacon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"example.com/drover/internal/lang/value"
)

// maxGathered bounds the changes that wait for the end of an interval.
const maxGathered = 4096

type change struct{ watched, path, name string }

type fileWatch struct {
	*beacon
	kernel *fsnotify.Watcher
	roots  []*root
	// folders are the watched folders within a root, as opposed to those that only lead to one.
	folders  map[string]bool
	gathered []change
}

func (w *fileWatch) run(ctx context.Context) error {
	for _, r := range w.roots {
		w.arm(r)
	}
	w.Log.Debug("a beacon is watching files", "name", w.name)
	var due <-chan time.Time
	for {
		select {
		case event := <-w.kernel.Events:
			for _, r := range w.roots {
				w.notice(r, event)
			}
		case err := <-w.kernel.Errors:
			w.report(err)
			for _, r := range w.roots {
				if errors.Is(err, fsnotify.ErrEventOverflow) {
					w.arm(r)
					w.gather(change{r.path, r.path, "IN_Q_OVERFLOW"})
				}
			}
		case <-due:
			due = nil
			w.flush()
		case <-ctx.Done():
			return nil
		}
		if due == nil && len(w.gathered) > 0 {
			due = time.After(w.interval(minInterval))
		}
	}
}

func (w *fileWatch) gather(c change) {
	if !w.isPaused() && !slices.Contains(w.gathered, c) {
		w.gathered = append(w.gathered, c)
		if len(w.gathered) == maxGathered {
			w.flush()
		}
	}
}

func (w *fileWatch) flush() {
	for _, c := range w.gathered {
		w.raise(c.watched, value.DictOf("path", c.path, "change", c.name))
	}
	w.gathered = nil
}

func (w *fileWatch) add(folder string) {
	if err := w.kernel.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.report(fmt.Errorf("cannot watch %s (if there is no space, raise sysctl fs.inotify.max_user_watches): %w", folder, err))
	}
}

// approach watches the nearest folder above path that exists, and returns path without links above it.
func (w *fileWatch) approach(path string) string {
	above := filepath.Dir(path)
	resolved, err := filepath.EvalSymlinks(above)
	if err != nil && above != path {
		resolved = w.approach(above)
	}
	w.add(resolved) // even if it was missing: it may have been created before its parent was watched
	return filepath.Join(resolved, filepath.Base(path))
}

// arm sets the kernel's watches for a root, following its links as they are now.
func (w *fileWatch) arm(r *root) {
	r.places = []string{w.approach(r.path)}
	resolved, err := filepath.EvalSymlinks(r.path)
	r.exists = err == nil
	if !r.exists {
		if target, err := os.Readlink(r.places[0]); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(filepath.Dir(r.places[0]), target)
			}
			r.places = append(r.places, w.approach(target))
		}
		return
	}
	if resolved != r.places[0] {
		r.places = append(r.places, w.approach(resolved))
	}
	w.descend(r, resolved, r.path, false)
}

// descend watches a folder, and with recurse its subfolders. If the folder is new, its existing
// entries are reported as created.
func (w *fileWatch) descend(r *root, place, path string, isNew bool) {
	if info, err := os.Lstat(place); err != nil || !info.IsDir() || r.excludes(path) {
		return
	}
	w.add(place)
	w.folders[place] = true
	entries, _ := os.ReadDir(place) // add has reported why not
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if isNew {
			w.record(r, fsnotify.Create, inner, entry.IsDir())
		}
		if entry.IsDir() && (r.Recurse || isNew) {
			w.descend(r, filepath.Join(place, entry.Name()), inner, isNew)
		}
	}
}

// below returns what follows folder in path, if path is that or is inside it.
func below(folder, path string) (string, bool) {
	if path == folder {
		return "", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func (w *fileWatch) notice(r *root, event fsnotify.Event) {
	at := filepath.Clean(event.Name)
	isMoved := event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
	for _, place := range r.places {
		if _, isAbove := below(at, place); isAbove && at != place && isMoved {
			w.relocate(r, event.Op)
			return
		}
		rest, isInside := below(place, at)
		if !isInside || strings.Contains(rest, "/") && !r.Recurse && !r.AutoAdd {
			continue
		}
		path, isFolder := filepath.Join(r.path, rest), w.folders[at]
		if event.Has(fsnotify.Create) {
			info, err := os.Lstat(at)
			isFolder = err == nil && info.IsDir()
		} else if isMoved {
			delete(w.folders, at)
		}
		w.record(r, event.Op, path, isFolder)
		if rest == "" && isMoved {
			w.arm(r)
		} else if isFolder && r.AutoAdd && event.Has(fsnotify.Create) {
			w.descend(r, at, path, true)
		}
		return
	}
}

// relocate follows a change to a folder above a root, which may have brought the root or taken it away.
func (w *fileWatch) relocate(r *root, op fsnotify.Op) {
	before := *r
	w.arm(r)
	if r.exists && op.Has(fsnotify.Create) {
		w.record(&before, fsnotify.Create, r.path, false)
	} else if before.exists && !r.exists {
		w.record(&before, fsnotify.Remove, r.path, false)
	}
}

func (w *fileWatch) record(r *root, op fsnotify.Op, path string, isFolder bool) {
	c := change{r.path, path, r.name(op, path == r.path, isFolder)}
	if c.name == "" || r.excludes(path) {
		return
	}
	if path != r.path {
		c.watched = filepath.Dir(path)
	}
	if isFolder {
		c.name += "|IN_ISDIR"
	}
	w.gather(c)
}
