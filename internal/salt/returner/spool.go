package returner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"example.com/drover/internal/sys/statefile"
)

const (
	spoolFormat = 1
	// maxSpooled and maxSpoolBytes bound a spool. What is oldest goes first.
	maxSpooled    = 10_000
	maxSpoolBytes = 128 << 20
)

// Spool is an agent's Feed: a file for each entry, which lists the returners that still want it.
type Spool struct {
	dir string
	log *slog.Logger

	mu      sync.Mutex
	held    []spooled // by place
	bytes   int64
	last    uint64
	changed chan struct{}
}

type spooled struct {
	place uint64
	size  int64
}

// OpenSpool makes the folder if need be.
func OpenSpool(dir string, log *slog.Logger) (*Spool, error) {
	s := &Spool{dir: dir, log: log, changed: make(chan struct{})}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		place, nameErr := strconv.ParseUint(file.Name(), 10, 64)
		if info, err := file.Info(); err == nil && nameErr == nil {
			s.held = append(s.held, spooled{place, info.Size()})
			s.bytes += info.Size()
			s.last = place
		} else {
			_ = os.Remove(filepath.Join(dir, file.Name())) // half written; it is tried again at the next start
		}
	}
	return s, err
}

func (s *Spool) path(place uint64) string { return filepath.Join(s.dir, fmt.Sprintf("%020d", place)) }

// Add returns once an entry is on the disk.
func (s *Spool) Add(entry *Entry) error {
	content, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := statefile.Save(s.path(s.last+1), spoolFormat, json.RawMessage(content)); err != nil {
		return err
	}
	s.last++
	s.held = append(s.held, spooled{s.last, int64(len(content))})
	s.bytes += int64(len(content))
	for len(s.held) > maxSpooled || s.bytes > maxSpoolBytes {
		s.log.Error("the returners' spool is full, and its oldest result is dropped", "file", s.path(s.held[0].place))
		s.remove(0)
	}
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

// remove needs s.mu.
func (s *Spool) remove(i int) {
	_ = os.Remove(s.path(s.held[i].place)) // at worst it is delivered again after a restart
	s.bytes -= s.held[i].size
	s.held = slices.Delete(s.held, i, i+1)
}

// Len is how many entries wait.
func (s *Spool) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.held)
}

// Changed implements Feed.
func (s *Spool) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// find returns the index of the first entry at or after a place. It needs s.mu.
func (s *Spool) find(place uint64) (int, bool) {
	return slices.BinarySearchFunc(s.held, place, func(e spooled, place uint64) int { return cmp.Compare(e.place, place) })
}

// Next implements Feed.
func (s *Spool) Next(_ context.Context, after uint64) (*Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := s.find(after + 1)
	if i == len(s.held) {
		return nil, nil
	}
	return s.read(s.held[i].place), nil
}

// read loads the entry at a place. For a damaged one it returns an entry that names no returner, so
// that later entries are not blocked.
func (s *Spool) read(place uint64) *Entry {
	entry := &Entry{Place: place}
	if _, err := statefile.Load(s.path(place), spoolFormat, entry); err != nil {
		s.log.Error("a result for a returner cannot be read, and is left where it is", "reason", err)
		return &Entry{Place: place}
	}
	return entry
}

// Cursor implements Feed. Each starts at the beginning, since an entry no longer names those that have had it.
func (*Spool) Cursor(context.Context, string) (uint64, error) { return 0, nil }

// Advance implements Feed.
func (s *Spool) Advance(_ context.Context, name string, place uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, found := s.find(place)
	if !found {
		return nil
	}
	entry := s.read(place)
	if !slices.Contains(entry.Returners, name) {
		return nil
	}
	entry.Returners = slices.DeleteFunc(entry.Returners, func(other string) bool { return other == name })
	if len(entry.Returners) > 0 {
		return statefile.Save(s.path(place), spoolFormat, entry)
	}
	s.remove(i)
	return nil
}
