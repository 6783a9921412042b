package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

const (
	spoolFormat = 1
	spoolSuffix = ".json"
	// spoolDelay is how long a return stays only in memory. The server stores most sooner, which saves a write.
	spoolDelay = 100 * time.Millisecond
	// idleSpoolDelay is spoolDelay for a job that changed nothing. It is longer than a large fleet's
	// returns wait at the server.
	idleSpoolDelay = 3 * time.Second
	// maxUnstored bounds the returns in flight, and so what the server must hold.
	maxUnstored = 32
)

// outbox keeps each return until the server has stored it. One that has to wait is written to disk.
type outbox struct {
	dir string
	log *slog.Logger

	mu       sync.Mutex
	pending  map[string]*pendingReturn
	unsent   []string
	inFlight int
	link     *connection
}

type pendingReturn struct {
	id      string
	size    int
	sent    bool // on this connection
	spooler *time.Timer

	mu      sync.Mutex
	content json.RawMessage // nil once it is on the disk
	erased  bool
}

func openOutbox(dir string, log *slog.Logger) (*outbox, error) {
	o := &outbox{dir: dir, log: log, pending: map[string]*pendingReturn{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		id, isSpooled := strings.CutSuffix(entry.Name(), spoolSuffix)
		if !isSpooled {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // half written; it is tried again at the next start
			continue
		}
		p := &pendingReturn{id: id}
		content, err := o.read(p)
		if err != nil {
			log.Error("a return cannot be read, and is left where it is", "reason", err)
			continue
		}
		p.size, o.pending[id] = len(content), p
	}
	return o, err
}

func (o *outbox) path(p *pendingReturn) string { return filepath.Join(o.dir, p.id+spoolSuffix) }

func (o *outbox) read(p *pendingReturn) (json.RawMessage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	content := p.content
	if content != nil {
		return content, nil
	}
	found, err := statefile.Load(o.path(p), spoolFormat, &content)
	if err == nil && !found {
		err = fmt.Errorf("%s is gone", o.path(p))
	}
	return content, err
}

func encodeReturn(r *job.Return) json.RawMessage {
	content, err := json.Marshal(r)
	if err == nil && len(content) > job.MaxReturn {
		err = fmt.Errorf("it takes more than %d MiB; write it to a file, and fetch that", job.MaxReturn>>20)
	}
	if err != nil {
		return encodeReturn(&job.Return{Outcome: event.Failed, Message: "the job ran, but its result cannot be sent: " + err.Error()})
	}
	return content
}

func (o *outbox) post(id string, r *job.Return) {
	p := &pendingReturn{id: id, content: encodeReturn(r)}
	p.size = len(p.content)
	o.mu.Lock()
	defer o.mu.Unlock()
	delay := spoolDelay
	if r.Outcome == event.OK && o.link != nil {
		delay = idleSpoolDelay
	}
	p.spooler = time.AfterFunc(delay, func() { o.spool(p) })
	o.pending[id] = p
	o.unsent = append(o.unsent, id)
	o.pump()
}

func (o *outbox) spool(p *pendingReturn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.erased || p.content == nil {
		return
	}
	if err := statefile.Save(o.path(p), spoolFormat, p.content); err != nil {
		o.log.Error("a return is only in memory until the server has it", "job", p.id, "reason", err)
		return
	}
	p.content = nil
}

// use switches to a new connection, and sends everything again. c is nil when the agent has disconnected.
func (o *outbox) use(c *connection) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.link = c
	o.inFlight = 0
	o.unsent = nil
	for id, p := range o.pending {
		p.sent = false
		o.unsent = append(o.unsent, id)
		if c == nil && p.spooler != nil {
			p.spooler.Reset(0)
		}
	}
	slices.Sort(o.unsent)
	o.pump()
}

// pump sends queued returns while fewer than maxUnstored are in flight. It needs o.mu.
func (o *outbox) pump() {
	for o.link != nil && len(o.unsent) > 0 && o.inFlight < maxUnstored {
		p := o.pending[o.unsent[0]]
		o.unsent = o.unsent[1:]
		if p == nil {
			continue
		}
		var content json.RawMessage
		if p.size <= link.MaxInlineReturn {
			var err error
			if content, err = o.read(p); err != nil {
				content = encodeReturn(mayHaveRun("the job ran, but its result was lost: " + err.Error()))
			}
		}
		p.sent = true
		o.inFlight++
		_ = o.link.Send(link.KindReturn, link.Offer(p.id, p.size, content)) // the next connection gets it again
	}
}

func (o *outbox) find(id string) *pendingReturn {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pending[id]
}

func (o *outbox) len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.pending)
}

// write serves the server's request for a large return.
func (o *outbox) write(id string, w io.Writer) error {
	p := o.find(id)
	if p == nil {
		return errors.New("the agent has no such return")
	}
	content, err := o.read(p)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (o *outbox) erase(id string) {
	o.mu.Lock()
	p := o.pending[id]
	delete(o.pending, id)
	if p != nil && p.sent {
		o.inFlight--
	}
	o.pump()
	o.mu.Unlock()
	if p == nil {
		return
	}
	if p.spooler != nil {
		p.spooler.Stop()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erased = true
	if p.content == nil {
		_ = os.Remove(o.path(p)) // otherwise it is sent, and erased, after the next start
	}
}

// drain gives the server a moment to store what is on its way.
func (o *outbox) drain() {
	for range delay.PollFor(context.Background(), 5*time.Millisecond, time.Second) {
		o.mu.Lock()
		inFlight := o.inFlight
		o.mu.Unlock()
		if inFlight == 0 {
			return
		}
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.pending {
		o.spool(p)
	}
}
