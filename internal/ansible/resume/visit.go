package resume

import (
	"cmp"
	"slices"
	"sync/atomic"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Task describes a task for the journal.
type Task struct {
	// Text stands for the task as it is written. Its line and its play are no part of it, so that a playbook can be mended.
	Text Digest
	// Format1 is what that format knew the task by.
	Format1 Digest
	At      value.Position
	// Name is the same for a named task that has been edited.
	Name Digest
	// Play stands for the play, and Pattern for its `hosts`.
	Play, Pattern Digest
	// Conditions stand for those of its `when`.
	Conditions []Digest
	// Words are those of its text and conditions.
	Words []string
	// Include is the task that included this one, or nil.
	Include *Task
	// Flush is the host's next one.
	Flush Flush
	// Once is set if one host runs the task for all.
	Once    bool
	Handler bool
	// Rescuable is set if a failure leads to some block's rescue.
	Rescuable bool
	// AfterFailure is set if the host has failed, so that the task belongs to this attempt alone.
	AfterFailure bool
}

// oncePattern is the Pattern of work that one host does for all.
const oncePattern Digest = "run_once"

// Effect is what repeating a call would do.
type Effect int

// The effects.
const (
	// Ensure calls only look at the host, or keep something as it should be.
	Ensure Effect = iota
	// Idempotent calls are safe to repeat, but not in the midst of finished work: they remove or replace things.
	Idempotent
	// Restart calls do no harm if repeated, but users would notice.
	Restart
	// Command calls may do anything.
	Command
)

// Item is an item of a loop.
type Item struct {
	Index int
	Value any
}

// Call describes a call that is about to be made.
type Call struct {
	// Action stands for all that decides what the call does, whichever task makes it.
	Action Digest
	// Subject stands for the file, service or the like that it acts on, if that is known.
	Subject Digest
	// Worker is the host that does the work, which differs under delegate_to.
	Worker string
	Effect Effect
	Item   *Item // nil outside a loop
	Notify []string
	// Looks is set if the call cannot change its host. Only its answer is recorded.
	Looks bool
	// Gathers is set if only a part of its answer is, so that the call is always made.
	Gathers bool
	// Guard stands for its `creates` and `removes`, if it has either.
	Guard Digest
	// Register is the variable that gets the result, if any.
	Register string
	// NeedsData is set if the result is registered.
	NeedsData bool
	// IgnoresErrors is set if the host goes on after a failure.
	IgnoresErrors bool
}

// Verdict is what is to be done with a call.
type Verdict int

// The verdicts.
const (
	// Run means that the call is made. Its result must be given to Ticket.Finish.
	Run Verdict = iota
	// Replay means that Ticket.Outcome and Ticket.Data stand in for the call.
	Replay
	// InDoubt means that the host must stop, for Ticket.Reason.
	InDoubt
	// Held means that an earlier item of the loop is in doubt.
	Held
	// RestartBlock means that the host must begin again the outermost block that it is in.
	RestartBlock
)

const (
	choose           = ". Look at the host, then resume with --in-doubt repeat or --in-doubt skip"
	reasonUnanswered = "the task was sent in the run being resumed, and may have run" + choose
	reasonOutdated   = "the task ran in the run being resumed, but work that it may depend on has been done or undone since" + choose
	reasonNoData     = "the task ran in the run being resumed, but its registered result was too secret or too large to keep" + choose
	reasonEdited     = "the task has been edited, but makes a call that the run being resumed made" + choose
	reasonBlock      = "the task has changed since its block finished, and `always` may have undone the tasks before it. " +
		"Resume with --in-doubt repeat to run the whole block again, or with --in-doubt skip to leave it"
)

// Visit is one run of a task, for one host or under run_once for several.
type Visit struct {
	journal *Journal
	task    Task
	// trails are those of the hosts. The first does the work.
	trails []*Trail
	// counts has, for each trail with entries of format 1, which visit to the task this is.
	counts  map[*Trail]int
	changed bool
	halted  bool
	// admitted is set once the conditions have held, for the task or any of its items.
	admitted atomic.Bool
}

// Visit begins a task. A nil Journal gives a nil Visit.
func (j *Journal) Visit(task Task, trails ...*Trail) *Visit {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	v := &Visit{journal: j, task: task, trails: trails}
	for _, t := range trails {
		t.seen[task.Name]++
		t.noteReader(task)
		if len(t.blocks) > 0 {
			t.visited = append(t.visited, task.Name)
		}
		if !slices.Contains(t.patterns, task.Pattern) {
			t.patterns = append(t.patterns, task.Pattern)
		}
		if t.visits == nil {
			continue
		}
		if v.counts == nil {
			v.counts = map[*Trail]int{}
		}
		t.visits[task.Format1]++
		v.counts[t] = t.visits[task.Format1]
	}
	if task.Once {
		v.task.Pattern = oncePattern
	}
	return v
}

// Once reports whether one host runs the task for all.
func (v *Visit) Once() bool { return v.task.Once }

// End ends the task.
func (v *Visit) End() {
	if v == nil {
		return
	}
	v.journal.mu.Lock()
	defer v.journal.mu.Unlock()
	for _, t := range v.trails {
		if v.changed {
			t.outdatePending("")
		}
		if v.admitted.Load() && !v.halted {
			t.forgetPlaces(func(p *place) bool { return t.isAt(p.Path[len(p.Path)-1], v.task) })
		}
	}
}

// Begin decides what is to be done with a call.
func (v *Visit) Begin(call Call) *Ticket {
	ticket, inputs := &Ticket{visit: v, call: call}, digestOf(string(v.task.Text+call.Action))
	if call.Item != nil && call.Effect == Command {
		ticket.item = Identify(call.Item.Value)
	}
	v.journal.mu.Lock()
	defer v.journal.mu.Unlock()
	ticket.check = v.findCheck(call)
	if call.Looks {
		ticket.look()
		return ticket
	}
	for _, t := range v.trails {
		k := t.count(inputs)
		ticket.keys = append(ticket.keys, k)
		ticket.earlier = append(ticket.earlier, v.take(t, k, ticket))
	}
	ticket.decide()
	v.halted = v.halted || ticket.Verdict == InDoubt || ticket.Verdict == RestartBlock
	return ticket
}

// take returns what an earlier run recorded of a call, or nil.
func (v *Visit) take(t *Trail, k key, ticket *Ticket) *entry {
	e := t.pending[k]
	if e == nil && t.visits != nil {
		e = t.pending[format1Key(v.task.Format1, v.counts[t], ticket.call.Item)]
	}
	if e == nil && ticket.call.Effect == Command {
		// A command that may have run is in doubt even if its inputs differ, as they do when they hold the time.
		isSame := func(e *entry) bool { return e.Task == v.task.Name && e.Item == ticket.item && t.pending[e.key] != nil }
		if i := slices.IndexFunc(t.unanswered, isSame); i >= 0 {
			e = t.unanswered[i]
		}
	}
	if e == nil {
		isEdited := func(e *entry) bool { return t.pending[e.key] != nil && e.Inputs != k.Inputs }
		if i := slices.IndexFunc(t.byAction[ticket.call.Action], isEdited); i >= 0 {
			e, ticket.edited = t.byAction[ticket.call.Action][i], true
		}
	}
	if e != nil {
		delete(t.pending, e.key)
	}
	return e
}

// recall sums up what the hosts' entries say of a call. Under run_once they may differ, and the least certain counts.
func (v *Visit) recall(entries []*entry) (sum entry) {
	certainty := []state{started, outdated, void, finished, ""}
	missedChange := false
	for i, e := range entries {
		if e == nil {
			missedChange = missedChange || v.trails[i].changed
			continue
		}
		known := sum
		if slices.Index(certainty, e.State) < slices.Index(certainty, sum.State) {
			sum = *e
		}
		sum.Data, sum.Changed = cmp.Or(known.Data, e.Data), known.Changed || e.Changed
	}
	if (missedChange || sum.Spent) && sum.State == finished {
		sum.State = sum.outdate()
	}
	return sum
}

// standIn returns the data that an entry gives a call, or nil if it has none that will do.
func (v *Visit) standIn(e entry, call Call) *value.Dict {
	// A failure stands only if the host went on from it then, and would now.
	wentOn, goesOn := e.Ignored || e.Block > 0, call.IgnoresErrors || v.task.Rescuable
	if e.Outcome == event.Failed && (!wentOn || !goesOn) {
		return nil
	}
	if e.Data == "" && !call.NeedsData {
		return value.DictOf("changed", e.Outcome == event.Changed, "failed", e.Outcome == event.Failed)
	}
	decoded, _ := decode(e.Data) // no data is an error
	data, _ := decoded.(*value.Dict)
	return data
}
