package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

// progressInterval is also the wait for the first line, so a quick run shows none.
const progressInterval = 120 * time.Millisecond

type progress struct {
	console    *Console
	stop, done chan struct{}

	mu       sync.Mutex
	awaited  map[string]int // the hosts, numbered as they were started
	serial   int
	task     string
	since    time.Time
	answered int
	failed   int
}

// Progress keeps a line that names the hosts still awaited. The console must be
// a terminal.
func Progress(console *Console) Report {
	p := &progress{console: console, awaited: map[string]int{}, stop: make(chan struct{}), done: make(chan struct{})}
	go p.animate()
	return p
}

func (p *progress) Event(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := e.(type) {
	case event.PlayStarted, event.Recap:
		clear(p.awaited)
		p.console.setStatus()
	case event.TaskStarted:
		if len(p.awaited) == 0 {
			p.since = time.Now()
			p.answered = 0
			p.failed = 0
		}
		p.task = e.Task.Name
		for _, host := range e.Hosts {
			p.serial++
			p.awaited[host] = p.serial
		}
	case event.HostDone:
		delete(p.awaited, e.Result.Host)
		p.answered++
		if isBad(e.Result) && !e.Result.Ignored {
			p.failed++
		}
	}
}

func (p *progress) Close() error {
	close(p.stop)
	<-p.done
	p.console.setStatus()
	return nil
}

func (p *progress) animate() {
	defer close(p.done)
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	for tick := 0; ; tick++ {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
			p.draw(frames[tick%len(frames)])
		}
	}
}

func (p *progress) draw(frame rune) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.awaited) == 0 {
		p.console.setStatus()
		return
	}
	spans := []span{{cyan, string(frame)}, {plain, fmt.Sprintf(" %d/%d", p.answered, p.answered+len(p.awaited))}}
	if p.failed > 0 {
		spans = append(spans, span{red, fmt.Sprintf("  %d failed", p.failed)})
	}
	hosts := slices.SortedFunc(maps.Keys(p.awaited), func(a, b string) int { return cmp.Compare(p.awaited[a], p.awaited[b]) })
	p.console.setStatus(append(spans,
		span{faint, "  " + time.Since(p.since).Truncate(time.Second).String() + "  waiting for "},
		span{plain, job.Fold(hosts)},
		span{faint, "  " + p.task})...)
}
