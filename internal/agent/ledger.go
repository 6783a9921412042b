package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/sys/statefile"
)

// doubtTime is how long after damage to the ledger the agent reports a job that it does not know as
// unknown, rather than as never started.
const doubtTime = 7 * 24 * time.Hour

// ledger records each job before it starts, so that none starts twice.
type ledger struct {
	path   string
	clock  *serverClock
	opened time.Time

	mu      sync.Mutex
	entries map[string]entry
	header  ledgerHeader
	file    *os.File // nil if the next entry must rewrite it
	size    int
}

type entry struct {
	expires   int64
	delivered bool
}

// openLedger reads as much as it can of a damaged or missing ledger, and does not fail. An agent that
// refused to start could not be reached for repair.
func openLedger(path string, clock *serverClock, shouldExist bool, log *slog.Logger) (*ledger, error) {
	l := &ledger{path: path, clock: clock, opened: time.Now(), entries: map[string]entry{}}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if err != nil && !shouldExist {
		return l, l.rewrite()
	}
	found, err := decodeLedger(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l.entries = found.entries
	l.header = found.header
	l.size = len(content)
	if found.damaged {
		l.header.lostUntil = notYetKnown
		log.Error("the ledger is damaged or missing: check the disk. A job from before this start is not run, and is reported as unknown", "file", path)
	}
	if found.appendable {
		l.file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return l, err
	}
	if err := l.rewrite(); err != nil {
		log.Error("no job can start until the ledger can be written", "file", path, "reason", err)
	}
	return l, nil
}

// mayHaveLost reports whether damage may have erased the entry of a job with that expiry. The zero
// time asks about any job.
func (l *ledger) mayHaveLost(expires time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.clock.now(); l.header.lostUntil == notYetKnown && !now.IsZero() {
		// A job that the server releases after this start cannot be among the lost ones.
		l.header.lostUntil = now.Add(job.StartWindow - time.Since(l.opened)).UnixMilli()
	}
	return l.header.lostUntil == notYetKnown || l.header.lostUntil != 0 && expires.UnixMilli() <= l.header.lostUntil
}

// rewrite forgets the jobs that are delivered and can no longer start. It needs l.mu.
func (l *ledger) rewrite() error {
	var lines []byte
	now := l.clock.now()
	for id, e := range l.entries {
		if e.delivered && e.expires < now.Unix() {
			delete(l.entries, id)
		} else {
			lines = append(lines, e.line(id)...)
		}
	}
	header := ledgerHeader{lostUntil: l.header.lostUntil}
	if header.lostUntil > 0 && now.Sub(time.UnixMilli(header.lostUntil)) > doubtTime {
		header.lostUntil = 0
	}
	header.add(lines)
	content := slices.Concat(header.encode(), lines, make([]byte, max(len(lines), ledgerSpare)))
	if err := statefile.Write(l.path, content, 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY, 0)
	l.file.Close()
	l.file = file
	l.header = header
	l.size = len(content)
	return err
}

// put needs l.mu.
func (l *ledger) put(id string, e entry) error {
	l.entries[id] = e
	line, at := e.line(id), ledgerHeaderLength+l.header.length
	if at+len(line) > l.size || l.file == nil {
		return l.rewrite()
	}
	if _, err := l.file.WriteAt(line, int64(at)); err != nil {
		return err
	}
	l.header.add(line)
	if e.delivered { // no sync follows, so after a power cut the header could vouch for a line that is not there
		return nil
	}
	_, err := l.file.WriteAt(l.header.encode(), 0)
	return err
}

// start returns once the job is on the disk.
func (l *ledger) start(id string, expires time.Time) error {
	l.mu.Lock()
	err := l.put(id, entry{expires: expires.Unix() + 1})
	file := l.file
	l.mu.Unlock()
	if err != nil {
		return err
	}
	// Outside the lock, jobs share a sync. A rewrite meanwhile has synced this one.
	if err := file.Sync(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

// deliver needs no sync: if it is lost, the server is told once more.
func (l *ledger) deliver(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e, known := l.entries[id]; known && !e.delivered {
		_ = l.put(id, entry{e.expires, true}) // for the same reason, a failed write does no harm
	}
}

func (l *ledger) has(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, known := l.entries[id]
	return known
}

func (l *ledger) undelivered() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []string
	for id, e := range l.entries {
		if !e.delivered {
			ids = append(ids, id)
		}
	}
	return ids
}

func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file.Close()
}
