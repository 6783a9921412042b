package journal

import (
	"slices"
)

// Trail is one host's way through a run. A nil Trail records nothing.
type Trail struct {
	journal *Journal
	host    string

	// pending are the entries of earlier runs that this one has not come to.
	pending map[key]*entry
	// unanswered are those of them that are commands with no answer.
	unanswered []*entry
	// mayStandIn is false once no pending entry is finished.
	mayStandIn bool
	// calls counts this run's calls by their inputs.
	calls map[Digest]int
	// visits counts by a task's text, if there are entries of format 1.
	visits   map[Digest]int
	patterns []Digest
	// changed is set once this run has changed the host.
	changed bool
	// notifiers are the calls that wait for handlers, by the name that they notified.
	notifiers map[string][]key
	// handlerCalls are those of handlers, since the last name was handled.
	handlerCalls []key

	// blocks are those with rescue or always that the host is in, outermost first.
	blocks []*block
	// inBlocks are the calls that the host has finished in them.
	inBlocks []key
	// passedOver is the last change in them that an earlier result stood in for.
	passedOver *entry
}

type block struct {
	// first is its place in Trail.inBlocks.
	first int
	// cleaningUp is set once rescue or always has begun.
	cleaningUp bool
	// voided is set once the file says that the block must start again.
	voided bool
}

// BlockEnd is how a host leaves a block.
type BlockEnd int

// The ways to leave a block.
const (
	// Completed means that none of the block's own tasks failed, and its `always` has run.
	Completed BlockEnd = iota
	// Rescued means that one did, and the host goes on.
	Rescued
	// Failed means that the host is still failing after rescue and always.
	Failed
	// NotCleanedUp means that no rescue or always has run to its end.
	NotCleanedUp
)

func (t *Trail) expect(entries []*entry) {
	t.pending = make(map[key]*entry, len(entries))
	for _, e := range entries {
		t.pending[e.key] = e
		t.mayStandIn = t.mayStandIn || e.State == finished
		t.journal.blocks = max(t.journal.blocks, e.Block)
		if e.State == started && e.Checkpoint {
			t.unanswered = append(t.unanswered, e)
		}
		if e.Task == format1Task && t.visits == nil {
			t.visits = map[Digest]int{}
		}
	}
}

// locked runs change under the journal's lock, unless t is nil.
func (t *Trail) locked(change func()) {
	if t == nil {
		return
	}
	t.journal.mu.Lock()
	defer t.journal.mu.Unlock()
	change()
}

// EnterBlock says that the host begins a block that has rescue or always.
func (t *Trail) EnterBlock() {
	t.locked(func() { t.blocks = append(t.blocks, &block{first: len(t.inBlocks)}) })
}

// CleanUp says that the block's own tasks are over. What follows may undo them.
func (t *Trail) CleanUp() {
	t.locked(func() { t.blocks[len(t.blocks)-1].cleaningUp = true })
}

// LeaveBlock ends the block that the host entered last.
func (t *Trail) LeaveBlock(end BlockEnd) {
	t.locked(func() {
		left := t.blocks[len(t.blocks)-1]
		t.blocks = t.blocks[:len(t.blocks)-1]
		keys := t.inBlocks[left.first:]
		switch {
		case end == Failed:
			t.mark(mark{Keys: keys, State: void})
		case end == NotCleanedUp || t.cleaningUp():
		default:
			t.journal.blocks++
			t.mark(mark{Keys: keys, State: finished, Block: t.journal.blocks, Rescued: end == Rescued})
		}
		if len(t.blocks) == 0 {
			t.inBlocks, t.passedOver = nil, nil
		}
	})
}

// DropOut says that the host has failed or is lost, and that the run goes on without it.
func (t *Trail) DropOut() {
	t.locked(func() { t.journal.write(record{Failure: &failure{Patterns: t.patterns}}) })
}

func (t *Trail) mark(m mark) {
	if len(m.Keys) > 0 {
		m.Host = t.host
		t.journal.write(record{Mark: &m})
	}
}

func (t *Trail) cleaningUp() bool {
	return slices.ContainsFunc(t.blocks, func(b *block) bool { return b.cleaningUp })
}

// voidCleanedBlocks is called before a call is made. If that is part of a rescue or always,
// a run that ends now must start the block again.
func (t *Trail) voidCleanedBlocks() {
	for _, b := range t.blocks {
		if b.cleaningUp && !b.voided {
			b.voided = true
			t.mark(mark{Keys: t.inBlocks[b.first:], State: void})
		}
	}
}

// pass notes a call that is finished, in this run or an earlier one.
func (t *Trail) pass(e *entry, task Task) {
	if task.AfterFailure {
		return
	}
	if len(t.blocks) > 0 {
		t.inBlocks = append(t.inBlocks, e.key)
	}
	if task.Handler {
		t.handlerCalls = append(t.handlerCalls, e.key)
	}
	t.awaitHandlers(e)
}

// outdatePending is called when the host has changed. What earlier runs did further on, they
// did to a host without this change. The items of a loop are independent, so spared names its task.
func (t *Trail) outdatePending(spared Digest) {
	t.changed = true
	if !t.mayStandIn {
		return
	}
	t.mayStandIn = false
	keys := map[state][]key{}
	for k, e := range t.pending {
		switch {
		case e.State != finished:
		case spared != "" && (e.Task == spared || e.Task == format1Task):
			t.mayStandIn = true
		default:
			e.State = e.outdate()
			keys[e.State] = append(keys[e.State], k)
		}
	}
	t.mark(mark{Keys: keys[void], State: void})
	t.mark(mark{Keys: keys[outdated], State: outdated})
}

// restartBlock is called before a call is made. It reports whether the host has passed over
// the start of a block that an earlier run's `always` has undone, and if so voids the block.
func (t *Trail) restartBlock() bool {
	if t.passedOver == nil {
		return false
	}
	var rest []key
	for k, e := range t.pending {
		if e.Block > 0 && e.Block == t.passedOver.Block {
			rest = append(rest, k)
		}
	}
	// Format 1 does not say whether `always` has run.
	if len(rest) == 0 && t.passedOver.Task != format1Task {
		t.passedOver = nil
		return false
	}
	t.mark(mark{Keys: slices.Concat(t.inBlocks, rest), State: void})
	return true
}
