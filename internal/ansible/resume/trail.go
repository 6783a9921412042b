package resume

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
	// halfDone are those of them that have a Guard, by that.
	halfDone map[Digest]*entry
	// sources has the checks of this run by the variables that they set.
	sources map[string]*source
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
	visits map[Digest]int
	// lastChange is the order of the last of them that changed the host.
	lastChange int
	patterns   []Digest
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

func (t *Trail) expect(entries []*entry) {
	t.pending = make(map[key]*entry, len(entries))
	t.byAction, t.owed = map[Digest][]*entry{}, map[string]bool{}
	t.halfDone = map[Digest]*entry{}
	for _, e := range entries {
		t.pending[e.key] = e
		t.journal.expectDelegated(e)
		if e.Guard != "" {
			t.halfDone[e.Guard] = e
		}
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
		if e.Task == format1Task && e.Changed {
			t.lastChange = e.order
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

// count returns the key of the host's next call with some inputs.
func (t *Trail) count(inputs Digest) key {
	t.calls[inputs]++
	k := key{inputs, t.calls[inputs]}
	if len(t.blocks) > 0 {
		t.asked = append(t.asked, k)
	}
	return k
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
