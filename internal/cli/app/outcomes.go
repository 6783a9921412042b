package app

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

// Outcomes is a report that collects what decides the exit code and the final message.
type Outcomes struct {
	Failed, Lost bool

	// mu lets a second signal ask for the caveat while the run goes on.
	mu sync.Mutex
	// awaited and unknown are the hosts on which something may still be running.
	awaited, unknown map[string]bool
	// Unreached are the hosts to which no connection could be made.
	Unreached []string
}

func (o *Outcomes) Event(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.awaited == nil {
		o.awaited, o.unknown = map[string]bool{}, map[string]bool{}
	}
	switch e := e.(type) {
	case event.TaskStarted:
		for _, host := range e.Hosts {
			o.awaited[host] = true
		}
	case event.HostDone:
		result := e.Result
		o.Failed = o.Failed || result.Outcome == event.Failed
		o.Lost = o.Lost || result.Outcome.Lost()
		if !result.Ignored && isUnreached(result.Code) {
			o.Unreached = append(o.Unreached, cmp.Or(result.Delegate, result.Host))
		}
		delete(o.awaited, result.Host)
		if result.Outcome == event.Unknown {
			o.unknown[result.Host] = true
		}
	}
}

func isUnreached(code string) bool {
	return slices.Contains([]string{string(wire.Unreachable), string(wire.NoHelper), job.CodeNotConnected}, code)
}

func (*Outcomes) Close() error { return nil }

// Caveat returns what to add to the message about an interruption: where work may still be running.
func (o *Outcomes) Caveat() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	hosts := slices.AppendSeq(slices.Collect(maps.Keys(o.awaited)), maps.Keys(o.unknown))
	if len(hosts) == 0 {
		return ""
	}
	slices.Sort(hosts)
	return "; the work may still be running on " + job.Fold(slices.Compact(hosts))
}
