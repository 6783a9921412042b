package resume

import (
	"cmp"
	"slices"
)

type block struct {
	// first is its place in Trail.inBlocks.
	first int
	// cleaningUp is set once rescue or always has begun.
	cleaningUp bool
	// number is set once the block's own tasks have all succeeded. It is the Block of their entries.
	number int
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

// EnterBlock says that the host begins a block that has rescue or always.
func (t *Trail) EnterBlock() {
	t.locked(func() { t.blocks = append(t.blocks, &block{first: len(t.inBlocks)}) })
}

// CleanUp says that the block's own tasks are over. What follows may undo them.
// completed is set if they succeeded and `always` follows: then a failure there does not start the block again.
func (t *Trail) CleanUp(completed bool) {
	t.locked(func() {
		b := t.blocks[len(t.blocks)-1]
		if completed && !t.abandoning() {
			t.journal.blocks++
			// A block that is being passed over keeps its number, which the entries of its `always` still have.
			b.number = cmp.Or(t.passedBlock(), t.journal.blocks)
			t.mark(mark{Keys: t.inBlocks[b.first:], State: finished, Block: b.number})
		}
		b.cleaningUp = true
	})
}

// LeaveBlock ends the block that the host entered last, and reports whether that was the outermost.
func (t *Trail) LeaveBlock(end BlockEnd) (outermost bool) {
	t.locked(func() {
		left := t.blocks[len(t.blocks)-1]
		t.blocks = t.blocks[:len(t.blocks)-1]
		keys := t.inBlocks[left.first:]
		switch {
		case end == Failed && left.number > 0:
		case end == Failed:
			t.mark(mark{Keys: keys, State: void})
		case end == NotCleanedUp || t.abandoning():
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

func (t *Trail) cleaningUp() bool {
	return slices.ContainsFunc(t.blocks, func(b *block) bool { return b.cleaningUp })
}

// abandoning reports whether the host is in the rescue or always of a block whose own tasks did not all succeed.
func (t *Trail) abandoning() bool {
	return slices.ContainsFunc(t.blocks, (*block).isAbandoned)
}

func (b *block) isAbandoned() bool { return b.cleaningUp && b.number == 0 }

// completedBlock returns the number of the outermost block whose `always` the host is in after success, or 0.
func (t *Trail) completedBlock() int {
	for _, b := range t.blocks {
		if b.number > 0 {
			return b.number
		}
	}
	return 0
}

// passedBlock returns the number of the completed block that the host is passing over, or 0.
func (t *Trail) passedBlock() int {
	if t.passedOver == nil {
		return 0
	}
	return t.passedOver.Block
}

// voidCleanedBlocks is called before a call is made. If that cleans up after a failure,
// a run that ends now must start the block again.
func (t *Trail) voidCleanedBlocks() {
	for _, b := range t.blocks {
		if b.isAbandoned() && !b.voided {
			b.voided = true
			t.mark(mark{Keys: t.inBlocks[b.first:], State: void})
		}
	}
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
