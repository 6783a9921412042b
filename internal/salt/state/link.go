package state

import (
	"iter"
	"slices"
	"strings"

	"example.com/drover/internal/module"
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
				if len(found.members) == 0 {
					from.lost = append(from.lost, lostReference{name, r})
				}
				from.needs[kind] = append(from.needs[kind], found)
			}
		}
		for later := range from.named(prereq) {
			if later.needs[prerequired] == nil {
				later.needs[prerequired] = []*group{{}}
			}
			later.needs[prerequired][0].add(from)
		}
		for _, r := range c.referencesOf(from, "listen") {
			from.listen(r, listener{watchers: []*chunk{from}, sources: x.resolve(r).members})
		}
		for _, r := range c.referencesOf(from, "listen_in") {
			from.listen(r, listener{watchers: x.resolve(r).members, sources: []*chunk{from}})
		}
	}
}

// named yields the chunks that one of its requisites names.
func (c *chunk) named(kind requisiteKind) iter.Seq[*chunk] {
	return func(yield func(*chunk) bool) {
		for _, g := range c.needs[kind] {
			for _, member := range g.members {
				if !yield(member) {
					return
				}
			}
		}
	}
}

// requiredFiles returns the states whose paths `clean` keeps. Like Salt, it counts `watch` as `require`,
// and takes `file: ID` to mean the states of every module that have this ID or name.
func (c *chunk) requiredFiles() (all []*module.Declared) {
	for _, g := range slices.Concat(c.needs[require], c.needs[watch]) {
		all = extended(all, g.files)
	}
	return all
}

// extended copies nothing if there is only one list, and never writes into either's array.
func extended[T any](list, more []T) []T {
	if len(list) == 0 {
		return slices.Clip(more)
	}
	return append(list, more...)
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

// steps are the real calls of a group's members, or the dry ones.
type steps struct {
	*group
	predicts bool
}

// before yields the steps that must come before this one, in order, with the requisite that asks for them.
func (s step) before(yield func(requisiteKind, steps) bool) {
	if s.predicts {
		s.beforePrediction(yield)
		return
	}
	for kind := range requisiteKinds {
		for _, g := range s.needs[kind] {
			if !yield(kind, steps{g, kind == prereq}) {
				return
			}
		}
	}
}

// beforePrediction leaves out the states that act on the prediction. One that waits for those too can only be predicted itself.
func (s step) beforePrediction(yield func(requisiteKind, steps) bool) {
	acting := map[*chunk]bool{}
	for c := range s.named(prerequired) {
		acting[c] = true
	}
	for kind := range prerequired {
		for other := range s.named(kind) {
			predicts := kind == prereq
			for c := range other.named(prerequired) {
				predicts = predicts || acting[c]
			}
			if !acting[other] && !yield(kind, steps{&group{members: []*chunk{other}}, predicts}) {
				return
			}
		}
	}
}

// findCycles returns an error for each set of states that wait for one another.
func findCycles(chunks []*chunk) (faults []error) {
	var path []step
	onPath, visited, cleared := map[step]bool{}, map[step]bool{}, map[steps]bool{}
	var visit func(step)
	visit = func(s step) {
		if onPath[s] && len(faults) < maxCycles {
			faults = append(faults, cycleError(path[slices.Index(path, s):]))
		}
		if visited[s] || len(faults) == maxCycles {
			return
		}
		visited[s], onPath[s] = true, true
		path = append(path, s)
		for _, earlier := range s.before {
			if !cleared[earlier] {
				for _, c := range earlier.members {
					visit(step{c, earlier.predicts})
				}
				cleared[earlier] = true
			}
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
