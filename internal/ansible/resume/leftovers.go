package resume

import (
	"fmt"
	"maps"
	"slices"
)

// Leftovers describes what an earlier run left unfinished and this one, which is over, has not come to.
// That is as a fresh run would have it, if a condition has changed, but the host may be half done.
func (j *Journal) Leftovers() (warnings []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, host := range slices.Sorted(maps.Keys(j.trails)) {
		t := j.trails[host]
		for _, e := range t.pending {
			if e.At != "" && !t.called[e.Task] && !t.called[digestOf(e.At)] {
				warnings = append(warnings, fmt.Sprintf("%s: %s did not finish this task in the run being resumed, and has not run it now", e.At, host))
			}
		}
		unhandled := slices.Collect(maps.Keys(t.notifiers))
		for _, e := range t.pending {
			if !e.handedOver {
				unhandled = append(unhandled, e.Notify...)
			}
		}
		for _, name := range unhandled {
			if slices.Contains(t.owed, name) {
				warnings = append(warnings, fmt.Sprintf("%s notified the handler '%s' in the run being resumed, and it has not run", host, name))
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
