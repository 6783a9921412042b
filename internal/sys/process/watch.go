package process

import "context"

// Watcher is told of each program that Run starts. It returns what to call once that has ended.
type Watcher func(pid int) (ended func())

type watcherKey struct{}

// Watched returns a context under which Run tells a watcher of its programs.
func Watched(ctx context.Context, watch Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, watch)
}

// EndOrphan ends the tree of a program that another process started, which had that Birth.
// It reports whether the program is known to be gone.
func EndOrphan(pid int, birth string) bool {
	if birth == "" { // its pid may be another's by now
		return len(groupAlive(pid)) == 0
	}
	return Birth(pid) != birth || EndTree(pid)
}
