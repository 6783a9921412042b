package apt

import (
	"cmp"
	"context"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// change makes a transaction and returns what it changed. After a real run, even
// a failed one, that is read from dpkg's database and not from what apt said.
func (m *Manager) change(ctx context.Context, before *status, action resource.Argv, names ...string) (resource.Changes, error) {
	err := m.transact(ctx, action, names...)
	if m.host.Check {
		return before.changesTo(before.simulate(m.Last.Stdout)), err
	}
	after, readErr := readStatus(ctx, m.host)
	if readErr != nil {
		return nil, cmp.Or(err, readErr)
	}
	return before.changesTo(after), err
}

// stateAfter is dpkg's state of a package after each kind of step in a simulation.
var stateAfter = map[string]string{"Inst": "unpacked", "Conf": "installed", "Remv": "config-files", "Purg": "not-installed"}

// step is a line of a simulation: VERB NAME [OLD-VERSION] (NEW-VERSION ORIGIN [ARCH]).
type step struct{ verb, name, version string }

func parseSteps(stdout string) (steps []step) {
	for line := range strings.Lines(stdout) {
		words := strings.Fields(line)
		if len(words) < 2 || line[0] == ' ' || stateAfter[words[0]] == "" {
			continue
		}
		s := step{verb: words[0], name: words[1]}
		if s.verb == "Inst" || s.verb == "Conf" {
			_, offer, _ := strings.Cut(line, " (")
			s.version, _, _ = strings.Cut(offer, " ")
		}
		steps = append(steps, s)
	}
	return steps
}

// simulate returns the database as it would be after the steps in apt-get's output.
func (db *status) simulate(stdout string) *status {
	after := &status{native: db.native, byName: map[string][]*entry{}}
	for _, e := range db.entries {
		after.add(new(*e))
	}
	for _, s := range parseSteps(stdout) {
		e := after.find(s.name)
		if e == nil {
			name, arch, _ := strings.Cut(s.name, ":")
			e = &entry{name: name, arch: arch}
			after.add(e)
		}
		e.state = stateAfter[s.verb]
		e.version = cmp.Or(s.version, e.version)
	}
	return after
}

func (db *status) changesTo(after *status) resource.Changes {
	changes := pkg.Compare(db.packages(), after.packages())
	for _, e := range db.entries {
		if e.installed() {
			continue
		}
		name := db.nameOf(e)
		switch now := after.find(name); {
		case e.unpacked() && now.installed():
			changes = append(changes, resource.Change{Subject: name, Property: pkg.BrokenProperty, Old: true, New: false})
		case e.state == "config-files" && !now.hasFiles():
			changes = append(changes, resource.Change{Subject: name, Property: pkg.LeftoverProperty, Old: true, New: false})
		}
	}
	return changes
}
