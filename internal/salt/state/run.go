package state

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
)

// run is one pass over the low data. Only the states marked `parallel` leave its goroutine.
type run struct {
	performer
	failHard  bool
	announcer *announcer

	outcomes map[step]*outcome
	taken    map[steps]bool
	tallies  map[steps]*tally
	// started has the outcomes of the real calls, in order.
	started []*outcome
	// halted is set once a state with failhard has failed.
	halted bool
}

// outcome is what became of a chunk. Its other fields are complete once done is closed.
type outcome struct {
	step
	number int
	done   chan struct{}

	result *module.StateResult
	// skipped says that requisites found nothing for it to do.
	skipped  bool
	began    time.Time
	duration time.Duration
}

func (o *outcome) wait() *module.StateResult {
	<-o.done
	return o.result
}

func newRun(ctx context.Context, states *module.Registry, session *sls.Session, call *module.Call, failHard bool) *run {
	config := session.Config()
	call.Check = value.Truthy(config.Get("test"))
	return &run{
		performer: performer{states: states, session: session, call: call, memory: new(sync.Map)},
		failHard:  failHard || value.Truthy(config.Get("failhard")), outcomes: map[step]*outcome{}, announcer: newAnnouncer(ctx, call),
		taken: map[steps]bool{}, tallies: map[steps]*tally{},
	}
}

func (r *run) applyAll(ctx context.Context, chunks []*chunk) {
	for _, c := range chunks {
		r.take(ctx, step{chunk: c})
	}
	r.notifyListeners(ctx, chunks)
}

// applyID reports whether there is such an ID.
func (r *run) applyID(ctx context.Context, chunks []*chunk, id string) (found bool) {
	for _, c := range chunks {
		if c.ID == id {
			found = true
			r.take(ctx, step{chunk: c})
		}
	}
	return found
}

func (r *run) isOver(ctx context.Context) bool { return r.halted || ctx.Err() != nil }

// take starts a step, after all that it needs, unless it has been started or the run is over.
func (r *run) take(ctx context.Context, s step) {
	if r.outcomes[s] != nil || r.isOver(ctx) {
		return
	}
	if len(s.lost) > 0 {
		r.settle(ctx, s, lostResult(s.lost))
		return
	}
	for _, earlier := range s.before {
		if !r.taken[earlier] {
			for _, c := range earlier.members {
				r.take(ctx, step{c, earlier.predicts})
			}
			r.taken[earlier] = true
		}
	}
	if r.isOver(ctx) {
		return
	}
	var requisites standing
	for kind, earlier := range s.before {
		requisites[kind].join(r.tallyOf(earlier))
	}
	if refusal := requisites.refusal(); refusal != nil {
		r.settle(ctx, s, refusal)
		return
	}
	r.start(ctx, s, requisites.triggers())
}

// tallyOf waits for some steps, which have been started.
func (r *run) tallyOf(earlier steps) *tally {
	t := r.tallies[earlier]
	if t == nil {
		t = new(tally)
		for _, c := range earlier.members {
			t.add(r.outcomes[step{c, earlier.predicts}])
		}
		r.tallies[earlier] = t
	}
	return t
}

func (r *run) begin(s step) *outcome {
	o := &outcome{step: s, number: len(r.started), done: make(chan struct{}), began: time.Now()}
	r.outcomes[s] = o
	if !s.predicts {
		r.started = append(r.started, o)
	}
	return o
}

func (r *run) end(o *outcome, result *module.StateResult) {
	o.result, o.duration = result, time.Since(o.began)
	if !o.predicts {
		r.announcer.announce(o)
	}
	close(o.done)
}

// conclude is end for a state of the tree, which may ask for an event.
func (r *run) conclude(ctx context.Context, session *sls.Session, o *outcome, result *module.StateResult) {
	o.result, o.duration = result, time.Since(o.began)
	if !o.predicts {
		if err := fireEvent(ctx, session, o); err != nil {
			result.Warnings = append(result.Warnings, "fire_event: "+err.Error())
		}
	}
	r.end(o, result)
}

// settle gives a step a result without calling its state.
func (r *run) settle(ctx context.Context, s step, result *module.StateResult) {
	o := r.begin(s)
	o.skipped = result.Verdict == module.Succeeded
	r.conclude(ctx, r.session, o, result)
	r.haltIfFailed(s, result)
}

func (r *run) start(ctx context.Context, s step, triggers []*module.Declared) {
	o := r.begin(s)
	p := r.performer
	if s.predicts {
		p.call = p.call.Fork()
		p.call.Check = true
	}
	if value.Truthy(s.Args.Get("parallel")) && !p.call.Check {
		p.session = p.session.Fork()
		p.call = within(p.session, p.call)
		go func() { r.conclude(ctx, p.session, o, p.perform(ctx, s.chunk, triggers)) }()
		return
	}
	r.conclude(ctx, p.session, o, p.perform(ctx, s.chunk, triggers))
	r.haltIfFailed(s, o.result)
}

func (r *run) haltIfFailed(s step, result *module.StateResult) {
	failHard := r.failHard
	if own, given := s.Args.Field("failhard"); given {
		failHard = value.Truthy(own)
	}
	if failHard && result.Verdict == module.Failed && !s.predicts && !r.call.Check {
		r.halted = true
	}
}

// notifyListeners calls mod_watch once for each state that listens to one that has changed. As in Salt it
// does so after failhard too, since the changes have been made.
func (r *run) notifyListeners(ctx context.Context, chunks []*chunk) {
	r.halted = false
	notified := map[*chunk]bool{}
	var lost []reference
	for _, c := range chunks {
		for _, l := range c.listeners {
			if l.lost != nil {
				lost = append(lost, *l.lost)
			}
			if !slices.ContainsFunc(l.sources, r.hasChanged) {
				continue
			}
			for _, watcher := range l.watchers {
				if !notified[watcher] && !r.isOver(ctx) {
					notified[watcher] = true
					listening := watcher.modWatch()
					listening.ID = "listener_" + watcher.ID
					r.start(ctx, step{chunk: listening}, nil)
				}
			}
		}
	}
	for _, missing := range lost {
		declared := module.Declared{Module: "Listen_Error", ID: "listen_" + missing.target, Name: "listen_" + missing.kind, Function: "Listen_Error"}
		r.fail(declared, "Referenced state "+missing.String()+" does not exist")
	}
}

func (r *run) hasChanged(c *chunk) bool {
	o := r.outcomes[step{chunk: c}]
	return o != nil && o.wait().Changes.Len() > 0
}

// noStates fails a highstate for which the top file has nothing.
func (r *run) noStates() {
	r.fail(module.Declared{Module: "no", ID: "states", Name: "states", Function: "None"},
		"No Top file or master_tops data matches found: put a top.sls in file_roots, with a target that means this host")
}

// fail adds a failure that belongs to no state of the tree.
func (r *run) fail(declared module.Declared, comment string) {
	r.end(r.begin(step{chunk: &chunk{Declared: declared}}), &module.StateResult{Verdict: module.Failed, Comment: comment})
}
