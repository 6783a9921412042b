// Package entrylist keeps a list of named entries, such as an agent's schedule or its beacons. Entries
// come from the pillar, the configuration file and changes at run time; each of these overrides the
// one before.
package entrylist

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/statefile"
)

const (
	format     = 1
	maxEntries = 1000
	maxName    = 128
	// enabledKey enables or disables an entry when it is in that entry's settings, and all entries
	// when it is at the top level.
	enabledKey = "enabled"
)

// Origin is where an entry comes from.
type Origin int

// The origins.
const (
	Pillar Origin = iota
	File
	RunTime
)

// Options are what a roster works with.
type Options struct {
	// Key is the section of the configuration and of the pillar.
	Key string
	// Path is the file that keeps the pillar's section, and the changes that were saved.
	Path  string
	Check func(name string, config any, origin Origin) error
	// Changed is called after each change, and may read the roster.
	Changed func()
	Log     *slog.Logger
}

// Roster is safe for concurrent use.
type Roster struct {
	Options
	file *value.Dict

	mu     sync.Mutex
	live   edits
	stored stored
	hidden map[string]bool // entries of the file that were deleted
}

type stored struct {
	Pillar *value.Dict `json:"pillar"`
	edits
}

type edits struct {
	Entries *value.Dict `json:"entries"`
	// Switches override the enabled setting of each entry. The one under enabledKey applies to the whole roster.
	Switches map[string]bool `json:"switches"`
}

func (e edits) clone() edits {
	switches := map[string]bool{}
	maps.Copy(switches, e.Switches)
	return edits{e.Entries.Clone(), switches}
}

// Entry is an entry as it is currently in effect. Config is shared: do not change it.
type Entry struct {
	Name           string
	Config         any
	Origin         Origin
	Enabled, Saved bool
}

// Open loads a roster from the configuration and its stored changes. It fails if an entry of the
// configuration is invalid.
func Open(options Options, config *value.Dict) (*Roster, error) {
	r := &Roster{Options: options, hidden: map[string]bool{}}
	var faults []error
	r.file, faults = r.section(config, File, nil)
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if _, err := statefile.Load(r.Path, format, &r.stored); err != nil {
		return nil, err
	}
	r.live = r.stored.clone()
	return r, nil
}

// section returns the valid entries of a document. For an invalid entry it keeps the version in
// before, if there is one.
func (r *Roster) section(document *value.Dict, origin Origin, before *value.Dict) (good *value.Dict, faults []error) {
	given := document.Dict(r.Key)
	if given == nil && value.Truthy(document.Get(r.Key)) || given.Len() > maxEntries {
		return before, []error{document.PositionOf(r.Key).Errorf("%s must map at most %d names to their settings", r.Key, maxEntries)}
	}
	good = value.NewDict(given.Len())
	for key, config := range given.All() {
		name := value.Str(key)
		var err error
		if name == enabledKey {
			_, err = value.ToBool(config)
		} else {
			err = r.check(name, config, origin)
		}
		if err == nil {
			good.Set(name, config)
			continue
		}
		faults = append(faults, given.PositionOf(name).Errorf("%s: %s: %w", r.Key, name, err))
		if before.Has(name) {
			good.Set(name, before.Get(name))
		}
	}
	return good, faults
}

func (r *Roster) check(name string, config any, origin Origin) error {
	if name == "" || name == enabledKey || len(name) > maxName || strings.ContainsFunc(name, func(c rune) bool { return c < ' ' }) {
		return fmt.Errorf("a name must be 1 to %d characters on one line, and not %q", maxName, enabledKey)
	}
	return r.Check(name, config, origin)
}

// Settings returns config as one dict: a list of dicts is merged. It returns nil for anything else.
func Settings(config any) *value.Dict {
	parts := value.AsList(config)
	all := value.NewDict(len(parts))
	for _, part := range parts {
		dict, isDict := part.(*value.Dict)
		if !isDict {
			return nil
		}
		all.Update(dict)
	}
	return all
}

// SetPillar takes the roster's section of a new pillar, and logs what is wrong with it.
func (r *Roster) SetPillar(pillar *value.Dict) {
	r.mu.Lock()
	section, faults := r.section(pillar, Pillar, r.stored.Pillar)
	isSame := section.Len()+r.stored.Pillar.Len() == 0 || value.Equal(section.Clone(), r.stored.Pillar.Clone())
	if !isSame {
		r.stored.Pillar = section
		faults = append(faults, statefile.Save(r.Path, format, r.stored))
	}
	r.mu.Unlock()
	if err := errors.Join(faults...); err != nil {
		r.Log.Error("not all of the pillar's "+r.Key+" is taken up", "reason", err)
	}
	if !isSame {
		r.Changed()
	}
}

// Entries returns the entries sorted by name, and whether the roster as a whole is enabled.
func (r *Roster) Entries() (all []Entry, enabled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for _, layer := range []*value.Dict{r.stored.Pillar, r.file, r.live.Entries} {
		for name := range layer.Fields() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if entry, found := r.find(name); found {
			all = append(all, entry)
		}
	}
	return all, r.isEnabled(enabledKey, r.file, r.stored.Pillar)
}

// isEnabled returns the run-time switch for name, or else the first enabled setting found, or else
// true. The caller holds r.mu.
func (r *Roster) isEnabled(name string, settings ...*value.Dict) bool {
	if on, found := r.live.Switches[name]; found {
		return on
	}
	for _, layer := range settings {
		if on, err := value.ToBool(layer.Get(enabledKey)); layer.Get(enabledKey) != nil && err == nil {
			return on
		}
	}
	return true
}

// Find returns one entry.
func (r *Roster) Find(name string) (Entry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find(name)
}

func (r *Roster) find(name string) (Entry, bool) {
	e := Entry{Name: name, Saved: true}
	switch {
	case name == enabledKey:
		return e, false
	case r.live.Entries.Has(name):
		e.Config = r.live.Entries.Get(name)
		e.Origin = RunTime
		e.Saved = value.Equal(e.Config, r.stored.Entries.Get(name))
	case r.file.Has(name) && !r.hidden[name]:
		e.Config = r.file.Get(name)
		e.Origin = File
	case r.stored.Pillar.Has(name):
		e.Config = r.stored.Pillar.Get(name)
	default:
		return e, false
	}
	e.Enabled = r.isEnabled(name, Settings(e.Config))
	return e, true
}
