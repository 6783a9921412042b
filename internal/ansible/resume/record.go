package resume

import (
	"crypto/sha256"
	"encoding/hex"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Digest stands for some values without showing them.
type Digest string

// Identify returns the Digest of some values.
func Identify(values ...any) Digest { return digestOf(value.Repr(value.NewList(values...))) }

func digestOf(text string) Digest {
	sum := sha256.Sum256([]byte(text))
	return Digest(hex.EncodeToString(sum[:12]))
}

// record is one write to the file. It has one of its fields set.
type record struct {
	// Entries replace any earlier ones with their keys.
	Entries []*entry `json:"entries,omitempty"`
	Mark    *mark    `json:"mark,omitempty"`
	Failure *failure `json:"failure,omitempty"`
	// Answers replace any earlier ones with their keys.
	Answers []*answer `json:"answers,omitempty"`
	Regrade *regrade  `json:"regrade,omitempty"`
	// Contested are answers that are not to become binding.
	Contested []answerKey `json:"contested,omitempty"`
	// Ended is the last record of a run that was not killed.
	Ended bool `json:"ended,omitempty"`
	// Interrupted, beside Ended, says that any host may have work left.
	Interrupted bool `json:"interrupted,omitempty"`
}

// key names a host's Nth call with some inputs, counting from 1.
type key struct {
	Inputs Digest `json:"inputs"`
	N      int    `json:"n"`
}

// state is what is known of a call.
type state string

const (
	// started is a call that was sent, and not answered.
	started state = "started"
	// finished is a call whose result may stand in for it.
	finished state = "finished"
	// outdated is a finished call, whose host has since been changed by a task that stands before it.
	outdated state = "outdated"
	// void is a call that is to be made again, as in a fresh run.
	void state = "void"
)

// entry is one call of one host.
type entry struct {
	Host string `json:"host"`
	key
	Task Digest `json:"task"`
	Item Digest `json:"item,omitempty"`
	// Action and Subject are those of the Call.
	Action  Digest `json:"action,omitempty"`
	Subject Digest `json:"subject,omitempty"`
	// Place is set if the host stopped here. A failure has an entry of its own for this, since not every task makes a call.
	Place   *place `json:"place,omitempty"`
	Play    Digest `json:"play,omitempty"`
	Pattern Digest `json:"pattern,omitempty"`

	State state `json:"state"`
	// Checkpoint marks a call that is not to be repeated, so that the host continues after it.
	Checkpoint bool `json:"checkpoint,omitempty"`
	// Changed is set if the call changed the host, or may have, in any run so far.
	Changed bool `json:"changed,omitempty"`
	// Leaves is the standing that the call gives to the answers before it. Only the last run's entries have one.
	Leaves standing `json:"leaves,omitempty"`
	// Guard is that of the Call, if it may have stopped halfway.
	Guard Digest `json:"guard,omitempty"`
	// Notify are the names that the call has notified, and whose handlers have not all run.
	Notify []string `json:"notify,omitempty"`
	// Flush is the one at which those handlers were due.
	Flush Flush `json:"flush,omitzero"`
	// Spent marks a handler's call whose notification has been dealt with. It stands in for no other.
	Spent bool `json:"spent,omitempty"`
	// CleanUp marks a call in the rescue or always of a block that failed, or after the host had failed.
	CleanUp bool `json:"clean_up,omitempty"`
	// Undoes marks a call in a rescue or always that has changed Worker, or may have.
	Undoes bool   `json:"undoes,omitempty"`
	Worker string `json:"worker,omitempty"`
	// Rescued marks a call in a block whose own tasks failed.
	Rescued bool `json:"rescued,omitempty"`
	// Forced marks a handler's call after the host had failed.
	Forced bool `json:"forced,omitempty"`
	// Recheck marks a finished call that is made again, if that can do no harm.
	Recheck bool `json:"recheck,omitempty"`
	// Block numbers the outermost completed block with rescue or always that holds the call.
	Block int `json:"block,omitempty"`

	Outcome event.Outcome `json:"outcome,omitempty"`
	Ignored bool          `json:"ignored,omitempty"`
	// Data is the encoded result. It is empty if it was too large or too secret to keep.
	Data string `json:"data,omitempty"`

	// order is the entry's place in the file.
	order int
	// handedOver is set once Trail.Owed has given out its Notify.
	handedOver bool
}

// mark changes some of a host's entries.
type mark struct {
	Host  string `json:"host"`
	Keys  []key  `json:"keys"`
	State state  `json:"state,omitempty"`
	// Block is set if the entries are those of a block that is complete.
	Block int `json:"block,omitempty"`
	// Rescued says that the block's own tasks failed, so it has no checkpoint.
	Rescued bool `json:"rescued,omitempty"`
	// Reached says that a later run has come to their Place, or given it up.
	Reached bool `json:"reached,omitempty"`
	// Handled is a name to take out of their Notify.
	Handled string `json:"handled,omitempty"`
	Spent   bool   `json:"spent,omitempty"`
}

// failure says that a host has dropped out of the run.
type failure struct {
	Host string `json:"host"`
	// Patterns are those of the plays that the host has been in.
	Patterns []Digest `json:"patterns"`

	order int
}

// outdate returns the state of a finished entry once something before it has changed the host.
// What a block's `always` has undone must be done again, so the whole block is.
func (e *entry) outdate() state {
	if e.Block > 0 {
		return void
	}
	return outdated
}
