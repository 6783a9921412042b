package resume

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Nothing says what a rescue or always undoes. It may be any command before its block, as when
// one task drains a host and the `always` of a later block undrains it. So once such a cleanup has
// changed a host, no block does new work there on the strength of commands that were passed over.

// passedCommand is a command that an earlier result has stood in for.
type passedCommand struct {
	*entry
	at string
}

// doubtUndone returns why the host may not make a new call in a block, or "".
// The commands that it names become outdated, so that the next run can repeat them.
func (t *Trail) doubtUndone() string {
	if len(t.blocks) == 0 || t.cleaningUp() {
		return ""
	}
	cleaned := map[string]bool{}
	for _, e := range t.cleanUps {
		if t.pending[e.key] != nil {
			cleaned[t.host], cleaned[e.Worker] = true, true
		}
	}
	var positions []string
	for _, host := range slices.Sorted(maps.Keys(cleaned)) {
		other := t.journal.trails[host]
		if other == nil {
			continue
		}
		var keys []key
		for _, command := range other.passedCommands {
			// Those of a completed block that the host is still in are run again with that block.
			if command.Block == 0 || !slices.Contains(other.inBlocks, command.key) {
				keys, positions = append(keys, command.key), append(positions, command.at)
			}
		}
		other.mark(mark{Keys: keys, State: outdated})
	}
	if len(positions) == 0 {
		return ""
	}
	return fmt.Sprintf("a `rescue` or `always` ran in the run being resumed, and may have undone the commands before its block (%s). "+
		"Look at the host, then resume with --in-doubt repeat to run them again, or with --in-doubt skip if their effect holds",
		lastFew(slices.Compact(positions)))
}

func lastFew(texts []string) string {
	const shown = 5
	if len(texts) <= shown {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d before them", strings.Join(texts[len(texts)-shown:], ", "), len(texts)-shown)
}

// outdateBeforeCleanUp prepares --in-doubt repeat: a host that starts a block again also repeats what it did before the block.
func outdateBeforeCleanUp(entries []*entry) {
	cleaned := false
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Undoes && (e.State == void || e.State == started):
			cleaned = true
		case !cleaned && e.Checkpoint && e.State != void:
			return
		case cleaned && e.State == finished:
			e.State = e.outdate()
		}
	}
}
