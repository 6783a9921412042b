// Package backlog sends a host's events and scheduled results to the server in
// order, and keeps them on the disk while that takes more than a moment.
package backlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

const (
	format   = 1
	maxCount = 10_000
	// maxBytes is what the server takes from one host in a burst.
	maxBytes = 8 << 20
	// spoolDelay is how long an item stays only in memory. The server stores most sooner, which saves a write.
	spoolDelay = 100 * time.Millisecond

	firstPause, maxPause = time.Second, 30 * time.Second
	sendTimeout          = time.Minute
	// An event that has waited longer than late gets a _raised field with its original time.
	late = 5 * time.Second
)

// ErrOffline is returned by a sender that has no connection. Run then waits for Wake.
var ErrOffline = errors.New("offline")

// Backlog is safe for concurrent use.
type Backlog struct {
	dir  string
	log  *slog.Logger
	wake chan struct{}

	mu      sync.Mutex
	items   []*item
	bytes   int
	last    uint64 // the number of the newest item
	dropped int    // since the backlog was last empty
	spooler *time.Timer
}

type item struct {
	number  uint64
	size    int
	content json.RawMessage // an envelope; nil once it is on the disk
}

type envelope struct {
	Raised time.Time `json:"raised"`
	Ask    *link.Ask `json:"ask"`
}

// Open finds what was left in dir, which is made when it is first needed.
func Open(dir string, log *slog.Logger) (*Backlog, error) {
	b := &Backlog{dir: dir, log: log, wake: make(chan struct{}, 1)}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		number, nameErr := strconv.ParseUint(strings.TrimSuffix(file.Name(), ".json"), 10, 64)
		info, err := file.Info()
		if nameErr != nil || err != nil {
			_ = os.Remove(filepath.Join(dir, file.Name())) // half written; it is tried again at the next start
			continue
		}
		b.items = append(b.items, &item{number: number, size: int(info.Size())})
		b.bytes += int(info.Size())
		b.last = number
	}
	return b, nil
}

func (b *Backlog) path(it *item) string {
	return filepath.Join(b.dir, fmt.Sprintf("%020d.json", it.number))
}

// Len counts what the server does not have yet.
func (b *Backlog) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.items)
}

// Add queues an ask, and drops the oldest if there is no room.
func (b *Backlog) Add(ask *link.Ask) error {
	content, err := json.Marshal(envelope{time.Now(), ask})
	if err != nil {
		return err
	} else if len(content) > link.MaxMessage {
		return fmt.Errorf("it takes more than %d MiB", link.MaxFrame>>20)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last++
	b.items = append(b.items, &item{b.last, len(content), content})
	b.bytes += len(content)
	for len(b.items) > maxCount || b.bytes > maxBytes {
		b.dropped++
		if b.dropped == 1 {
			const warning = "too much is waiting for the server, so the oldest events and scheduled results are being dropped"
			b.log.Warn(warning, "waiting", len(b.items), "bytes", b.bytes)
		}
		b.pop()
	}
	if b.spooler == nil {
		b.spooler = time.AfterFunc(spoolDelay, b.Flush)
	}
	b.Wake()
	return nil
}

// pop needs b.mu.
func (b *Backlog) pop() {
	first := b.items[0]
	b.items[0] = nil
	b.items, b.bytes = b.items[1:], b.bytes-first.size
	if first.content == nil {
		_ = os.Remove(b.path(first)) // otherwise it is sent after the next start
	}
}

// Flush returns once all that was added before it is on the disk, or with the server.
func (b *Backlog) Flush() {
	b.mu.Lock()
	if b.spooler != nil {
		b.spooler.Stop()
	}
	b.spooler = nil
	var unwritten []*item
	for _, it := range b.items {
		if it.content != nil {
			unwritten = append(unwritten, it)
		}
	}
	b.mu.Unlock()
	for _, it := range unwritten {
		if err := b.spool(it); err != nil {
			b.log.Error("events and scheduled results are only in memory until the server has them", "reason", err)
			return
		}
	}
}

func (b *Backlog) spool(it *item) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if it.content == nil || len(b.items) == 0 || it.number < b.items[0].number {
		return nil
	}
	err := os.MkdirAll(b.dir, 0o700)
	if err == nil {
		err = statefile.Save(b.path(it), format, it.content)
	}
	if err == nil {
		it.content = nil
	}
	return err
}

// Wake says that there is a connection.
func (b *Backlog) Wake() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Run sends until ctx ends. An ask is sent again unless its error is link.ErrRefused.
func (b *Backlog) Run(ctx context.Context, send func(context.Context, *link.Ask) error) {
	for pause := firstPause; ctx.Err() == nil; {
		it, ask, err := b.first()
		if err == nil && it != nil {
			limited, cancel := context.WithTimeout(ctx, sendTimeout)
			err = send(limited, ask)
			cancel()
		}
		switch {
		case it == nil || errors.Is(err, ErrOffline) || err != nil && ctx.Err() != nil:
			select {
			case <-b.wake:
			case <-ctx.Done():
			}
		case err == nil || ask == nil || errors.Is(err, link.ErrRefused):
			pause = firstPause
			if err != nil {
				b.log.Error("an event or a scheduled result is dropped", "reason", err)
			}
			b.done(it)
		default:
			if pause == firstPause {
				b.log.Warn("an event or a scheduled result waits for the server", "reason", err)
			}
			_ = delay.Sleep(ctx, pause)
			pause = min(2*pause, maxPause)
		}
	}
}

func (b *Backlog) first() (it *item, ask *link.Ask, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.items) == 0 {
		return nil, nil, nil
	}
	var l envelope
	it = b.items[0]
	if it.content != nil {
		err = json.Unmarshal(it.content, &l)
	} else {
		_, err = statefile.Load(b.path(it), format, &l)
	}
	switch {
	case err != nil:
		return it, nil, err
	case l.Ask == nil:
		return it, nil, fmt.Errorf("%s is gone", b.path(it))
	case l.Ask.Event != nil && time.Since(l.Raised) > late:
		marked := l.Ask.Event.Data.Clone()
		marked.Set("_raised", l.Raised.UTC().Format(link.StampLayout))
		l.Ask.Event.Data = marked
	}
	return it, l.Ask, nil
}

func (b *Backlog) done(it *item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.items) > 0 && b.items[0] == it {
		b.pop()
	}
	if len(b.items) == 0 && b.dropped > 0 {
		b.log.Warn("the server has all that was kept for it", "dropped", b.dropped)
		b.dropped = 0
	}
}
