package resume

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
	// byAction finds them by their Action.
	byAction map[Digest][]*entry
	// owed are the names that they have notified.
	owed map[string]bool
	// stops are those of them that have a Place, and cleanUps those that may have undone something.
	stops, cleanUps []*entry
	// changedEarlier is set if an earlier run changed the host, or left it unfinished.
	changedEarlier bool
	// passedCommands are the commands that earlier results have stood in for.
	passedCommands []passedCommand
	// overruled has the conditions that count as true, with the digest of their variables.
	overruled map[Digest]Digest
	// seen counts this run's visits by the task's Name.
	seen map[Digest]int
	// unfinished is where the host has last failed.
	unfinished []*place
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
	// asked are all the calls that it has come to in them.
	asked []key
	// visited has the Name of each task that it has come to in them.
	visited []Digest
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
	t.byAction, t.owed = map[Digest][]*entry{}, map[string]bool{}
	for _, e := range entries {
		t.pending[e.key] = e
		t.byAction[e.Action] = append(t.byAction[e.Action], e)
		for _, name := range e.Notify {
			t.owed[name] = true
		}
		if e.Place != nil {
			t.stops = append(t.stops, e)
		}
		if e.Undoes {
			t.cleanUps = append(t.cleanUps, e)
		}
		t.changedEarlier = t.changedEarlier || e.Changed || e.Checkpoint || e.Place != nil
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

// LeaveBlock ends the block that the host entered last, and reports whether that was the outermost.
func (t *Trail) LeaveBlock(end BlockEnd) (outermost bool) {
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
		if end == Rescued && !t.cleaningUp() {
			t.unfinished = nil
		}
		if len(t.blocks) == 0 {
			t.inBlocks, t.asked, t.visited, t.passedOver = nil, nil, nil, nil
			outermost = true
		}
	})
	return outermost
}

// DropOut says that the host has failed or is lost, and that the run goes on without it.
func (t *Trail) DropOut() {
	t.locked(func() {
		t.recordPlaces()
		t.journal.write(record{Failure: &failure{Host: t.host, Patterns: t.patterns}})
	})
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

// restOfBlock returns what an earlier run did further on in a completed block whose start the host
// has passed over. If there is any, a new call would run on a host that `always` has cleaned up.
func (t *Trail) restOfBlock() (rest []*entry, isMidway bool) {
	if t.passedOver == nil {
		return nil, false
	}
	for _, e := range t.pending {
		if e.Block > 0 && e.Block == t.passedOver.Block {
			rest = append(rest, e)
		}
	}
	// Format 1 does not say whether `always` has run.
	if len(rest) == 0 && t.passedOver.Task != format1Task {
		t.passedOver = nil
	}
	return rest, t.passedOver != nil
}

// restartBlock forgets the outermost block that the host is in, so that it can run from its top.
func (t *Trail) restartBlock() {
	rest, _ := t.restOfBlock()
	keys := slices.Clone(t.inBlocks)
	for _, e := range rest {
		e.State = void
		keys = append(keys, e.key)
	}
	t.mark(mark{Keys: keys, State: void})
	t.passedCommands = slices.DeleteFunc(t.passedCommands, func(c passedCommand) bool { return slices.Contains(keys, c.key) })
	for _, k := range t.asked {
		t.calls[k.Inputs]--
	}
	for _, name := range t.visited {
		t.seen[name]--
	}
}
