package state

import (
	"slices"
	"strings"
)

// requisiteKind lists the requisites in the order that a state follows them.
type requisiteKind int

const (
	require requisiteKind = iota
	requireAny
	watch
	watchAny
	prereq
	onfail
	onfailAny
	onfailAll
	onchanges
	onchangesAny
	// prerequired is the other end of prereq: the states that must act before this one changes anything.
	prerequired
	requisiteKinds
)

var kindNames = [...]string{
	"require", "require_any", "watch", "watch_any", "prereq", "onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any",
}

type lostReference struct {
	requisite string
	reference
}

// listener asks for a watcher's mod_watch at the end of the run, if one of the sources has changed.
type listener struct {
	watchers, sources []*chunk
	// lost is set in place of those if the reference means nothing.
	lost *reference
}

// link resolves every chunk's requisites.
func (c *compiler) link(chunks []*chunk) {
	x := newIndex(chunks)
	for _, from := range chunks {
		for kind, name := range kindNames {
			for _, r := range c.referencesOf(from, name) {
				found := x.resolve(r)
				if len(found) == 0 {
					from.lost = append(from.lost, lostReference{name, r})
				}
				if from.needs[kind] == nil {
					from.needs[kind] = slices.Clip(found) // shared, so that naming a large sls from many states takes no room
				} else {
					from.needs[kind] = append(from.needs[kind], found...)
				}
			}
		}
		for _, later := range from.needs[prereq] {
			later.needs[prerequired] = append(later.needs[prerequired], from)
		}
		for _, r := range c.referencesOf(from, "listen") {
			from.listen(r, listener{watchers: []*chunk{from}, sources: x.resolve(r)})
		}
		for _, r := range c.referencesOf(from, "listen_in") {
			from.listen(r, listener{watchers: x.resolve(r), sources: []*chunk{from}})
		}
	}
}

func (c *chunk) listen(r reference, l listener) {
	if len(l.watchers) == 0 || len(l.sources) == 0 {
		l = listener{lost: &r}
	}
	c.listeners = append(c.listeners, l)
}

func (c *compiler) referencesOf(from *chunk, requisite string) []reference {
	v, given := from.Args.Field(requisite)
	if !given {
		return nil
	}
	references, err := argument{name: requisite, value: v, at: from.Args.PositionOf(requisite)}.references()
	if err != nil && from.nameIndex <= 1 {
		c.fail(err)
	}
	return references
}

// step is a chunk's real call, or the dry one that predicts it for a prereq.
type step struct {
	*chunk
	predicts bool
}

// before yields the steps that must come before this one, in order, with the requisite that asks for each.
func (s step) before(yield func(requisiteKind, step) bool) {
	for kind := range requisiteKinds {
		for _, other := range s.needs[kind] {
			// Those that act on a prediction cannot come before it.
			if s.predicts && slices.Contains(s.needs[prerequired], other) {
				continue
			}
			if !yield(kind, step{other, kind == prereq}) {
				return
			}
		}
	}
}

// findCycles returns an error for each set of states that wait for one another.
func findCycles(chunks []*chunk) (faults []error) {
	var path []step
	onPath, visited := map[step]bool{}, map[step]bool{}
	var visit func(step)
	visit = func(s step) {
		if onPath[s] && len(faults) < maxCycles {
			faults = append(faults, cycleError(path[slices.Index(path, s):]))
		}
		if visited[s] {
			return
		}
		visited[s], onPath[s] = true, true
		path = append(path, s)
		for _, earlier := range s.before {
			visit(earlier)
		}
		path = path[:len(path)-1]
		onPath[s] = false
	}
	for _, c := range chunks {
		visit(step{chunk: c})
	}
	return faults
}

// maxCycles bounds those that are reported. One wrong glob can make thousands.
const maxCycles = 10

func cycleError(cycle []step) error {
	var names []string
	for _, s := range cycle {
		names = append(names, s.Module+": "+s.ID+" ("+s.at.String()+")")
	}
	names = append(names, cycle[0].Module+": "+cycle[0].ID)
	return cycle[0].at.Errorf("A recursive requisite was found: %s. Remove one of those requisites", strings.Join(names, " waits for "))
}
